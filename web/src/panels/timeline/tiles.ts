// Fetches and keeps tiles, and gives the best that it has for a view.
import { type ApiError, isAvailable, isOffline, request } from "../../api";
import type { Range } from "../../state";
import { Store } from "../../store";
import { CHART_LETTER, type Track } from "./tracks";

const CELL_BITS = 9;
const HIGHEST_LEVEL = 61;
const LEAST_CELL_PIXELS = 1.5;
const MOST_REQUESTS = 5;
const MOST_TRACKS = 64;
/** Drawing each tile as it comes would hold up the others. */
const PATIENCE_MS = 80;
const MOST_BYTES = 32 << 20;
const TILE_BYTES = 400;

/** The numbers of one item. A counter's are START, LENGTH, LOW and HIGH. */
export const [START, LENGTH, ROW, COUNT, SUM, NAME, ID, ITEM_SIZE] = [0, 1, 2, 3, 4, 5, 6, 7];
export const [LOW, HIGH, READING_SIZE] = [2, 3, 4];

interface TileAnswer {
  tracks: { is_exact: boolean; items: number[] }[];
  names: string[];
}

export interface Tile {
  /** Each START counts from here. */
  origin: number;
  items: Float64Array;
  names: string[];
  isExact: boolean;
  generation: number;
}

/** The part of a tile to draw. */
export interface Piece extends Range {
  tile: Tile;
}

interface Place {
  level: number;
  index: number;
}

interface Order {
  place: Place;
  ids: string[];
}

function parentOf({ level, index }: Place): Place {
  return { level: level + 1, index: Math.floor(index / 2) };
}

function keyOf(id: string, { level, index }: Place): string {
  return `${id}/${level}/${index}`;
}

/** The finest tile of a written page that covers a place. */
function embeddedAround(track: Track, wanted: Place): Place | undefined {
  const tracks = track.batch.join(",");
  for (let place = wanted; place.level <= HIGHEST_LEVEL; place = parentOf(place)) {
    if (isAvailable("timeline/tile", { tracks, ...place })) return place;
  }
  return undefined;
}

export class Tiles {
  /** Changes when there is something new to draw. */
  readonly arrivals = new Store(0);
  readonly failure = new Store<ApiError | undefined>(undefined);
  readonly depths = new Store<ReadonlyMap<string, number>>(new Map());
  /** Whether anything that was asked for since these were cleared is yet to come, or never will. */
  isWaiting = false;
  isLeftOut = false;

  /** In order of last use. */
  private readonly tiles = new Map<string, Tile>();
  private readonly underWay = new Set<string>();
  private readonly failed = new Set<string>();
  private patience?: number;
  private readonly orders = new Map<string, Order>();
  private requests = 0;
  private bytes = 0;
  private generation = 0;
  /** One of its tiles holds all from the start on. A written page has none higher. */
  private topLevel = HIGHEST_LEVEL;

  /** The profile has changed. Old tiles are shown until new ones come. */
  renew({ from, to }: Range): void {
    this.topLevel = Math.max(Math.ceil(Math.log2(Math.max(-from + 1, to))), CELL_BITS);
    this.generation++;
    this.failed.clear();
    this.failure.set(undefined);
  }

  /** In order of time. It fetches what is missing. */
  pieces(track: Track, view: Range, width: number): Piece[] {
    const cell = ((view.to - view.from) / width) * LEAST_CELL_PIXELS;
    const level = Math.min(Math.max(Math.ceil(Math.log2(cell)), 0) + CELL_BITS, this.topLevel);
    const size = 2 ** level;
    const pieces: Piece[] = [];
    const add = (tile: Tile | undefined, from: number, to: number) => {
      const last = pieces.at(-1);
      if (last && last.tile === tile) last.to = to;
      else if (tile) pieces.push({ tile, from, to });
    };
    for (let index = Math.floor(view.from / size); index * size < view.to; index++) {
      const tile = this.best(track, { level, index });
      for (const half of [2 * index, 2 * index + 1]) {
        const standIn = tile ?? this.use(track, { level: level - 1, index: half });
        add(standIn, (half * size) / 2, ((half + 1) * size) / 2);
      }
    }
    return pieces;
  }

