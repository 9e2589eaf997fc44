// The tree of stages, and beside it the workers of the chosen one.
import { useMemo } from "preact/hooks";
import type { Row, Table } from "../../model";
import { useParam } from "../../state";
import { toFlame } from "../../widgets/flame_link";
import { formatCount, formatDuration, shorten } from "../../widgets/format";
import { Link } from "../../widgets/link";
import { column } from "../../widgets/reshape";
import { ReportTable } from "../../widgets/table";
import { LittleBars, TimeBar, WorkerBars } from "./bars";
import { imbalanceOf, type Run, type StageRow } from "./model";

/** What the slowest worker needs beyond the average. */
function lossOf(row: StageRow): number {
  return (row.max_ns ?? 0) - (row.avg_ns ?? 0);
}

function isUneven(row: StageRow, run: Run): boolean {
  return (imbalanceOf(row) ?? 1) >= 1.25 && lossOf(row) >= run.elapsed_ns / 100;
}

function tableOf(rows: StageRow[]): Table {
  const reach = (row: StageRow) =>
    `${formatDuration(row.min_ns ?? 0)} to ${formatDuration(row.max_ns ?? 0)} for each worker`;
  return {
    unit: "ns",
    columns: [
      column("index", "data"),
      column("depth", "depth"),
      column("name", "name", "stage"),
      column("time", "weight"),
      column("bar", "plain", "of the run"),
      column("share", "ratio"),
      column("threads", "count", "workers"),
      column("workers", "plain", "each"),
      column("imbalance", "ratio"),
      column("calls", "count"),
      column("median", "weight"),
      column("p99", "weight"),
    ],
    rows: rows.map((row, index) => [
      index,
      row.depth,
      row.name,
      row.avg_ns,
      reach(row),
      row.share_percent,
      row.threads,
      row.workers.length > 0 ? `${row.workers.length} worked` : null,
      imbalanceOf(row),
      row.calls,
      row.median_ns,
      row.p99_ns,
    ]),
  };
}

/** The stage that loses most to imbalance, or else the longest that has no stages inside. */
function mostTelling(rows: StageRow[]): StageRow {
  const leaves = rows.filter((row, at) => (rows.at(at + 1)?.depth ?? 0) <= (row.depth ?? 0));
  return leaves.sort((a, b) => lossOf(b) - lossOf(a) || (b.avg_ns ?? 0) - (a.avg_ns ?? 0))[0];
}

function Chosen({ row, hasSamples }: { row: StageRow; hasSamples: boolean }) {
  const time = (ns: number | null) => (ns === null ? null : formatDuration(ns));
  const isShared = (row.threads ?? 0) > 1;
  const facts = [
    [isShared ? "Average" : "Time", time(row.avg_ns)],
    ["Slowest worker", isShared ? `${time(lossOf(row))} more` : null],
    ["Outside inner stages", row.self_avg_ns === row.avg_ns ? null : time(row.self_avg_ns)],
    ["Calls", row.calls === null ? null : formatCount(row.calls)],
    ["Longest call", time(row.longest_ns)],
  ].filter(([, text]) => text !== null);
  return (
    <section class="card stages-chosen" aria-label="Stage">
      <h2>{shorten(row.path)}</h2>
      <WorkerBars row={row} />
      <dl class="facts">{facts.flatMap(([label, text]) => [<dt>{label}</dt>, <dd>{text}</dd>])}</dl>
      {hasSamples && <Link to={toFlame({ stage: row.path })}>Its flame graph</Link>}
    </section>
  );
}

export function StageTree({ run, hasSamples }: { run: Run; hasSamples: boolean }) {
  const [path, choose] = useParam("row");
  const rows = useMemo(() => run.rows.filter((row) => row.depth !== null), [run]);
  const table = useMemo(() => tableOf(rows), [rows]);
  if (rows.length === 0) return null;
  const keyOf = (row: StageRow) => row.path.slice(-300);
  const chosen = rows.find((row) => keyOf(row) === path) ?? mostTelling(rows);
  const whole = rows.reduce((most, row) => Math.max(most, row.max_ns ?? 0), run.elapsed_ns);
  const stageOf = (row: Row) => rows[Number(row.index)];
  return (
    <div class="stages-tree">
      <section class="card">
        <h2>
          {shorten(run.subject)} <span class="muted">over {formatDuration(run.elapsed_ns)}</span>
        </h2>
        <ReportTable
          table={table}
          label="Stages"
          mostRows={22}
          onSelect={(row) => choose(keyOf(stageOf(row)), { replace: true })}
          isSelected={(row) => stageOf(row) === chosen}
          render={{
            name: (row, text) => <span class={`stages-name ${stageOf(row).kind}`}>{text}</span>,
            bar: (row) => <TimeBar row={stageOf(row)} whole={whole} />,
            share: (row) => `${Number(row.share).toFixed(1)}%`,
            workers: (row) => <LittleBars row={stageOf(row)} />,
            imbalance: (row, text) =>
              text && (
                <span class={isUneven(stageOf(row), run) ? "stages-uneven" : ""}>{text}×</span>
              ),
          }}
        />
      </section>
      <Chosen row={chosen} hasSamples={hasSamples} />
    </div>
  );
}
