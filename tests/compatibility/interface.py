"""What this build offers to programs and scripts, as the lines of interface.txt."""

import json
import os
import re
import runpy
import signal
from urllib.parse import parse_qsl

from harness import BUILD, ROOT, TARE, rows, run, tare
from releases import CALLS, FOLDER, ask
from viewer import Server

LIST = FOLDER / "interface.txt"
HEADING = (
    "# What every later release keeps; see docs/profile.md. scripts/compatibility adds to it.\n"
)

# A request of each route, by the arguments of `tare view`.
REQUESTS = {
    "--db bench.db recorded.tare": [
        "profile",
        "report/top",
        "query?sql=SELECT 1 AS one",
        "schema",
        "flame",
        "flame/functions",
        "flame/source?function=parse",
        "flame/choices",
        "stages",
        "overhead",
        "memory/processes",
        "memory/resident",
        "memory/snapshots",
        "memory/mappings?snapshot=0",
        "memory/graphs",
        "timeline/tracks",
        "timeline/tile?tracks=a&level=40&index=0",
        "timeline/span?id=0",
        "timeline/stack?callsite=0",
        "timeline/search?text=parse",
        "timeline/totals?from=0&to=1000000000",
        "bench/history",
        "bench/ladders",
    ],
    "causal.tare": ["causal", "causal/source?candidate=0"],
    "ascend.tare": ["job/ranks", "job/steps", "matrix", "timeline/arrows?tracks=l0&from=0&to=9999"],
}


def library():
    path = BUILD / "lib" / "libtare.so"
    yield "library " + re.search(r"SONAME\s+(\S+)", run("objdump", "-p", path).stdout)[1]
    for symbol in re.findall(r" T (\S+)", run("nm", "-D", "--defined-only", path).stdout):
        yield f"symbol {symbol}"


def header():
    """Names that end in an underscore are its own, and so are the names of parameters."""
    text = (ROOT / "include" / "tare.h").read_text()
    for kind, name in re.findall(r"^typedef (\w+) (\w+);", text, re.MULTILINE):
        yield f"tare.h typedef {kind} {name}"
    for declaration in re.findall(r"^TARE_API_ ([^;]*);", text, re.MULTILINE):
        unnamed = re.sub(r"(?: |(?<=\*))\w+(?=[,)])", "", " ".join(declaration.split()))
        yield f"tare.h {unnamed}"
    for name, parameters in re.findall(r"^#define (TARE_\w*[A-Z])\((.*?)\)", text, re.MULTILINE):
        yield "tare.h macro " + name + "(" + re.sub(r"\w+", "_", parameters) + ")"
    if "#ifndef TARE_DISABLE" in text:
        yield "tare.h switch TARE_DISABLE"


def tables_of_the_build():
    """Commands, options, routes, and the variables that the source still names."""
    files = (path for path in (ROOT / "src").rglob("*.[ch]") if path.parent.name != "help")
    source = "".join(path.read_text() for path in files)
    for line in (BUILD / "reference" / "promises.txt").read_text().splitlines():
        if not line.startswith("variable ") or f'"{line.split()[1]}"' in source:
            yield line


COLUMNS = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
             WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'cache_*'"""


def profile_schema(folder):
    def query(sql):
        found = tare("query", "--csv", folder / "new.tare", sql).stdout.splitlines()[1:]
        return [line.split(",") for line in found]

    tare("import", "-o", folder / "new.tare", "-", input="main 1\n")
    for table, column in query(COLUMNS):
        yield f"profile {table}.{column}"
    for (name,) in query("SELECT name FROM stats"):
        yield f"profile stats: {name}"
    own = (ROOT / "src" / "analysis" / "query" / "functions.c").read_text()
    for name, count in query("SELECT name, narg FROM pragma_function_list"):
        if f'"{name}"' in own:
            yield f"profile function {name}({', '.join('_' * int(count))})"
    sql = "SELECT m.name, c.name FROM pragma_module_list m, pragma_table_xinfo(m.name) c"
    names = ", ".join(f"'{name}'" for name in re.findall(r'\{"(\w+)"', own))
    for name, column in query(f"{sql} WHERE m.name IN ({names})"):
        yield f"profile function {name}.{column}"


def fleet_tables():
    """The columns of the Parquet files with their types, and the fields inside those."""
    stored = runpy.run_path(ROOT / "fleet" / "tare_fleet" / "schema.py")["STORED"]
    for table, definition in stored.items():
        column = None
        for name, is_field, kind in re.findall(r"([a-z_]+)(:?) ([A-Z]+)", definition):
            column = column if is_field else name
            yield f"fleet {table}.{column}{f'.{name}' if is_field else ''} {kind}"


def keys(value, path=""):
    """Such as `points[].name`. The names of a table's columns count as keys."""
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]" if path else "")
    elif isinstance(value, dict):
        if path.endswith("columns[]"):
            yield f"{path}={value['name']}"
        for key, item in value.items():
            below = f"{path}.{key}" if path else key
            yield below
            yield from keys(item, below)


def benchmarks(folder):
    exported = folder / "exported.json"
    found = ask(f"bench --db new.db -w 0 -r 2 -N --export-json {exported} true true", folder)
    for name, value in ("bench", found), ("bench --export-json", json.loads(exported.read_text())):
        # Whether there is a warning depends on the machine.
        yield from (f"json {name}: {key}" for key in keys(value) if "warnings[]" not in key)
    for table, column in rows(folder / "new.db", COLUMNS):
        yield f"benchmarks {table}.{column}"


def stacks_of_a_child(folder):
    """Where tracing is restricted, tare may still look at a child of its own."""
    os.mkfifo(folder / "never")
    script = '{ read -r _ <never; } >/dev/null 2>&1 & exec "$0" stacks --json -p $!'
    found = json.loads(run("sh", "-c", script, TARE, cwd=folder).stdout)
    os.kill(found[0]["tid"], signal.SIGKILL)
    return found


def printed_keys(folder):
    for call in CALLS:
        name = re.match(r"(report|bench) \S+( --(gaps|in-order|objects))?|\w+", call)[0]
        yield from (f"json {name}: {key}" for key in keys(ask(call, folder)))
    doctor = json.loads(tare("doctor", "--json", status=None).stdout)
    yield from (f"json doctor: {key}" for key in keys(doctor))
    yield from (f"json stacks: {key}" for key in keys(stacks_of_a_child(folder)))


def served_keys(folder):
    for arguments, requests in REQUESTS.items():
        server = Server(f"--source-map=/fixture={FOLDER}", *arguments.split(), cwd=folder)
        try:
            for request in requests:
                route, _, query = request.partition("?")
                answer = server.api(route, dict(parse_qsl(query)))
                yield from (f"json /api/{route}: {key}" for key in keys(answer))
        finally:
            server.stop()


def offered(folder):
    """The folder holds the latest release's fixtures, and is written to."""
    return {
        *library(),
        *header(),
        *tables_of_the_build(),
        *profile_schema(folder),
        *benchmarks(folder),
        *fleet_tables(),
        *printed_keys(folder),
        *served_keys(folder),
    }


def promised():
    return {line for line in LIST.read_text().splitlines() if not line.startswith("#")}


def add(folder):
    """It takes nothing away."""
    lines = offered(folder) | (promised() if LIST.exists() else set())
    LIST.write_text(HEADING + "".join(f"{line}\n" for line in sorted(lines)))