  private use(track: Track, place: Place): Tile | undefined {
    const key = keyOf(track.id, place);
    const tile = this.tiles.get(key);
    if (tile && this.tiles.delete(key)) this.tiles.set(key, tile);
    return tile;
  }

  /** The tile itself, or else the nearest around it. */
  private best(track: Track, wanted: Place): Tile | undefined {
    let standIn: Tile | undefined;
    for (let place = wanted; place.level <= this.topLevel; place = parentOf(place)) {
      const tile = this.use(track, place);
      if (tile?.generation === this.generation && (tile.isExact || place === wanted)) return tile;
      standIn ??= tile;
    }
    const place = isOffline ? embeddedAround(track, wanted) : wanted;
    if (!place || (isOffline && this.use(track, place))) this.isLeftOut = true;
    else this.order(track, place);
    return standIn;
  }

  /** A request costs the browser more than a tile does, so all of one drawing's go together. */
  private order(track: Track, place: Place): void {
    const key = keyOf(track.id, place);
    if (this.failed.has(key)) return;
    this.isWaiting = true;
    if (this.underWay.has(key) || this.requests >= MOST_REQUESTS) return;
    if (this.orders.size === 0) queueMicrotask(() => this.sendOrders());
    // The critical path may be slow, or fail, and a written page has its own batches.
    const name = keyOf(isOffline || track.look === "path" ? track.batch[0] : "", place);
    const order = this.orders.get(name) ?? { place, ids: [] };
    this.orders.set(name, order);
    const ids = isOffline ? track.batch : [track.id];
    if (order.ids.length + ids.length > MOST_TRACKS) return;
    order.ids.push(...ids);
    for (const id of ids) this.underWay.add(keyOf(id, place));
  }

  private sendOrders(): void {
    for (const order of this.orders.values()) void this.fetch(order);
    this.orders.clear();
  }

  private async fetch({ place, ids }: Order): Promise<void> {
    const { generation } = this;
    const keys = ids.map((id) => keyOf(id, place));
    const origin = place.index * 2 ** place.level;
    this.requests++;
    try {
      const params = { tracks: ids.join(","), ...place };
      const { tracks, names } = await request<TileAnswer>("timeline/tile", params);
      for (const [i, { is_exact: isExact, items }] of tracks.entries()) {
        const tile = { origin, names, generation, isExact, items: new Float64Array(items) };
        this.keep(keys[i], tile);
        if (ids[i].startsWith(CHART_LETTER)) this.deepen(ids[i], tile);
      }
    } catch (error) {
      for (const key of keys) this.failed.add(key);
      this.failure.set(error as ApiError);
    }
    for (const key of keys) this.underWay.delete(key);
    if (--this.requests === 0) this.announce();
    else this.patience ??= setTimeout(() => this.announce(), PATIENCE_MS);
  }

  private announce(): void {
    clearTimeout(this.patience);
    this.patience = undefined;
    this.arrivals.set(this.arrivals.value + 1);
  }

  private deepen(id: string, { items }: Tile): void {
    const rows = (items.at(ROW - ITEM_SIZE) ?? 0) + 1;
    if (rows <= (this.depths.value.get(id) ?? 0)) return;
    this.depths.set(new Map(this.depths.value).set(id, rows));
  }

  private forget(key: string): void {
    const tile = this.tiles.get(key);
    if (tile) this.bytes -= tile.items.byteLength + TILE_BYTES;
    this.tiles.delete(key);
  }

  private keep(key: string, tile: Tile): void {
    this.forget(key);
    this.tiles.set(key, tile);
    this.bytes += tile.items.byteLength + TILE_BYTES;
    for (const oldest of this.tiles.keys()) {
      if (this.bytes <= MOST_BYTES) break;
      this.forget(oldest);
    }
  }
}
