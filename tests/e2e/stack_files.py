"""Writes pprof and speedscope files, and reads pprof's with Go's own tool."""

import json
import os
import re
from collections import Counter

from harness import need, run, tare
from made_trace import varint

SKIPPED = "SELECT value FROM stats WHERE name = 'skipped_records'"
MAPS = """1000-2000 r-xp 00003000 08:01 77     /nowhere/my app
5000-6000 r-xp 00000000 08:01 78     /nowhere/libjemalloc.so.2
"""
JEMALLOC = f"""heap_v2/1000
  t*: 5: 2300 [0: 0]
  t3: 1: 100 [0: 0] worker
@ 0x5010 0x1011 0x1021
  t*: 3: 300 [0: 0]
  t0: 2: 200 [0: 0]
  t3: 1: 100 [0: 0]
@ 0x5010 0x9001
  t*: 2: 2000 [0: 0]

MAPPED_LIBRARIES:
{MAPS}"""
GPERFTOOLS_HEAP = f"""heap profile:      5:     2300 [     5:     2300] @ heap_v2/1000
     3:      300 [     3:      300] @ 0x1011 0x1021
     2:     2000 [     2:     2000] @ 0x9001

MAPPED_LIBRARIES:
{MAPS}"""


def field(number, content):
    if isinstance(content, int):
        return varint(number << 3) + varint(content)
    return varint(number << 3 | 2) + varint(len(content)) + content


def message(*contents):
    """Its fields are numbered from 1."""
    return b"".join(field(number, each) for number, each in enumerate(contents, 1))


def made_pprof(types, samples, default=None, strings_first=False):
    """A sample is a stack from the root, values and labels. A frame is an address, or names from
    the outermost, joined by ">". Ids are sparse, and no list is packed."""
    strings, functions, locations = {"": 0}, {}, {}

    def text(content):
        return strings.setdefault(content, len(strings))

    parts = [field(1, message(*map(text, kind.split("/")))) for kind in types]
    for stack, values, *labels in samples:
        ids = [locations.setdefault(frame, 7 * len(locations) + 5) for frame in stack]
        sample = [field(1, each) for each in reversed(ids)] + [field(2, each) for each in values]
        for key, content in labels:
            pair = (text(content), 0) if isinstance(content, str) else (0, content)
            sample.append(field(3, message(text(key), *pair)))
        parts.append(field(2, b"".join(sample)))
    parts.append(field(3, message(9, 0x7000, 0x9000, 0x1000, text("/nowhere/app"))))
    for frame, number in locations.items():
        names = frame.split(">") if isinstance(frame, str) else []
        ids = [functions.setdefault(name, 2**40 + len(functions)) for name in reversed(names)]
        lines = b"".join(field(4, message(each, 10 + each % 100)) for each in ids)
        parts.append(field(4, message(number, 9, 0x7000 + number if names else frame) + lines))
    parts += [field(5, message(n, text(name), 0, text("app.c"))) for name, n in functions.items()]
    if default:
        parts.append(field(14, text(default)))
    table = [field(6, each.encode()) for each in strings]
    return b"".join(table + parts if strings_first else parts + table)


def made_speedscope(names, *profiles, **more):
    """In py-spy's order, which has the frames last."""
    frames = [{"name": name, "file": "app.py", "line": i + 1} for i, name in enumerate(names)]
    document = {"profiles": profiles, "shared": {"frames": frames}, **more}
    return json.dumps(document, indent=1).encode()


def sampled(samples, weights, unit="none", name="main"):
    return {"type": "sampled", "name": name, "samples": samples, "weights": weights, "unit": unit}


def saved(folder, content, name="input"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def top(path, *options):
    return json.loads(tare("report", "top", "--json", *options, path).stdout)


def selves(path, *options):
    result = Counter()
    for row in top(path, *options):
        result[row["function"]] += row["self"]
    return {name: weight for name, weight in result.items() if weight}


def query(path, sql):
    return [tuple(row.values()) for row in json.loads(tare("query", "--json", path, sql).stdout)]


def go_pprof(path, *options):
    need("go")
    environment = {**os.environ, "HOME": str(path.parent)}
    return run("go", "tool", "pprof", "-symbolize=none", *options, path, env=environment).stdout


def go_top(path, *options):
    """Each function's self and total weight."""
    text = go_pprof(path, "-top", "-nodefraction=0", "-nodecount=100000", *options)
    row = r"^ *(-?\d+)[a-zA-Z]* +\S+% +\S+% +(-?\d+)[a-zA-Z]* +\S+% +(.+?)(?: \(\S*inline\))?$"
    found = re.findall(row, text, re.MULTILINE)
    return {name: (int(own), int(total)) for own, total, name in found}


def own_top(path, *options):
    return {row["function"]: (row["self"], row["total"]) for row in top(path, *options)}
