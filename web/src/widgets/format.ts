// Numbers as people read them, the same as src/base/quantity.c writes them.

const TIME_UNITS: Record<string, number> = {
  ns: 1,
  nanoseconds: 1,
  us: 1e3,
  microseconds: 1e3,
  ms: 1e6,
  milliseconds: 1e6,
  s: 1e9,
  seconds: 1e9,
};

const counts = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function formatCount(count: number): string {
  return counts.format(count);
}

/** Three digits of the largest unit that fits. */
function scaled(amount: number, step: number, units: string[]): string {
  let value = amount;
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= 999.5; unit++) value /= step;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

export function formatDuration(ns: number): string {
  return ns === 0 ? "0 s" : scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** From 0 to 100. */
export function formatPercent(percent: number): string {
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** In any unit of the API: "ns", "bytes", "percent", "millionths", a count, or a rate with "/s". */
export function formatMeasure(value: number, unit = ""): string {
  if (Object.hasOwn(TIME_UNITS, unit)) return formatDuration(value * TIME_UNITS[unit]);
  if (unit === "percent") return formatPercent(value);
  if (unit === "millionths") return formatMeasure(value / 1e6);
  const rate = unit.includes("/s") ? "/s" : "";
  if (unit.startsWith("bytes")) return formatBytes(value) + rate;
  const isWhole = Number.isInteger(value) || Math.abs(value) >= 99.95;
  return (isWhole ? formatCount(value) : value.toFixed(1)) + rate;
}

export function formatChange(value: number, unit = ""): string {
  const sign = value > 0 ? "+" : value < 0 ? "-" : "";
  return sign + formatMeasure(Math.abs(value), unit);
}

/** Names can be 100 KB long, which neither a reader nor the layout needs. */
export function shorten(text: string, most = 300): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

/** A message of the command line as a sentence. */
export function sentence(text: string): string {
  const keepsCase = /^(tare\b|\S*[/._(]\S)/.test(text);
  const start = keepsCase ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return /[.?!]$/.test(start) ? start : `${start}.`;
}

/** As the server's searches see it, which know the case of A to Z alone. */
export function foldCase(text: string): string {
  return text.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
}

/** Imports number from here the processes and threads that a trace only names. */
export const MADE_UP_IDS = 2 ** 30;

/** A thread or a process: its name, and its id unless that is made up or in the name already. */
export function withId(name: string | null, id: number | null, kind: string): string {
  const isSaid = name !== null && ((id ?? 0) >= MADE_UP_IDS || name.includes(` ${id}`));
  return isSaid ? name : `${name ?? kind} ${id}`;
}
