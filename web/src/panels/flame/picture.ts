// An answer of /api/flame, laid out.
import type { Remark } from "../../model";
import { foldCase } from "../../widgets/format";

export type Verdict = "more" | "less" | "noise" | "same";

type FunctionCells = [name: string, library: string, handle?: string];
type BoxStart = [parent: number, fn: number, place: string, width: number, hidden: number];
type BoxCells =
  | [...BoxStart, self: number | string, total: number | string]
  | [...BoxStart, before: number, after: number, low: number, high: number, verdict: Verdict];

export interface FlameAnswer {
  metric: string;
  unit: string;
  /** Of the selection; a comparison has none. */
  total?: number | string;
  zoom: number;
  functions: FunctionCells[];
  boxes: BoxCells[];
  remarks: Remark[];
}

export interface FlameFunction {
  name: string;
  library: string;
  /** What requests and links call it. */
  handle: string;
}

export interface Change {
  before: number;
  after: number;
  low: number;
  high: number;
  verdict: Verdict;
}

export interface Box {
  fn: FlameFunction;
  place: string;
  parent?: Box;
  children: Box[];
  row: number;
  /** In the units of `width`, from the left of the picture's zoom. */
  left: number;
  width: number;
  /** The width of its children that were left out. */
  hidden: number;
  /** Whether anything in it was left out. */
  hasMore: boolean;
  self: number;
  total: number;
  change?: Change;
}

export interface Picture {
  answer: FlameAnswer;
  boxes: Box[];
  /** Each from left to right. */
  rows: Box[][];
  byPlace: Map<string, Box>;
  /** The box that was asked for. Those above it have only the child that leads to it. */
  zoom: Box;
}

function figuresOf(cells: BoxCells): Pick<Box, "self" | "total" | "change"> {
  if (cells.length === 7) return { self: Number(cells[5]), total: Number(cells[6]) };
  const [, , , , , before, after, low, high, verdict] = cells;
  return { self: 0, total: after, change: { before, after, low, high, verdict } };
}

/** An answer without weight has no picture. */
export function layOut(answer: FlameAnswer | undefined): Picture | undefined {
  if (!answer?.boxes[0]?.[3]) return undefined;
  const functions = answer.functions.map(([name, library, handle = name]) => ({
    name,
    library,
    handle,
  }));
  const boxes: Box[] = [];
  const rows: Box[][] = [];
  for (const cells of answer.boxes) {
    const [parentIndex, fn, place, width, hidden] = cells;
    const parent = parentIndex < 0 ? undefined : boxes[parentIndex];
    const previous = parent?.children.at(-1);
    const box: Box = {
      fn: functions[fn],
      place,
      parent,
      children: [],
      row: parent ? parent.row + 1 : 0,
      left: previous ? previous.left + previous.width : (parent?.left ?? 0),
      width,
      hidden,
      hasMore: hidden > 0,
      ...figuresOf(cells),
    };
    parent?.children.push(box);
    boxes.push(box);
    (rows[box.row] ??= []).push(box);
  }
  for (const box of boxes.toReversed()) if (box.hasMore && box.parent) box.parent.hasMore = true;
  for (const row of rows) row.sort((a, b) => a.left - b.left);
  const byPlace = new Map(boxes.map((box) => [box.place, box]));
  return { answer, boxes, rows, byPlace, zoom: boxes[answer.zoom] };
}

/** How many calls it is from the root, which is more than its row if some above it are skipped. */
export function depthOf(box: Box): number {
  return Number(box.place.slice(box.place.indexOf(".") + 1));
}

export function isInside(box: Box, outer: Box): boolean {
  let at: Box | undefined = box;
  while (at && at.row > outer.row) at = at.parent;
  return at === outer;
}

/** The number of rows down to the deepest box inside this one. */
export function rowsUnder(outer: Box): number {
  let rows = 0;
  const waiting = [outer];
  for (let box = waiting.pop(); box; box = waiting.pop()) {
    rows = Math.max(rows, box.row + 1);
    for (const child of box.children) waiting.push(child);
  }
  return rows;
}

export type Matcher = (name: string) => boolean;

/** As the server searches: text in any case, with "|" between alternatives. */
export function matcherOf(search: string): Matcher | undefined {
  const words = foldCase(search).split("|").filter(Boolean);
  if (words.length === 0) return undefined;
  return (name) => {
    const lowered = foldCase(name);
    return words.some((word) => lowered.includes(word));
  };
}

/** The matching boxes that have no match above them, the widest first. */
export function outermostMatches(root: Box, matches: Matcher): Box[] {
  const found: Box[] = [];
  const waiting = [...root.children];
  for (let box = waiting.pop(); box; box = waiting.pop()) {
    if (matches(box.fn.name)) found.push(box);
    else for (const child of box.children) waiting.push(child);
  }
  return found.sort((a, b) => b.width - a.width);
}
