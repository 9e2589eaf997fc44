"""Cuts a job down to what tare needs to find its slow rank: the collectives of all ranks, and
then the kernels and calls of the two that it asks for."""

from collections.abc import Callable
from typing import Optional, TextIO

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .choice import Choice
from .handing import hand_rows
from .request import Channel, Failure, Request, write_row
from .tables import Tables

USUAL_MOST = 1_000_000


def of_categories(spans: DataFrame, *names: str) -> DataFrame:
    return spans.where(F.col("category").isin(*names))


def choose_steps(
    collectives: DataFrame, request: Request, channel: Channel
) -> tuple[Optional[list[int]], int]:
    """None stands for all of them. Also gives how many collectives they have."""
    most = int(request.last("max-collectives") or USUAL_MOST)
    time = F.sum(F.col("dur").cast("double")).alias("time")
    rows = collectives.groupBy("step").agg(F.count("*").alias("parts"), time).collect()
    total = sum(row.parts for row in rows)
    steps = [row for row in rows if row.step is not None]
    if total <= most or not steps:
        return None, total
    asked = {int(number) for text in request.all("step") for number in text.split(",")}
    # A hang shows in the last step, and in what follows it.
    last = max(row.step for row in steps)
    chosen = [row for row in steps if row.step == last or row.step in asked]
    total = sum(row.parts for row in rows if row.step is None or row in chosen)
    others = [] if asked else [row for row in steps if row.step != last]
    for row in sorted(others, key=lambda row: (-row.time, row.step)):
        if total + row.parts > most and len(chosen) > 1:
            break
        chosen.append(row)
        total += row.parts
    if not asked and len(chosen) < len(steps):
        channel.say(
            f"warning: only {len(chosen):,} of {len(steps):,} steps are compared: the last, and "
            "those with the most time in collectives; --step or --max-collectives chooses others"
        )
    return [row.step for row in chosen], total


def within_steps(rows: DataFrame, spans: DataFrame, steps: Optional[list[int]]) -> DataFrame:
    """Rows that have no step of their own count if they lie in the time of a chosen one."""
    if steps is None:
        return rows
    is_chosen = F.col("step").isNull() | F.col("step").isin(steps)
    windows = of_categories(spans, "collective", "step").where(is_chosen)
    windows = windows.groupBy(F.col("source_id").alias("owner"), F.col("step").alias("part")).agg(
        F.min("ts").alias("first"), F.max(F.col("ts") + F.col("dur")).alias("last")
    )
    overlaps = (
        (F.col("source_id") == F.col("owner"))
        & (F.col("ts") <= F.col("last"))
        & (F.col("ts") + F.col("dur") >= F.col("first"))
    )
    has_step = F.col("category").isin("collective", "step", "work")
    timed = rows.where(~has_step).join(windows, overlaps, "left_semi")
    return rows.where(has_step & is_chosen).unionByName(timed)


def write_functions(out: TextIO, tables: Tables, ids: list[str]) -> None:
    """The CPU time of innermost functions, which tells why a rank of an MPI job is late."""
    samples = tables.read("samples").where(F.col("source_id").isin(ids))
    samples = samples.where(F.col("metric") == "cpu").join(tables.read("stacks"), "stack_id")
    samples = samples.withColumn("frame_id", F.try_element_at("frame_ids", F.lit(-1)))
    name = F.element_at("calls", -1)["name"].alias("name")
    cpu_ns = F.sum(F.col("weight") * F.col("period_ns")).alias("cpu_ns")
    sums = samples.join(tables.read("frames"), "frame_id").groupBy("source_id", name).agg(cpu_ns)
    for row in sums.toLocalIterator():
        write_row(out, "functions", **row.asDict())


def plan(request: Request) -> Callable[[Tables, Channel], None]:
    choice = Choice.of(request)

    def run(tables: Tables, channel: Channel) -> None:
        tables.require_rows()
        sources = choice.sources(tables).where(F.size("devices") > 0)
        spans = tables.read("spans").join(sources, "source_id", "left_semi")
        steps, count = choose_steps(of_categories(spans, "collective"), request, channel)
        if count == 0:
            raise Failure(f"no chosen trace in {request.operands[0]} has a collective")
        outline = of_categories(spans, "collective", "transfer", "exposed", "step")
        size = F.map_filter("metadata", lambda key, _: key == "world_size")
        with request.open_result() as out:
            hand_rows(out, "sources", sources.withColumn("metadata", size).drop("metrics"), 0)
            hand_rows(out, "spans", within_steps(outline, spans, steps), 2 * count)
        while ids := channel.hand_over():
            own = tables.read("spans").where(F.col("source_id").isin(ids))
            details = within_steps(of_categories(own, "work", "call"), own, steps)
            with request.open_result() as out:
                hand_rows(out, "spans", details, details.count())
                if of_categories(own, "collective").where(F.col("wait_ts").isNotNull()).head():
                    write_functions(out, tables, ids)

    return run
