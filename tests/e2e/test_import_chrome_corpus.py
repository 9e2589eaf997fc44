"""Real traces of PyTorch's and Ascend's profilers."""

import pytest
from accelerator_corpus import FOLDER, check, entries, path_of
from harness import stat, tare


@pytest.mark.parametrize("entry", entries("kineto", "ascend-trace-view"))
def test_a_trace_has_the_expected_values(entry, tmp_path):
    profile = tmp_path / "p.tare"
    tare("import", "-o", profile, path_of(entry))
    check(entry, profile)
    assert not stat(profile, "skipped_records")


@pytest.mark.skipif(not FOLDER.exists(), reason="the corpus is absent")
def test_a_run_with_a_database_and_a_timeline_is_read_from_the_database(tmp_path):
    for name in ("db_level0", "text_level1"):
        for source in (FOLDER / "ascend" / name).glob("*/*/*"):
            link = tmp_path / source.relative_to(FOLDER / "ascend" / name)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
    result = tare("query", "--csv", tmp_path, "SELECT rank, count(*) FROM device_task GROUP BY 1")
    assert result.stdout.split()[1:] == ["0,550", "1,550"]
    # In rank 0's own tables, 39 rows of TASK start before theirs of CANN_API, by up to 24,405 ns.
    assert "39 tasks seem to start before their launches, by up to 24.4 us" in result.stderr
    assert all("device's clock" in line for line in result.stderr.splitlines())
