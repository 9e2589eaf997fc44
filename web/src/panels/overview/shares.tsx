// Where the time of threads and of devices goes, as divided bars.
import { records } from "../../model";
import { useRangedReport } from "../../ranged";
import { formatDuration, formatPercent, shorten } from "../../widgets/format";
import { colourVariable, Swatch } from "../../widgets/legend";
import { OTHER_SERIES, STATE_SERIES } from "../../widgets/states";
import { PARTS as DEVICE_PARTS } from "../accelerators/summary";
import type { WaitRow } from "./finders";

const MOST_GROUPS = 4;
const LEAST_NAMED_PERCENT = 1;

interface Part {
  name: string;
  percent: number;
  ns: number;
}

function Bar({ title, parts }: { title?: string; parts: Part[] }) {
  const colourOf = (name: string) =>
    STATE_SERIES.get(name) ?? DEVICE_PARTS[name]?.[0] ?? OTHER_SERIES;
  return (
    <div class="shares">
      {title && <h3>{shorten(title, 120)}</h3>}
      <div class="shares-bar" aria-hidden="true">
        {parts.map(({ name, percent, ns }) => (
          <i
            title={`${name}: ${formatDuration(ns)}`}
            style={{ flexGrow: percent, background: colourVariable(colourOf(name)) }}
          />
        ))}
      </div>
      <div class="shares-names">
        {parts
          .filter(({ percent }) => percent >= LEAST_NAMED_PERCENT)
          .map(({ name, percent }) => (
            <span>
              <Swatch colour={colourOf(name)} />
              {name} <b>{formatPercent(percent)}</b>
            </span>
          ))}
      </div>
    </div>
  );
}

export function ThreadShares() {
  const { data, isOfWholeRun } = useRangedReport("waits");
  const sums = data ? records<WaitRow>(data).filter(({ stack }) => stack === null) : [];
  const headings = [...new Set(sums.map(({ heading }) => heading))];
  if (headings.length === 0) return null;
  return (
    <section class="card">
      <h2>Where the threads' time goes{isOfWholeRun && ", in the whole run"}</h2>
      {headings.slice(0, MOST_GROUPS).map((heading) => (
        <Bar
          title={heading}
          parts={sums
            .filter((row) => row.heading === heading)
            .map((row) => ({ ...row, name: row.state }))}
        />
      ))}
      {headings.length > MOST_GROUPS && (
        <p class="muted">The Waits panel has all {headings.length} groups of threads.</p>
      )}
    </section>
  );
}

export function DeviceShares() {
  const { data, isOfWholeRun } = useRangedReport("devices", { data: true });
  if (!data) return null;
  const parts = records<Part & { group: string }>(data).filter(({ group }) => group === "time");
  return (
    <section class="card">
      <h2>Where a device's time goes{isOfWholeRun && ", in the whole run"}</h2>
      <Bar parts={parts} />
    </section>
  );
}
