// The shapes of the API's core answers: see docs/http-api.md.

export interface Metric {
  name: string;
  unit: string;
}

export type DataKind =
  | "profile"
  | "base"
  | "benchmarks"
  | "samples"
  | "timed-samples"
  | "spans"
  | "readings"
  | "operators"
  | "communication"
  | "device-memory"
  | "ranks"
  | "overhead"
  | "heap"
  | "memory"
  | "stages"
  | "waits"
  | "calls"
  | "locks"
  | "retained"
  | "devices"
  | "causal"
  | "counters";

export interface Profile {
  name: string;
  base_name?: string;
  tare: string;
  /** Changes whenever the profile does. */
  version: number;
  is_unfinished: boolean;
  /** A tare is writing it now. */
  is_live: boolean;
  lost_events: number;
  /** On the profile's own clock, as digits. All other times count from here. */
  start_ns: string;
  duration_ns: number;
  has: DataKind[];
  /** Those that stacks can be weighed by; the usual one is first. */
  metrics: Metric[];
}

/** As `enum column_kind` in src/analysis/table.h. */
export type ColumnKind =
  | "plain"
  | "weight"
  | "percent"
  | "ratio"
  | "count"
  | "bytes"
  | "measure"
  | "change"
  | "name"
  | "path"
  | "code"
  | "line"
  | "sequence"
  | "heading"
  | "depth"
  | "data";

export interface Column {
  name: string;
  title: string;
  kind: ColumnKind;
}

/** An integer beyond 2^53 is a string of its digits. */
export type Cell = string | number | null;

export interface Table {
  columns: Column[];
  rows: Cell[][];
  /** Of the columns of kind "weight". */
  unit?: string;
}

export interface Remark {
  kind: "fact" | "footnote" | "omission" | "in-text" | "warning";
  label?: string;
  text: string;
  /** Only a finding has one. */
  topic?: string;
  subject?: string;
}

export interface Report extends Table {
  /** What the command prints in place of the rows, if it has a layout of its own. */
  text?: string;
  remarks: Remark[];
  next: string[];
}

export type Row = Record<string, Cell>;

export function rowOf(table: Table, cells: Cell[]): Row {
  return Object.fromEntries(table.columns.map((column, index) => [column.name, cells[index]]));
}

/** The rows as `tare report --json` has them. */
export function records<T = Row>(table: Table): T[] {
  return table.rows.map((cells) => rowOf(table, cells) as T);
}
