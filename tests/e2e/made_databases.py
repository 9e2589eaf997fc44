"""Writes databases with the tables and columns of the vendors' published schemas."""

import sqlite3
from contextlib import closing

from harness import rows

TOKEN = "hf_planted0123456789"


def write(path, tables, *statements):
    """Each table is a list of rows, which are dicts. A column `id` is the table's key."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("BEGIN")
        for table, content in tables.items():
            columns = list(dict.fromkeys(column for row in content for column in row))
            definitions = ("id INTEGER PRIMARY KEY" if c == "id" else f'"{c}"' for c in columns)
            db.execute(f'CREATE TABLE "{table}" ({", ".join(definitions)})')
            db.executemany(
                f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(columns))})',
                ([row.get(column) for column in columns] for row in content),
            )
        db.commit()
        for statement in statements:
            db.execute(statement)
        db.commit()
    return path


def notes(profile):
    return " ".join(text for (text,) in rows(profile, "SELECT text FROM note"))


def labels(profile, name):
    query = """SELECT key, coalesce(string_value, int_value, real_value)
        FROM slice JOIN args USING (arg_set_id) WHERE name = ?"""
    return dict(rows(profile, query, name))


class Made:
    """Collects rows, and gives each string an id."""

    def __init__(self, string_table, string_column):
        self.tables = {string_table: []}
        self.strings = {}
        self.string_table, self.string_column = string_table, string_column

    def add(self, table, /, **row):
        self.tables.setdefault(table, []).append(row)
        return self

    def add_numbered(self, table, /, **row):
        number = len(self.tables.get(table, [])) + 1
        self.add(table, id=number, **row)
        return number

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = self.add_numbered(self.string_table, **{self.string_column: text})
        return self.strings[text]

    def write(self, path, *statements):
        return write(path, self.tables, *statements)


def global_id(pid, tid=0):
    return 1 << 48 | pid << 24 | tid


class MadeNsys(Made):
    def __init__(self):
        super().__init__("StringIds", "value")

    def call(self, name, start, end, correlation, pid=100, tid=101, **more):
        return self.add(
            "CUPTI_ACTIVITY_KIND_RUNTIME",
            start=start,
            end=end,
            globalTid=global_id(pid, tid),
            correlationId=correlation,
            nameId=self.string(name),
            **more,
        )

    def activity(self, kind, correlation, pid=100, device=0, stream=7, **more):
        return self.add(
            f"CUPTI_ACTIVITY_KIND_{kind}",
            deviceId=device,
            streamId=stream,
            correlationId=correlation,
            globalPid=global_id(pid),
            **more,
        )

    def kernel(self, name, start, end, correlation=None, **more):
        name = self.string(name)
        return self.activity(
            "KERNEL", correlation, start=start, end=end, demangledName=name, **more
        )

    def nvtx(self, kind, text, start, end=None, pid=100, tid=101, **more):
        thread = global_id(pid, tid)
        return self.add(
            "NVTX_EVENTS", eventType=kind, text=text, start=start, end=end, globalTid=thread, **more
        )


class MadeRocpd(Made):
    """One process's tables, in schema 3 or 4. Agent 1 is a CPU, and 2 and 3 are GPUs 0 and 1."""

    def __init__(self, schema, pid=500, host="node1", environment="{}"):
        super().__init__("rocpd_string", "string")
        self.schema = schema
        self.ending = f"_0000_{pid}_{host}"
        self.add("rocpd_info_node", id=9, hostname=host)
        command = f"/usr/bin/train --key {TOKEN}"
        self.add("rocpd_info_process", id=1, pid=pid, command=command, environment=environment)
        self.add("rocpd_info_thread", id=1, pid=1, tid=pid + 1, name="main")
        for kind, index, name in ("CPU", 0, "EPYC"), ("GPU", 0, "MI300X"), ("GPU", 1, "MI300A"):
            self.add_numbered("rocpd_info_agent", type=kind, type_index=index, product_name=name)

    def event(self, category, stack=0, parent=0, extdata="{}"):
        if self.schema == 4:
            category = self.add_numbered("rocpd_info_category", name=category)
        else:
            category = self.string(category)
        return self.add_numbered(
            "rocpd_event",
            category_id=category,
            stack_id=stack,
            parent_stack_id=parent,
            correlation_id=0,
            extdata=extdata,
        )

    def timed(self, table, event, times, place=(), **row):
        place = {"pid": 1, "tid": 1, **dict(place)}
        if self.schema == 4:
            times = {
                f"{column}_id": self.add_numbered("rocpd_timestamp", value=time)
                for column, time in times.items()
            }
        if self.schema == 4 or table == "rocpd_sample":
            place = {"track_id": self.add_numbered("rocpd_track", **place)}
        self.add_numbered(table, event_id=event, **times, **place, **row)
        return self

    def region(self, name, start, end, event):
        times = {"start": start, "end": end}
        return self.timed("rocpd_region", event, times, name_id=self.string(name))

    def kernel(self, name, start, end, event, agent=2, **more):
        symbol = self.add_numbered("rocpd_info_kernel_symbol", display_name=name)
        place = {"agent_id": agent, "queue_id": 4, "stream_id": 1}
        times = {"start": start, "end": end}
        return self.timed("rocpd_kernel_dispatch", event, times, place, kernel_id=symbol, **more)

    def named_tables(self):
        return {table + self.ending: content for table, content in self.tables.items()}

    def write(self, path, *statements):
        return write(path, self.named_tables(), *statements)
