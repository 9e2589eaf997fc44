import { useRef } from "preact/hooks";
import { isOffline, pending } from "../api";
import { useKeys } from "../keys";
import type { Profile } from "../model";
import type { Panel } from "../panels/panel";
import { linkTo, setRange, useAllState, useRange } from "../state";
import { useStore } from "../store";
import { toggleTheme, useTheme } from "../theme";
import { formatCount, formatDuration } from "../widgets/format";
import { isPaused } from "./watch";

const SHELL_KEYS: [string, string][] = [
  ["1 … 9", "Go to a panel"],
  ["[ ]", "Go to the panel before, or the next"],
  ["↑ ↓ Enter", "Move in a table, and choose a row"],
  ["T", "Switch between light and dark"],
  ["?", "Show these keys"],
];

function Tabs({ panels, shown }: { panels: Panel[]; shown?: Panel }) {
  useAllState();
  return (
    <nav aria-label="Panels">
      {panels.map((panel) => (
        <a href={linkTo({ panel: panel.id })} aria-current={panel === shown ? "page" : undefined}>
          {panel.title}
        </a>
      ))}
    </nav>
  );
}

function RangeChip() {
  const range = useRange();
  if (!range) return null;
  return (
    <button class="range-chip" title="Show the whole run again" onClick={() => setRange(undefined)}>
      {formatDuration(range.to - range.from)} selected, from {formatDuration(range.from)}
      <span aria-hidden="true"> ×</span>
    </button>
  );
}

function LiveChip({ profile }: { profile: Profile }) {
  const paused = useStore(isPaused);
  if (!profile.is_live || isOffline) return null;
  return (
    <button
      class="live"
      aria-pressed={paused}
      title={paused ? "Follow the recording again" : "Hold the panels still"}
      onClick={() => isPaused.set(!paused)}
    >
      {paused ? "Paused at" : "Recording,"} {formatDuration(profile.duration_ns)}
    </button>
  );
}

function Losses({ profile }: { profile: Profile }) {
  const count = profile.lost_events;
  if (count === 0) return null;
  return (
    <span class="lost" title="A buffer was full, so figures may be off in every panel">
      {formatCount(count)} {count === 1 ? "event" : "events"} lost
    </span>
  );
}

function Help({ panel }: { panel?: Panel }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const open = () => dialog.current?.showModal();
  useKeys({ "?": open });
  return (
    <>
      <button class="quiet" aria-label="Keys" title="Keys (?)" onClick={open}>
        ?
      </button>
      <dialog ref={dialog} aria-label="Keys" onClick={() => dialog.current?.close()}>
        <h2>Keys</h2>
        <dl class="facts">
          {[...(panel?.keys ?? []), ...SHELL_KEYS].flatMap(([keys, meaning]) => [
            <dt>
              <kbd>{keys}</kbd>
            </dt>,
            <dd>{meaning}</dd>,
          ])}
        </dl>
      </dialog>
    </>
  );
}

function Progress() {
  const isBusy = useStore(pending, (count) => count > 0);
  return <div class="progress" aria-busy={isBusy} />;
}

interface Props {
  profile: Profile;
  panels: Panel[];
  shown?: Panel;
}

export function Header({ profile, panels, shown }: Props) {
  const otherTheme = useTheme() === "dark" ? "light" : "dark";
  useKeys({ t: toggleTheme, T: toggleTheme });
  return (
    <header class="shell-header">
      <span class="brand">tare</span>
      <h1 title={profile.name}>{profile.name}</h1>
      <Losses profile={profile} />
      <Tabs panels={panels} shown={shown} />
      <RangeChip />
      <LiveChip profile={profile} />
      <button
        class="quiet"
        aria-label={`Use the ${otherTheme} theme`}
        title={`Use the ${otherTheme} theme (T)`}
        onClick={toggleTheme}
      >
        ◐
      </button>
      <Help panel={shown} />
      <Progress />
    </header>
  );
}
