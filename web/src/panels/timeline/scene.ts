// One picture of the tracks, and what lies where in it.
import type { Range } from "../../state";
import { themeValue } from "../../theme";
import { foldCase } from "../../widgets/format";
import { drawCounter, drawSamples } from "./draw-charts";
import { type Emphasis, drawSpans, drawStates } from "./draw-spans";
import { type Frame, beginFrame, xOf } from "./frame";
import { Grain } from "./grain";
import { type Item, bestItem, distance } from "./items";
import { type Layout, PADDING, type Placed, rowTop } from "./layout";
import { drawVeil, ticksOf } from "./ruler";
import { ID, ITEM_SIZE, type Piece, type Tiles } from "./tiles";
import type { Track } from "./tracks";

const REACH_PIXELS = 3;
const ARROW_ROOM_PIXELS = 10;

/** A span, as the server places it. */
export interface SpanPlace {
  id: number;
  track: string;
  start: number;
  length: number;
  depth: number;
}

export interface Arrow {
  from: SpanPlace;
  to: SpanPlace;
  isStrong: boolean;
}

export interface Scene {
  tiles: Tiles;
  tracks: Map<string, Track>;
  layout: Layout;
  placed: Placed[];
  scroll: number;
  width: number;
  height: number;
  whole: Range;
  view: Range;
  range?: Range;
  search: string;
  selected?: Item;
  hovered?: Item;
  arrows: Arrow[];
}

const grain = new Grain();

export function piecesOf(scene: Scene, track: Track): Piece[] {
  return scene.tiles.pieces(track, scene.view, scene.width);
}

function criticalSpans(scene: Scene): Set<number> {
  const ids = new Set<number>();
  const path = scene.layout.pinned.find(({ track }) => track?.look === "path")?.track;
  for (const { tile } of path ? piecesOf(scene, path) : []) {
    for (let at = ID; at < tile.items.length; at += ITEM_SIZE) ids.add(tile.items[at]);
  }
  return ids;
}

function drawStrips(frame: Frame, scene: Scene, strips: Placed[], emphasis: Emphasis): void {
  const { pen, width } = frame;
  const ticks = ticksOf(frame).times.map((time) => Math.round(xOf(frame, time)));
  grain.begin(frame);
  for (const strip of strips) {
    const { track, y, height } = strip;
    pen.fillStyle = themeValue(track ? "surface" : "surface-2");
    pen.fillRect(0, y, width, height);
    pen.fillStyle = themeValue("grid");
    if (!strip.continues) pen.fillRect(0, y, width, 1);
    if (!track) continue;
    for (const x of ticks) pen.fillRect(x, y, 1, height);
    const pieces = piecesOf(scene, track);
    if (track.look === "counter") drawCounter(frame, strip, track, pieces);
    else if (track.look === "samples") drawSamples(frame, strip, track, pieces);
    else if (track.look === "states") drawStates(frame, strip, track, pieces, emphasis);
    else drawSpans(frame, strip, track, pieces, emphasis, grain);
  }
  grain.finish(frame);
}

/** Finds the middle of a span's row. One in a closed group is at the group. */
function rowFinder(scene: Scene): (span: SpanPlace) => number | undefined {
  const { layout, scroll } = scene;
  const strips = new Map([...layout.strips, ...layout.pinned].map((strip) => [strip.id, strip]));
  return ({ track, depth }) => {
    const groups = scene.tracks.get(track)?.groups ?? [];
    const group = groups.findLast(({ id }) => strips.has(id));
    const strip = strips.get(track) ?? strips.get(group?.id ?? "");
    if (!strip || (strip.group && strip.isOpen)) return undefined;
    const top = strip.isPinned ? strip.top : strip.top - scroll + layout.pinnedHeight;
    return top + (strip.group ? strip.height / 2 : rowTop(strip, depth) + strip.rowHeight / 2);
  };
}

