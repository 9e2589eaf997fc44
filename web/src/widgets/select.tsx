import "./select.css";
import { useRef } from "preact/hooks";
import { shorten } from "./format";

interface Props {
  label: string;
  value: string;
  /** Each value with its title. */
  options: readonly (readonly [string, string])[];
  onChange: (value: string) => void;
}

/** One of many alternatives. A value from a link is shown even if it is not on offer. */
export function BareSelect({ label, value, options, onChange }: Props) {
  const isOffered = options.some(([option]) => option === value);
  // With the focus it takes all keys, so it keeps that only for those who choose by keys.
  const usesKeys = useRef(false);
  return (
    <select
      aria-label={label}
      value={value}
      onPointerDown={() => (usesKeys.current = false)}
      onKeyDown={({ key, currentTarget }) => {
        usesKeys.current = true;
        if (key === "Escape") currentTarget.blur();
      }}
      onChange={({ currentTarget }) => {
        if (!usesKeys.current) currentTarget.blur();
        onChange(currentTarget.value);
      }}
    >
      {(isOffered ? options : [...options, [value, value]]).map(([option, title]) => (
        <option value={option}>{shorten(title, 80)}</option>
      ))}
    </select>
  );
}

/** The same, after its label. */
export function Select(props: Props) {
  return (
    <label class="select">
      <span>{props.label}</span>
      <BareSelect {...props} />
    </label>
  );
}
