import { useRef } from "preact/hooks";
import { isOffline, useApi } from "../../api";
import { useKeys } from "../../keys";
import type { Profile } from "../../model";
import { setState } from "../../state";
import { Choice } from "../../widgets/choice";
import { shorten, withId } from "../../widgets/format";
import { BareSelect } from "../../widgets/select";
import { type Settings, showView, UNZOOMED, VIEWS } from "./settings";

type FilterKind = "process" | "thread" | "stage";
type Option = [value: string, title: string];

interface Candidate {
  kind: FilterKind;
  id: number | null;
  name: string | null;
}

const METRIC_TITLES = new Map([
  ["cpu", "CPU"],
  ["off-cpu", "Waits (off CPU)"],
  ["wall", "Wall time"],
  ["peak", "Heap at its peak"],
  ["alloc", "Allocated"],
  ["alloc-count", "Allocations"],
  ["leaked", "Never freed"],
  ["short-lived", "Short-lived"],
  ["growth", "Heap growth"],
  ["shrinkage", "Heap shrinkage"],
  ["retained", "Retained"],
  ["retained-count", "Retained objects"],
  ["lost", "Unreachable"],
  ["device", "Device time"],
]);

const NORMALIZATIONS: Option[] = [
  ["", "Usual scaling"],
  ["none", "As measured"],
  ["time", "Scaled by length"],
  ["total", "Scaled by total"],
];

/** Namesakes can be chosen together. Ids differ between runs, so a comparison goes by names. */
function optionsOf(candidates: Candidate[], byNameAlone: boolean): Option[] {
  const counts = new Map<string, number>();
  for (const { name } of candidates) if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  const groups = [...counts]
    .filter(([, count]) => byNameAlone || count > 1)
    .map(([name, count]): Option => [name, count > 1 ? `${name} (all ${count})` : name]);
  if (byNameAlone) return groups;
  const each = candidates.map(({ id, name, kind }): Option => [`${id}`, withId(name, id, kind)]);
  return [...groups, ...each];
}

function Filters({ settings }: { settings: Settings }) {
  const { data } = useApi<{ choices: Candidate[] }>(isOffline ? null : "flame/choices");
  const filter = (kind: FilterKind, label: string, all: string) => {
    const candidates = data?.choices.filter((candidate) => candidate.kind === kind) ?? [];
    const value = settings.filters[kind] ?? "";
    if (!value && candidates.length < (kind === "stage" ? 1 : 2)) return null;
    const options = optionsOf(candidates, kind === "stage" || settings.compares);
    const choose = (chosen: string) => setState({ [kind]: chosen });
    return (
      <BareSelect label={label} value={value} options={[["", all], ...options]} onChange={choose} />
    );
  };
  return (
    <>
      {filter("process", "Process", "All processes")}
      {filter("thread", "Thread", "All threads")}
      {filter("stage", "Stage", "All stages")}
    </>
  );
}

function Search({ text, found }: { text: string; found?: string }) {
  const field = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => field.current?.select() });
  const onKeyDown = ({ key }: KeyboardEvent) => {
    if (key === "Escape") setState({ find: null }, { replace: true });
    if (key === "Escape" || key === "Enter") {
      document.querySelector<HTMLElement>(".flame-scroller")?.focus();
    }
  };
  return (
    <div class="flame-search">
      <output>{found}</output>
      <input
        ref={field}
        type="search"
        aria-label="Search functions"
        placeholder="Search functions  /"
        spellcheck={false}
        value={text}
        onInput={(event) => setState({ find: event.currentTarget.value }, { replace: true })}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}

interface Props {
  profile: Profile;
  settings: Settings;
  /** What the search found, in words. */
  found?: string;
}

export function Toolbar({ profile, settings, found }: Props) {
  const metrics = profile.metrics.map(({ name }): Option => [
    name,
    METRIC_TITLES.get(name) ?? name,
  ]);
  return (
    <div class="toolbar flame-toolbar">
      <BareSelect
        label="Metric"
        value={settings.metric}
        options={metrics}
        onChange={(metric) => setState({ metric, ...UNZOOMED })}
      />
      <Choice label="View" value={settings.view} options={VIEWS} onChange={showView} />
      <Filters settings={settings} />
      {!isOffline && (
        <label title="Shows a function that calls itself as one box">
          <input
            type="checkbox"
            checked={settings.folds}
            onChange={() => setState({ fold: !settings.folds, ...UNZOOMED })}
          />
          Fold recursion
        </label>
      )}
      {profile.has.includes("base") && (
        <label>
          <input
            type="checkbox"
            checked={settings.compares}
            onChange={() => setState({ compare: settings.compares ? "0" : null })}
          />
          Compare with {shorten(profile.base_name ?? "", 30)}
        </label>
      )}
      {settings.compares && !isOffline && (
        <BareSelect
          label="Scaling"
          value={settings.normalize}
          options={NORMALIZATIONS}
          onChange={(normalize) => setState({ normalize })}
        />
      )}
      <Search text={settings.search} found={found} />
    </div>
  );
}