/** Of those that end too close to be told apart, it keeps the one to the longest span. */
function uncrowded(frame: Frame, arrows: Arrow[]): Arrow[] {
  const ends = arrows.filter(({ isStrong }) => !isStrong).map(({ to }) => to);
  const crowds = (a: SpanPlace, b: SpanPlace) =>
    a.track === b.track &&
    (a.length - b.length || a.id - b.id) > 0 &&
    Math.abs(a.start - b.start) * frame.scale < ARROW_ROOM_PIXELS;
  return arrows.filter(({ to, isStrong }) => isStrong || !ends.some((end) => crowds(end, to)));
}

function drawArrows(frame: Frame, scene: Scene): void {
  const { pen, width } = frame;
  const yOf = rowFinder(scene);
  const near = (time: number) => Math.max(-4 * width, Math.min(xOf(frame, time), 5 * width));
  for (const { from, to, isStrong } of uncrowded(frame, scene.arrows)) {
    const [y0, y1] = [yOf(from), yOf(to)];
    if (y0 === undefined || y1 === undefined) continue;
    const x0 = near(Math.max(from.start, Math.min(from.start + from.length, to.start)));
    const x1 = near(to.start);
    // Arrows from far away would only hatch the picture.
    if (!isStrong && x0 < 0) continue;
    const bend = Math.max(Math.min(Math.abs(x1 - x0) / 2, 60), 14);
    pen.strokeStyle = pen.fillStyle = themeValue(isStrong ? "text" : "muted");
    pen.globalAlpha = isStrong ? 1 : 0.55;
    pen.lineWidth = isStrong ? 1.5 : 1;
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0 + bend, y0, x1 - bend - 5, y1, x1 - 5, y1);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x1 - 6, y1 - 3.5);
    pen.lineTo(x1 - 6, y1 + 3.5);
    pen.fill();
  }
  pen.globalAlpha = 1;
}

function outline(frame: Frame, strips: Placed[], item: Item | undefined, thickness: number): void {
  const { pen } = frame;
  const strip = strips.find(({ track }) => track?.id === item?.track.id);
  if (!item || !strip?.track) return;
  const left = Math.max(Math.round(xOf(frame, item.from)), -4);
  const right = Math.min(Math.round(xOf(frame, item.to + item.track.period)), frame.width + 4);
  if (right < left) return;
  pen.strokeStyle = themeValue("text");
  pen.lineWidth = thickness;
  const y = strip.y + rowTop(strip, item.row);
  pen.strokeRect(left - 0.5, y - 0.5, Math.max(right - left, 2), strip.rowHeight);
}

export function drawScene(canvas: HTMLCanvasElement, scene: Scene): void {
  const frame = beginFrame(canvas, scene.width, scene.height, scene.view);
  if (!frame) return;
  const emphasis = { search: foldCase(scene.search), critical: criticalSpans(scene) };
  for (const isPinned of [undefined, true]) {
    const strips = scene.placed.filter((strip) => strip.isPinned === isPinned);
    drawStrips(frame, scene, strips, emphasis);
    outline(frame, strips, scene.hovered, 1);
    outline(frame, strips, scene.selected, 2);
  }
  frame.pen.fillStyle = themeValue("muted");
  if (scene.layout.pinnedHeight)
    frame.pen.fillRect(0, scene.layout.pinnedHeight - 1, scene.width, 1);
  if (scene.range) drawVeil(frame, scene.range, 0.55);
  if (scene.arrows.length > 0) drawArrows(frame, scene);
}

export function timeAt({ view, width }: Scene, x: number): number {
  return view.from + (x / width) * (view.to - view.from);
}

export function stripAt(scene: Scene, y: number): Placed | undefined {
  return scene.placed.findLast((strip) => y >= strip.y && y < strip.y + strip.height);
}

export function itemAtPoint(scene: Scene, x: number, y: number): Item | undefined {
  const strip = stripAt(scene, y);
  const track = strip?.track;
  if (!track) return undefined;
  const row = Math.max(Math.floor((y - strip.y - PADDING) / strip.rowHeight), 0);
  const time = timeAt(scene, x);
  const reach = timeAt(scene, x + REACH_PIXELS) - time;
  return bestItem(track, piecesOf(scene, track), row, (from, to) => {
    const away = distance(time, from, to + track.period);
    return away <= reach ? away : Infinity;
  });
}
