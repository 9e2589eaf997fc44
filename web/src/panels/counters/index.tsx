import "./counters.css";
import type { Cell, Report, Row } from "../../model";
import { useRangedReport } from "../../ranged";
import { shorten } from "../../widgets/format";
import { Await, Facts, IgnoresRange, Remarks } from "../../widgets/messages";
import { groupBy } from "../../widgets/reshape";
import { ReportTable } from "../../widgets/table";
import type { Panel } from "../panel";

const MOST_ROWS = 30;
const PLOT_LETTERS = 30;
const LEVELS = " ▁▂▃▄▅▆▇█";

/** The report's plot, which is made of block letters, as bars. */
function trend({ plot }: Row) {
  const heights = [...String(plot ?? "")].map((letter) => Math.max(0, LEVELS.indexOf(letter)));
  const bars = heights.map((height, x) => `M${x} 8v-${height}h1v${height}z`);
  return (
    <svg class="trend" viewBox={`0 0 ${PLOT_LETTERS} 8`} preserveAspectRatio="none">
      <path d={bars.join("")} />
    </svg>
  );
}

function groupBySubject(report: Report): Map<Cell, Cell[][]> {
  const column = report.columns.findIndex(({ name }) => name === "subject");
  return groupBy(report.rows, (cells) => cells[column]);
}

function Tables({ report }: { report: Report }) {
  return (
    <>
      <Facts remarks={report.remarks} />
      {[...groupBySubject(report)].map(([subject, rows]) => (
        <section class="card">
          <h2>{shorten(String(subject))}</h2>
          <ReportTable
            table={{ ...report, rows }}
            measured={report}
            label="Counters"
            hide={["subject"]}
            mostRows={MOST_ROWS}
            render={{ plot: trend }}
          />
        </section>
      ))}
      <Remarks remarks={report.remarks} />
    </>
  );
}

function Counters() {
  const loaded = useRangedReport("counters");
  return (
    <div class="page">
      {loaded.isOfWholeRun && <IgnoresRange what="These figures" />}
      <Await loaded={loaded}>{(report) => <Tables report={report} />}</Await>
    </div>
  );
}

export const counters: Panel = {
  id: "counters",
  title: "Counters",
  hasData: (profile) => profile.has.includes("counters"),
  component: Counters,
};
