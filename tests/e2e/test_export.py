"""Folded stacks, the flame graph in a real browser, and how files are written."""

import os
import resource
import shutil
import signal
from xml.etree import ElementTree

import pytest
from harness import need, tare
from made_profile import MadeProfile, frame
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = "]]></text><script>document.ran = 1</script>&amp;\"'{{script}}"


@pytest.fixture
def profile(work):
    made = MadeProfile().add("main parse lex", 45).add("main parse parse", 15)
    made.add("main solve", 30).add([frame("main"), frame(MARKUP, library=MARKUP)], 10)
    made.metadata["command"] = MARKUP
    return made.write(work / "p.tare")


def test_folded_names_are_safe_and_equal_stacks_merge(work):
    made = MadeProfile().add(["main", "[u8; 4]\nx"], 2).add(["main", "[u8: 4]\rx"], 3)
    made.add(["main", frame("copy", library="/a.so")]).add(["main", frame("copy", "inner")], 7)
    made.add(["main", "copy"])
    result = tare("export", "--to", "folded", made.write(work / "p.tare"))
    assert result.stdout == "main;[u8: 4]_x 5\nmain;copy 2\nmain;copy;inner 7\n"


def test_output_replaces_a_file_and_keeps_its_link_and_mode(profile, work):
    (work / "real").write_text("old")
    (work / "real").chmod(0o640)
    (work / "link").symlink_to("real")
    assert tare("export", "--to=folded", "-o", work / "link", profile).stdout == ""
    expected = tare("export", "--to=folded", "-o", "/dev/stdout", profile).stdout
    assert "main;solve 30\n" in expected
    assert (work / "real").read_text() == expected
    assert (work / "real").stat().st_mode & 0o777 == 0o640
    assert (work / "link").is_symlink()


def test_a_failed_export_leaves_the_old_file(profile, work):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    old = work / "old.svg"
    old.write_text("old")
    tare("export", "--to=svg", "--metric=absent", "-o", old, profile, status=1)
    result = tare("export", "--to=svg", "-o", old, profile, status=1, preexec_fn=limit_file_size)
    assert "old.svg: File too large" in result.stderr
    assert old.read_text() == "old"
    assert sorted(os.listdir(work)) == ["old.svg", "p.tare"]
    assert (
        "No such file" in tare("export", "--to=svg", "-o", work / "a/b", profile, status=1).stderr
    )


def test_the_profile_is_never_the_output(profile, work):
    before = profile.read_bytes()
    (work / "soft").symlink_to(profile)
    os.link(profile, work / "hard")
    for name in "p.tare", "soft", "hard":
        tare("export", "--to=folded", "-o", work / name, profile, status=2)
    assert profile.read_bytes() == before


@pytest.mark.parametrize(
    "words",
    [
        "export --to svg p.tare -o kept",
        "view p.tare -o kept",
        "diff p.tare p.tare --svg kept",
        "record --stats kept -- true",
        "bench --no-db --export-json kept true",
    ],
)
def test_no_output_replaces_another_profile_or_a_benchmark_database(tmp_path, words):
    profile, kept = MadeProfile().add("main").write(tmp_path / "p.tare"), tmp_path / "kept"
    database = tmp_path / "runs.db"
    tare("bench", "--db", database, "--runs", 2, "true")
    for original, kind in (profile, "profile"), (database, "benchmark database"):
        shutil.copy(original, kept)
        assert f"kept is a {kind}" in tare(*words.split(), cwd=tmp_path, status=2).stderr
        assert kept.read_bytes() == original.read_bytes()


def boxes_of(profile):
    page = ElementTree.fromstring(tare("export", "--to=svg", profile).stdout)
    return [
        (box.find(f"{SVG}text").text, float(box.get("x")[:-1]), float(box.get("width")[:-1]))
        for box in page.find(f"{SVG}svg")
    ]


def test_the_flame_graph_is_drawn_without_its_script(profile):
    assert boxes_of(profile) == [
        ("all", 0, 100),
        ("main", 0, 100),
        (MARKUP, 0, 10),
        ("parse", 10, 60),
        ("lex", 10, 45),
        ("parse", 55, 15),
        ("solve", 70, 30),
    ]


def test_any_profile_gives_valid_xml(work):
    assert boxes_of(MadeProfile().write(work / "empty.tare")) == []
    odd = MadeProfile().add(["a\x01\udcff\uffff"]).write(work / "odd.tare")
    assert boxes_of(odd)[1][0] == "a" + "\ufffd" * 3


def test_a_huge_graph_drops_its_narrowest_boxes(work):
    made = MadeProfile().add("main wide", 20100)
    for index in range(20100):
        made.add(["main", f"narrow{index}"])
    assert boxes_of(made.write(work / "p.tare"))[2:] == [("wide", 50, 50)]


@pytest.fixture
def browser():
    need("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in "headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1200,600":
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.mark.repetitive
def test_hover_zoom_and_search(profile, work, browser):
    tare("export", "--to=svg", "-o", work / "flame.svg", profile)
    browser.get((work / "flame.svg").as_uri())
    boxes = browser.find_elements(By.CSS_SELECTOR, "#boxes > svg > rect")

    def widths():
        pixels = browser.execute_script(
            "return arguments[0].map((box) => box.getBoundingClientRect().width)", boxes
        )
        return [round(100 * width / pixels[0]) for width in pixels]

    def text(name):
        return browser.find_element(By.ID, name).get_property("textContent")

    assert widths() == [100, 100, 10, 60, 45, 15, 30]
    assert text("title") == MARKUP
    ActionChains(browser).move_to_element(boxes[2]).perform()
    assert "10 samples, 10.00%" in text("details")
    assert MARKUP in text("details")

    ActionChains(browser).click(boxes[3]).perform()
    assert widths() == [100, 100, 0, 100, 75, 25, 0]
    ActionChains(browser).click(browser.find_element(By.ID, "reset")).perform()
    assert widths() == [100, 100, 10, 60, 45, 15, 30]

    ActionChains(browser).send_keys("/", "PARS").perform()
    assert text("matched") == "Matched: 60.00%"
    assert len(browser.find_elements(By.CSS_SELECTOR, ".match")) == 2
    ActionChains(browser).send_keys(Keys.ESCAPE).perform()
    assert text("matched") == ""

    assert browser.execute_script("return document.ran") is None
    assert browser.get_log("browser") == []
