// A candidate's gains against its speedups, with their intervals, as SVG.
import { useRef } from "preact/hooks";
import { formatCount } from "../../widgets/format";
import { useSize } from "../../widgets/size";
import { type Candidate, type Gain, gainText, intervalText, isFirm } from "./model";

export interface Scale {
  least: number;
  most: number;
  step: number;
}

/** In points: the scale makes no room for more of an interval. */
const WIDEST_REACH = 40;

const MARGINS = {
  small: { left: 36, right: 16, top: 8, bottom: 18 },
  large: { left: 58, right: 18, top: 10, bottom: 40 },
};

/** One scale for all, so that steeper means better. A wild guess does not flatten the others. */
export function scaleOf(candidates: Candidate[]): Scale {
  const firm = candidates.filter((candidate) => isFirm(candidate) || candidate.contention);
  let least = 0;
  let most = 10;
  for (const gain of (firm.length > 0 ? firm : candidates).flatMap(({ curve }) => curve)) {
    const value = gain.program_speedup ?? 0;
    const low = Math.max(gain.low ?? value, value - WIDEST_REACH);
    const high = Math.min(gain.high ?? value, value + WIDEST_REACH);
    least = Math.max(Math.min(least, low), -100);
    most = Math.min(Math.max(most, high), 100);
  }
  // Cut off at 0 and not at the top, the interval of mere noise would look like a gain.
  for (const { low } of candidates.flatMap(({ curve }) => curve)) {
    least = Math.min(least, Math.max(low ?? 0, -most));
  }
  const step = [5, 10, 25].find((size) => most - least <= 6 * size) ?? 50;
  return { least: Math.floor(least * 1.1), most: Math.ceil(most / step) * step, step };
}

export function methodsOf({ curve }: Candidate): string[] {
  const tried = curve.filter((gain) => gain.virtual_speedup > 0);
  return [...new Set(tried.map((gain) => gain.method ?? ""))];
}

interface SeriesProps {
  gains: Gain[];
  method: string;
  x: (speedup: number) => number;
  y: (gain: number) => number;
  radius: number;
}

/** The methods differ in shape as well as colour. A gain with no interval is hollow, and off the line. */
function Series({ gains, method, x, y, radius }: SeriesProps) {
  const at = (gain: Gain, value: number | null) => `${x(gain.virtual_speedup)},${y(value ?? 0)}`;
  const bounded = gains.filter(({ low, high }) => low !== null && high !== null);
  const origin = `${x(0)},${y(0)}`;
  const band = [
    ...bounded.map((gain) => at(gain, gain.high)),
    ...bounded.map((gain) => at(gain, gain.low)).reverse(),
  ];
  return (
    <g class={`causal-series causal-${method}`}>
      <polygon points={[origin, ...band].join(" ")} />
      <polyline
        points={[origin, ...bounded.map((gain) => at(gain, gain.program_speedup))].join(" ")}
      />
      {bounded.map((gain) => (
        <path d={`M${at(gain, gain.low)}L${at(gain, gain.high)}`} />
      ))}
      {gains.map((gain) => (
        <rect
          class={bounded.includes(gain) ? "" : "unsure"}
          x={x(gain.virtual_speedup) - radius}
          y={y(gain.program_speedup ?? 0) - radius}
          width={2 * radius}
          height={2 * radius}
          rx={method === "delay" ? 0 : radius}
        >
          <title>
            {`${gain.virtual_speedup}% faster: ${gainText(gain.program_speedup)}\n` +
              `${intervalText(gain)}\n${formatCount(gain.experiments)} experiments by ${method}`}
          </title>
        </rect>
      ))}
    </g>
  );
}

interface Props {
  candidate: Candidate;
  scale: Scale;
  size: keyof typeof MARGINS;
}

export function Curve({ candidate, scale, size }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(holder);
  const { left, right, top, bottom } = MARGINS[size];
  const isLarge = size === "large";
  const { least, most, step } = scale;
  const x = (speedup: number) => left + ((width - left - right) * speedup) / 100;
  const y = (gain: number) => {
    const inside = Math.min(Math.max(gain, least), most);
    return top + ((height - top - bottom) * (most - inside)) / (most - least);
  };
  const levels = Array.from({ length: (most - least) / step + 1 }, (_, at) => most - at * step);
  const measured = candidate.curve.filter(
    (gain) => gain.virtual_speedup > 0 && gain.program_speedup !== null,
  );
  return (
    <div ref={holder} class={`causal-curve ${size}`}>
      <svg width={width} height={height} role="img" aria-label="Gain against speedup">
        {levels.map((level) => (
          <>
            <line
              class={level === 0 ? "zero" : ""}
              x1={x(0)}
              x2={x(100)}
              y1={y(level)}
              y2={y(level)}
            />
            {(isLarge || level === 0 || level === most) && (
              <text x={left - 6} y={y(level) + 4} text-anchor="end">
                {level}%
              </text>
            )}
          </>
        ))}
        {(isLarge ? [0, 25, 50, 75, 100] : [0, 50, 100]).map((speedup) => (
          <text x={x(speedup)} y={height - bottom + 14} text-anchor="middle">
            {speedup}%
          </text>
        ))}
        {isLarge && (
          <>
            <text x={x(50)} y={height - 6} text-anchor="middle">
              Share of its own time taken off
            </text>
            <text
              transform={`translate(12 ${y((least + most) / 2)}) rotate(-90)`}
              text-anchor="middle"
            >
              Program's gain
            </text>
          </>
        )}
        {methodsOf(candidate).map((method) => (
          <Series
            gains={measured.filter((gain) => gain.method === method)}
            {...{ method, x, y }}
            radius={isLarge ? 4 : 2.5}
          />
        ))}
      </svg>
    </div>
  );
}
