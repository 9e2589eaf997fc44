// Rows of `tare report waits` or `slow`: a bar for each group, split by what its threads did, which
// opens to the stacks.
import "./states.css";
import type { ComponentChildren } from "preact";
import { records, type Report, type Row } from "../model";
import { toFlame } from "./flame_link";
import { formatDuration, formatPercent, shorten } from "./format";
import { colourVariable } from "./legend";
import { Link } from "./link";

export const STATE_SERIES = new Map([
  ["CPU", 2],
  ["run queue", 1],
  ["lock", 5],
  ["I/O", 3],
  ["condition", 4],
  ["poll", 0],
  ["sleep", 6],
]);
export const OTHER_SERIES = 7;

interface StateRow extends Row {
  heading: string;
  state: string;
  percent: number;
  ns: number;
  label: string;
  stack: string | null;
}

function colourOf(state: string): Record<string, string> {
  return { "--colour": colourVariable(STATE_SERIES.get(state) ?? OTHER_SERIES) };
}

/** Neighbours with the same heading. */
export function groupByHeading<T extends Row>(rows: T[]): T[][] {
  const groups: T[][] = [];
  for (const row of rows) {
    const last = groups.at(-1);
    if (last?.[0].heading === row.heading) last.push(row);
    else groups.push([row]);
  }
  return groups;
}

function Place({ row }: { row: StateRow }) {
  const leaf = row.stack?.slice(row.stack.lastIndexOf(";") + 1) ?? "";
  const metric = row.state === "CPU" ? "wall" : "off-cpu";
  const to = toFlame({ metric, flame: "callers", function: shorten(leaf, 1000) });
  return (
    <Link to={to} title={shorten(row.stack?.replaceAll(";", "\n") ?? "", 2000)}>
      {shorten(row.label.trim())}
    </Link>
  );
}

interface Props {
  report: Report;
  /** Bars are as long as their groups' times, and not all alike. */
  isToScale?: boolean;
  /** What else to show with a group's stacks. */
  more?: (first: Row) => ComponentChildren;
}

export function StateBars({ report, isToScale, more }: Props) {
  const rows = records<StateRow>(report);
  const groups = groupByHeading(rows);
  const statesOf = (group: StateRow[]) => group.filter((row) => row.stack === null);
  const timeOf = (group: StateRow[]) => statesOf(group).reduce((sum, row) => sum + row.ns, 0);
  const longest = Math.max(...groups.map(timeOf));
  return (
    <div class="states">
      <ul aria-label="States">
        {[...new Set(rows.map((row) => row.state))].map((state) => (
          <li class="states-key" style={colourOf(state)}>
            {state}
          </li>
        ))}
      </ul>
      {groups.map((group, index) => (
        <details key={index} open={index === 0}>
          <summary>
            <span>{shorten(group[0].heading)}</span>
            <span
              class="states-bar"
              style={{ width: `${isToScale ? (100 * timeOf(group)) / longest : 100}%` }}
            >
              {statesOf(group).map(({ state, ns, percent }) => (
                <span
                  style={{ ...colourOf(state), width: `${percent}%` }}
                  title={`${state}: ${formatDuration(ns)} (${formatPercent(percent)})`}
                >
                  {percent >= 14 && `${state} ${percent.toFixed(0)}%`}
                </span>
              ))}
            </span>
          </summary>
          <table>
            {group.map((row) => (
              <tr class={row.stack === null ? "states-total" : "states-place"}>
                <td>{formatPercent(row.percent)}</td>
                <td>{formatDuration(row.ns)}</td>
                {row.stack === null ? (
                  <td class="states-key" style={colourOf(row.state)}>
                    {row.state}
                  </td>
                ) : (
                  <td>
                    <Place row={row} />
                  </td>
                )}
              </tr>
            ))}
          </table>
          {more && <p>{more(group[0])}</p>}
        </details>
      ))}
    </div>
  );
}
