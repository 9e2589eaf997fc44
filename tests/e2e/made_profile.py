"""Writes profiles whose answers are known, straight from the schema."""

import json
import random
import sqlite3
from collections import namedtuple
from contextlib import closing

from harness import ROOT, tare

APPLICATION_ID = 0x74617265
START = 5_000_000_000
APP = "/opt/app"

Call = namedtuple("Call", "name file line", defaults=(None, 0))
# `calls` are outermost first; `symbol` is the name of a frame that has none of them.
Frame = namedtuple(
    "Frame", "calls library pc symbol start size", defaults=(APP, 0, None, None, None)
)
Sample = namedtuple("Sample", "stack weight thread ts metric")


def frame(*calls, **fields):
    return Frame(tuple(Call(c) if isinstance(c, str) else Call(*c) for c in calls), **fields)


def number(table, key):
    return table.setdefault(key, len(table))


class MadeProfile:
    def __init__(self):
        self.samples = []
        self.threads = {}  # (pid, process name, tid, thread name): id
        self.stats = {}
        self.metadata = {"command": "app input", "sampler": "perf", "frequency": 1000}
        self.metrics = {"cpu": ("samples", 1_000_000, None)}
        self.build_ids = {}

    def add(self, stack, weight=1, thread=(10, "app", 10, "app"), seconds=0.0, metric="cpu"):
        """`stack` is from the root: names or frames, or names in one string."""
        stack = stack.split() if isinstance(stack, str) else stack
        frames = tuple(frame(item) if isinstance(item, str) else item for item in stack)
        number(self.threads, thread)
        self.metrics.setdefault(metric, ("events", None, None))
        self.samples.append(Sample(frames, weight, thread, START + round(seconds * 1e9), metric))
        return self

    def write(self, path, *changes):
        """`changes` are statements to run at the end."""
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("PRAGMA journal_mode = OFF")
            for script in sorted((ROOT / "src/store/schema").glob("v1_*.sql")):
                db.executescript(script.read_text())
            db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1")
            db.execute("BEGIN")
            self._write_source(db)
            self._write_samples(db)
            for change in changes:
                db.execute(change)
            db.execute("COMMIT")
        return path

    def _write_source(self, db):
        db.execute(
            "INSERT INTO source (id, format, start_ts, end_ts, complete)"
            " VALUES (0, 'tare', ?, ?, 1)",
            (START, START + 10**10),
        )
        db.executemany("INSERT INTO metadata VALUES (0, ?, ?)", self.metadata.items())
        db.executemany("INSERT INTO stats VALUES (?, ?, 0)", self.stats.items())
        for index, (name, details) in enumerate(self.metrics.items()):
            db.execute("INSERT INTO metric VALUES (?, ?, ?, ?, ?)", (index, name, *details))
        processes = {}
        for (pid, process, tid, name), index in self.threads.items():
            upid = number(processes, pid) + 1
            db.execute(
                "INSERT OR IGNORE INTO os_process (id, source_id, pid, name) VALUES (?, 0, ?, ?)",
                (upid, pid, process),
            )
            db.execute(
                "INSERT INTO os_thread (id, process_id, tid, name) VALUES (?, ?, ?, ?)",
                (index + 1, upid, tid, name),
            )

    def _write_samples(self, db):
        frames, callsites = {}, {}
        for index, sample in enumerate(self.samples):
            leaf = None
            for depth, item in enumerate(sample.stack):
                leaf = number(callsites, (leaf, number(frames, item), depth))
            metric = list(self.metrics).index(sample.metric)
            db.execute(
                "INSERT INTO sample (id, metric_id, callsite_id, weight, ts, thread_id, cpu_mode,"
                " perf_sample_id) VALUES (?, ?, ?, ?, ?, ?, 2, ?)",
                (
                    index,
                    metric,
                    leaf,
                    sample.weight,
                    sample.ts,
                    self.threads[sample.thread] + 1,
                    index,
                ),
            )
        db.executemany(
            "INSERT INTO callsite VALUES (?, ?, ?, ?)", ((i, *key) for key, i in callsites.items())
        )
        for table, key in ("callsite", "coalesce(callsite_id, -1)"), ("thread", "thread_id"):
            db.execute(
                f"INSERT INTO {table}_total SELECT metric_id, {key}, sum(weight), count(*)"
                " FROM sample GROUP BY 1, 2"
            )
        self._write_frames(db, frames)

    def _write_frames(self, db, frames):
        strings, mappings, symbols = {}, {}, []

        def string(text):
            return None if text is None else number(strings, text)

        for item, index in frames.items():
            first = len(symbols) if item.calls else None
            for call in reversed(item.calls):
                symbols.append(
                    (len(symbols), first, string(call.name), string(call.file), call.line)
                )
            mapping = number(mappings, item.library)
            db.execute(
                "INSERT INTO frame VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                (index, mapping, item.pc, string(item.symbol), first, item.start, item.size),
            )
        db.executemany("INSERT INTO symbol VALUES (?, ?, ?, ?, ?)", symbols)
        db.executemany(
            "INSERT INTO string VALUES (?, CAST(? AS TEXT))",
            ((i, text.encode(errors="surrogateescape")) for text, i in strings.items()),
        )
        db.executemany(
            "INSERT INTO mapping VALUES (?, ?, ?, 0, 0, 0, 0, 0, NULL, NULL)",
            ((i, path, self.build_ids.get(path, "")) for path, i in mappings.items()),
        )


def random_profile(seed):
    """Few names, so that there is much recursion, inlining and merging."""
    rng = random.Random(seed)
    frames = []
    for pc in range(25):
        calls = [
            (rng.choice("abcdefg"), rng.choice(["/s/x.c", "/s/y.c"]), rng.randint(1, 4))
            for _ in range(rng.choice([0, 1, 1, 1, 2, 3]))
        ]
        frames.append(
            frame(
                *calls,
                library=rng.choice([APP, APP, "/lib/libz.so"]),
                pc=0x1000 + pc,
                symbol=rng.choice([None, "a", "raw"]),
                start=rng.choice([None, 0x1000]),
            )
        )
    threads = [(10, "app", 10, "app"), (10, "app", 11, "pool"), (20, "kid", 21, "pool")]
    made, stacks = MadeProfile(), [[]]
    for index in range(300):
        stack = rng.choice(stacks)[: rng.randint(0, 9)] + rng.choices(frames, k=rng.randint(0, 3))
        stacks.append(stack)
        metric = "cpu" if index % 4 else "page-faults"
        made.add(stack, rng.randint(1, 5), threads[index % 3], index / 100, metric)
    return made


def calls_of(sample):
    """(name, library, file, line) of each function on the stack, by the documented rules."""
    result = []
    for item in sample.stack:
        library = item.library.rsplit("/", 1)[-1]
        address = item.pc if item.start is None else item.start
        calls = item.calls or [Call(item.symbol or f"[{library}+{address:#x}]")]
        result += [(call.name, library, call.file, call.line or None) for call in calls]
    return result or [("[no stack]", None, None, None)]


def query(profile, sql):
    return json.loads(tare("query", "--json", profile, sql).stdout)
