import "./stages.css";
import { useMemo } from "preact/hooks";
import { isOffline, useApi, useReport } from "../../api";
import type { Profile, Row } from "../../model";
import { useParam, useRange } from "../../state";
import { toFlame } from "../../widgets/flame_link";
import { formatCount, formatDuration } from "../../widgets/format";
import { Link } from "../../widgets/link";
import { Await, IgnoresRange, Remarks } from "../../widgets/messages";
import { BareSelect } from "../../widgets/select";
import { SlicesInRange } from "../../widgets/slice_totals";
import { StateBars } from "../../widgets/states";
import type { Panel, PanelProps } from "../panel";
import { type Run, runsOf, type Stages } from "./model";
import { Series } from "./series";
import { StageTree } from "./tree";

function Slowest({ profile }: { profile: Profile }) {
  const range = useRange();
  const loaded = useReport("slow", { limit: 10, ...(!isOffline && range) });
  const links = (call: Row) => {
    const from = Number(BigInt(call.ts ?? 0) - BigInt(profile.start_ns));
    const during = { from, to: from + Number(call.dur) };
    return (
      <>
        <Link to={{ panel: "timeline", ...during }}>On the timeline</Link>
        {" · "}
        <Link to={toFlame({ metric: "wall", thread: call.tid, ...during })}>Its flame graph</Link>
      </>
    );
  };
  return (
    <section class="card" aria-label="Slowest calls">
      <h2>The slowest requests and calls</h2>
      <Await loaded={loaded}>
        {(report) => (
          <>
            <StateBars report={report} isToScale more={isOffline ? undefined : links} />
            <Remarks remarks={report.remarks} />
          </>
        )}
      </Await>
    </section>
  );
}

function costOf({ calls, cost_ns }: Run): string {
  return `Timing ${formatCount(calls)} calls cost about ${formatDuration(cost_ns ?? 0)}.`;
}

function Totals({ stages, profile }: { stages: Stages; profile: Profile }) {
  const runs = useMemo(() => runsOf(stages), [stages]);
  const [source, choose] = useParam("stages-source");
  const run = runs.find(({ source_id }) => String(source_id) === source) ?? runs.at(0);
  const cost = run?.cost_ns ? [{ kind: "footnote" as const, text: costOf(run) }] : [];
  return (
    <>
      {runs.length > 1 && (
        <BareSelect
          label="Source"
          value={String(run?.source_id)}
          options={runs.map(({ source_id, subject }) => [String(source_id), subject])}
          onChange={choose}
        />
      )}
      {run && <StageTree run={run} hasSamples={!isOffline && profile.has.includes("samples")} />}
      {run && <Series rows={run.rows} />}
      <Remarks remarks={[...stages.remarks, ...cost]} />
    </>
  );
}

function StagesPanel({ profile }: PanelProps) {
  const loaded = useApi<Stages>("stages");
  return (
    <div class="page stages">
      <SlicesInRange
        title="Stages in the selected range"
        kind="stage"
        caveat="The calls on the timeline: all of them only with --timeline"
      />
      <IgnoresRange what="Stage totals" />
      <Await loaded={loaded}>{(data) => <Totals stages={data} profile={profile} />}</Await>
      {loaded.data && profile.has.includes("waits") && <Slowest profile={profile} />}
    </div>
  );
}

export const stages: Panel = {
  id: "stages",
  title: "Stages",
  hasData: (profile) => profile.has.includes("stages"),
  component: StagesPanel,
};
