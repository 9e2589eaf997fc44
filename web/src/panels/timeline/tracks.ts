// The tracks of timeline/tracks, and the groups that they stand in.
import { type Table, records } from "../../model";
import { MADE_UP_IDS, withId } from "../../widgets/format";

/** A written page holds tiles for these same batches: see routes/timeline_tile.c. */
const TRACKS_IN_BATCH = 8;
const MOST_OPEN_COUNTERS = 4;
const MOST_OPEN_CHARTS = 2;
const MOST_OPEN_ROWS = 24;

/** A flame chart has the id of its samples, with this first letter. */
export const CHART_LETTER = "f";

export interface TracksAnswer extends Table {
  start: number;
  end: number;
  has_links: boolean;
}

interface TrackRecord {
  id: string;
  kind: string;
  name: string | null;
  unit: string | null;
  period: number | null;
  source: number | null;
  rank: number | null;
  host: string | null;
  device: number | null;
  device_number: number | null;
  device_name: string | null;
  process: number | null;
  pid: number | null;
  process_name: string | null;
  thread: number | null;
  tid: number | null;
  thread_name: string | null;
  items: number;
  rows: number;
  low: number | null;
  high: number | null;
}

export type Look = "spans" | "states" | "bands" | "samples" | "flames" | "counter" | "path";

export interface Track {
  id: string;
  look: Look;
  /** The thread that it is about, or "". */
  owner: string;
  thread?: number;
  name: string;
  unit: string;
  /** The time that a sample stands for, or 0. */
  period: number;
  items: number;
  rows: number;
  low: number;
  high: number;
  /** The ids of the tracks whose tiles a written page holds together. */
  batch: string[];
  groups: Group[];
  /** Of samples: their flame chart. */
  chart?: Track;
  /** Whether its rows are tall, or its chart is shown, until the reader says otherwise. */
  startsOpen: boolean;
}

export interface Group {
  id: string;
  name: string;
  detail: string;
  startsOpen: boolean;
  size: number;
}

export function loneTrack(id: string, look: Look, name: string): Track {
  const figures = { period: 0, items: 0, rows: 1, low: 0, high: 0 };
  return {
    id,
    look,
    name,
    owner: "",
    unit: "",
    batch: [id],
    groups: [],
    startsOpen: true,
    ...figures,
  };
}

const LOOKS: Record<string, Look | undefined> = {
  state: "states",
  bands: "bands",
  samples: "samples",
  counter: "counter",
  rate: "counter",
};

const KIND_NAMES: Record<string, string | undefined> = {
  state: "state",
  call: "OS calls",
  framework: "operators",
  runtime: "runtime calls",
  marker: "markers",
  slice: "slices",
};

function nameOf({ kind, name }: TrackRecord): string {
  if (kind === "samples") return `${name} samples`;
  return name ?? KIND_NAMES[kind] ?? kind;
}

function threadOf({ thread, tid, thread_name: name }: TrackRecord): string {
  return thread ? withId(name, tid, "thread") : "";
}

function trackOf(record: TrackRecord): Track {
  const { id, kind, items, rows } = record;
  const track: Track = {
    ...loneTrack(id, LOOKS[kind] ?? "spans", nameOf(record)),
    owner: threadOf(record),
    thread: record.thread ?? undefined,
    unit: `${record.unit ?? ""}${kind === "rate" ? "/s" : ""}`,
    period: record.period ?? 0,
    items,
    rows: kind === "bands" ? 4 : rows,
    low: record.low ?? 0,
    high: record.high ?? 0,
    startsOpen: kind !== "samples" && rows <= MOST_OPEN_ROWS,
  };
  if (kind === "samples") {
    const { owner, thread, groups } = track;
    track.chart = {
      ...loneTrack(CHART_LETTER + id.slice(1), "flames", "stacks"),
      owner,
      thread,
      groups,
    };
  }
  return track;
}

/** From the outermost, as id, name and detail. */
function placesOf(record: TrackRecord, hasSources: boolean): [string, string, string][] {
  const { source, rank, device, process } = record;
  const places: [string, string, string][] = [];
  if (hasSources && source !== null) {
    const name = rank === null ? `Source ${source + 1}` : `Rank ${rank}`;
    places.push([`r${source}`, name, record.host ?? ""]);
  }
  if (device !== null) {
    places.push([`d${device}`, `Device ${record.device_number ?? ""}`, record.device_name ?? ""]);
  } else if (process) {
    const detail = (record.pid ?? 0) < MADE_UP_IDS ? `pid ${record.pid}` : "";
    places.push([`p${process}`, record.process_name ?? "Process", detail]);
  }
  if (LOOKS[record.kind] === "counter" && !record.thread) {
    const name = device !== null || process ? "Counters" : "Global counters";
    places.push([`${places.at(-1)?.[0] ?? ""}-counters`, name, ""]);
  }
  return places;
}

export function readTracks(answer: TracksAnswer): Track[] {
  const all = records<TrackRecord>(answer);
  const hasSources = new Set(all.map(({ source }) => source ?? 0)).size > 1;
  const groups = new Map<string, Group>();
  const tracks = all.map((record) => {
    const track = trackOf(record);
    for (const [id, name, detail] of placesOf(record, hasSources)) {
      const group = groups.get(id) ?? { id, name, detail, startsOpen: true, size: 0 };
      groups.set(id, group);
      group.size++;
      track.groups.push(group);
    }
    return track;
  });
  for (let first = 0; first < tracks.length; first += TRACKS_IN_BATCH) {
    const batch = tracks.slice(first, first + TRACKS_IN_BATCH);
    for (const track of batch) track.batch = batch.map(({ id }) => id);
  }
  const hasOthers = tracks.some(({ look }) => look !== "counter");
  for (const group of groups.values()) {
    if (hasOthers && group.id.endsWith("-counters")) {
      group.startsOpen = group.size <= MOST_OPEN_COUNTERS;
    }
  }
  // Where there are spans, they tell the story. Otherwise the stacks of the busiest threads do.
  if (!tracks.some(({ look }) => look === "spans")) {
    const busiest = tracks.filter(({ chart }) => chart).sort((a, b) => b.items - a.items);
    for (const track of busiest.slice(0, MOST_OPEN_CHARTS)) track.startsOpen = true;
  }
  return tracks;
}

export function fullName(track: Track): string {
  const places = track.groups.map(({ name }) => name);
  return [...places, track.owner, track.name].filter(Boolean).join(" › ");
}
