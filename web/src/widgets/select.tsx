import "./select.css";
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
  return (
    <select aria-label={label} value={value} onChange={(e) => onChange(e.currentTarget.value)}>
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
