// Tracks of spans, of frames, of bands and of thread states.
import { themeValue } from "../../theme";
import { foldCase } from "../../widgets/format";
import { type Frame, columnsOf, fitText, spread, xOf } from "./frame";
import type { Grain } from "./grain";
import { GREY, type Ink, ink, inkOfName, inkOfRow } from "./inks";
import { STATE_NAMES, nameAt } from "./items";
import { PADDING, type Placed, rowTop } from "./layout";
import {
  COUNT,
  ID,
  ITEM_SIZE,
  LENGTH,
  NAME,
  type Piece,
  ROW,
  START,
  SUM,
  type Tile,
} from "./tiles";
import type { Track } from "./tracks";

const NARROWEST_BOX = 3;
const NARROWEST_LABEL = 22;
const LOWEST_LABEL = 13;

export interface Emphasis {
  /** In lower case. Names without it are dimmed. */
  search: string;
  /** Spans on the critical path. */
  critical: Set<number>;
}

interface Box {
  from: number;
  to: number;
  row: number;
  name: string;
  ink: Ink;
  isCritical: boolean;
}

function inkChooser(track: Track, tile: Tile, search: string): (at: number) => Ink {
  const { look } = track;
  const known: (Ink | undefined)[] = [];
  if (look === "bands")
    return (at) => (known[tile.items[at + ROW]] ??= inkOfRow(look, tile.items[at + ROW]));
  const choose = (at: number) => {
    const name = nameAt(track, tile, at);
    if (search && !foldCase(name).includes(search)) return ink(GREY, 0.2);
    if (look === "states") return inkOfRow(look, tile.items[at + ROW]);
    // A segment of the path is named "KIND on rank N: NAME".
    return inkOfName(look === "path" ? name.split(":")[0] : name);
  };
  return look === "states" ? choose : (at) => (known[tile.items[at + NAME] + 1] ??= choose(at));
}

function drawBoxes(frame: Frame, strip: Placed, boxes: Box[]): void {
  const { pen } = frame;
  const height = strip.rowHeight > LOWEST_LABEL ? strip.rowHeight - 1 : strip.rowHeight;
  const [text, dimText, dimmed] = [themeValue("text"), themeValue("muted"), ink(GREY, 0.2)];
  for (const box of boxes) {
    const left = Math.max(Math.round(xOf(frame, box.from)), 0);
    const width = Math.min(Math.round(xOf(frame, box.to)), frame.width + 1) - left - 1;
    const y = strip.y + rowTop(strip, box.row);
    pen.fillStyle = box.ink.css;
    pen.fillRect(left, y, Math.max(width, 1), height);
    if (box.isCritical) {
      pen.fillStyle = text;
      pen.fillRect(left, y + height - 2, Math.max(width, 1), 2);
    }
    if (width < NARROWEST_LABEL || height < LOWEST_LABEL) continue;
    pen.fillStyle = box.ink === dimmed ? dimText : text;
    pen.fillText(fitText(pen, box.name, width - 5), left + 4, y + height / 2 + 0.5);
  }
}

/** Draws the boxes, and hands each narrower item of the rows on screen to `narrow`. */
function drawWide(
  frame: Frame,
  strip: Placed,
  track: Track,
  pieces: Piece[],
  emphasis: Emphasis,
  narrow: (piece: Piece) => (at: number, left: number, right: number, ink: Ink) => void,
): void {
  const firstRow = track.look === "states" ? 0 : Math.floor(-(strip.y + PADDING) / strip.rowHeight);
  const lastRow = track.look === "states" ? Infinity : (frame.height - strip.y) / strip.rowHeight;
  const boxes: Box[] = [];
  const lastBoxes: (Box | undefined)[] = [];
  for (const piece of pieces) {
    const { tile } = piece;
    const { items } = tile;
    const inkAt = inkChooser(track, tile, emphasis.search);
    const addNarrow = narrow(piece);
    const begin = Math.max(piece.from, frame.view.from);
    const end = Math.min(piece.to, frame.view.to);
    for (let at = 0; at < items.length && items[at + ROW] <= lastRow; at += ITEM_SIZE) {
      const row = items[at + ROW];
      const from = tile.origin + items[at + START];
      const to = from + items[at + LENGTH];
      if (row < firstRow || from >= end || to < begin) continue;
      const last = lastBoxes[row];
      // The server cuts frames at the edges of tiles.
      const goesOn = track.look === "flames" && from === tile.origin && last?.to === from;
      if (goesOn && last.name === nameAt(track, tile, at)) {
        last.to = to;
      } else if (items[at + COUNT] > 1 || (to - from) * frame.scale < NARROWEST_BOX) {
        addNarrow(at, xOf(frame, from), xOf(frame, to), inkAt(at));
      } else if (last?.from !== from || last.to !== to) {
        const isCritical = track.look === "spans" && emphasis.critical.has(items[at + ID]);
        const box = { from, to, row, name: nameAt(track, tile, at), ink: inkAt(at), isCritical };
        boxes.push((lastBoxes[row] = box));
      }
    }
  }
  drawBoxes(frame, strip, boxes);
}

export function drawSpans(
  frame: Frame,
  strip: Placed,
  track: Track,
  pieces: Piece[],
  emphasis: Emphasis,
  grain: Grain,
): void {
  const lines: (number | undefined)[] = [];
  const height = strip.rowHeight > LOWEST_LABEL ? strip.rowHeight - 1 : strip.rowHeight;
  drawWide(frame, strip, track, pieces, emphasis, (piece) => {
    const { items } = piece.tile;
    const [begin, end] = [xOf(frame, piece.from), xOf(frame, piece.to)];
    return (at, left, right, { pixel }) => {
      const row = items[at + ROW];
      const line = (lines[row] ??= grain.line(strip.y + rowTop(strip, row), height));
      const density = items[at + SUM] / (items[at + LENGTH] || 1);
      grain.add(line, Math.max(left, begin), Math.min(right, end), density, pixel);
    };
  });
}

/** Where states are too short for boxes, each column is stacked by their shares of its time. */
export function drawStates(
  frame: Frame,
  strip: Placed,
  track: Track,
  pieces: Piece[],
  emphasis: Emphasis,
): void {
  const shares = STATE_NAMES.map(() => new Float32Array(frame.width));
  drawWide(frame, strip, track, pieces, emphasis, (piece) => {
    const { items } = piece.tile;
    const columns = columnsOf(frame, piece);
    return (at, left, right) => {
      spread(shares[items[at + ROW] % 4], columns, left, right, items[at + SUM] * frame.scale);
    };
  });
  const { pen } = frame;
  const height = strip.rowHeight - 1;
  const bottom = strip.y + PADDING + height;
  const used = new Uint8Array(frame.width);
  for (const [state, columns] of shares.entries()) {
    pen.fillStyle = inkOfRow("states", state).css;
    for (const [x, share] of columns.entries()) {
      if (share <= 0) continue;
      const size = Math.min(Math.max(Math.round(share * height), 1), height - used[x]);
      used[x] += size;
      pen.fillRect(x, bottom - used[x], 1, size);
    }
  }
}
