// One candidate: its curve, the figures behind that, and its source.
import { useApi } from "../../api";
import type { Table } from "../../model";
import { toFlame } from "../../widgets/flame_link";
import { baseName, formatPercent, sentence, shorten } from "../../widgets/format";
import { Link } from "../../widgets/link";
import { Listing } from "../../widgets/listing";
import { Await } from "../../widgets/messages";
import { column } from "../../widgets/reshape";
import { ReportTable } from "../../widgets/table";
import { Curve, methodsOf, type Scale } from "./curve";
import { type Candidate, gainText, intervalText } from "./model";

const METHODS = new Map([
  ["dilation", "● Dilation: all other work was slowed down"],
  ["delay", "■ Delays: other threads paused while it ran"],
]);

function tableOf({ curve }: Candidate): Table {
  return {
    columns: [
      column("speedup", "plain"),
      column("gain", "ratio", "it gains"),
      column("interval", "plain", "95% interval"),
      column("experiments", "count"),
      column("method", "plain"),
    ],
    rows: curve
      .filter((gain) => gain.virtual_speedup > 0)
      .map((gain) => [
        gain.virtual_speedup,
        gain.program_speedup,
        intervalText(gain),
        gain.experiments,
        gain.method ?? null,
      ]),
  };
}

function Source({ candidate }: { candidate: Candidate }) {
  const loaded = useApi<{ first_line: number; lines: string[] }>("causal/source", {
    candidate: candidate.id,
  });
  if (loaded.error) return <span class="muted">{sentence(shorten(loaded.error.message))}</span>;
  return (
    <Await loaded={loaded}>
      {(source) => (
        <Listing
          titles={[]}
          subject={source}
          lines={source.lines.map((text, at) => ({
            file: candidate.file ?? "",
            line: source.first_line + at,
            text,
            figures: [],
            heat: Number(source.first_line + at === candidate.line),
          }))}
        />
      )}
    </Await>
  );
}

interface Props {
  candidate: Candidate;
  scale: Scale;
  hasSamples: boolean;
}

export function Details({ candidate, scale, hasSamples }: Props) {
  const { selection, selection_kind: kind, file, line, presence_percent: presence } = candidate;
  const inFlame = kind === "stage" ? { stage: selection } : { function: selection };
  return (
    <section class="card causal-details" aria-label="Candidate">
      <h2>{shorten(selection)}</h2>
      <p class="causal-traits">
        <span>{candidate.with_callees ? `${kind}, with its callees` : kind}</span>
        {file && <span title={shorten(file)}>{`${shorten(baseName(file))}:${line}`}</span>}
        {presence !== null && presence < 90 && (
          <span>runs in {formatPercent(presence)} of the time</span>
        )}
        {hasSamples && (kind === "function" || kind === "stage") && (
          <Link to={toFlame(inFlame)}>In the flame graph</Link>
        )}
      </p>
      <Curve candidate={candidate} scale={scale} size="large" />
      <p class="causal-traits">
        {methodsOf(candidate).map((method) => (
          <span class={`causal-method causal-${method}`}>{METHODS.get(method) ?? method}</span>
        ))}
        {candidate.curve.some((gain) => gain.virtual_speedup > 0 && gain.low === null) && (
          <span>○ Too few experiments for an interval</span>
        )}
      </p>
      <ReportTable
        table={tableOf(candidate)}
        label="Predictions"
        mostRows={6}
        render={{
          speedup: (_, text) => `${text}%`,
          gain: (row) => gainText(row.gain as number | null),
        }}
      />
      {file && (
        <div class="causal-source">
          <Source key={candidate.id} candidate={candidate} />
        </div>
      )}
    </section>
  );
}
