import { useLayoutEffect } from "preact/hooks";

/** Whether a key is meant for a field or for the browser, and is no shortcut of the page. */
export function isTyping(event: KeyboardEvent): boolean {
  const fields = "input:not([type=checkbox], [type=radio]), textarea, select";
  const isInField = event.target instanceof Element && event.target.matches(fields);
  // Many keyboards need AltGr for brackets, and Windows reports it as Ctrl and Alt.
  const isChord = (event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph");
  return isInField || isChord || event.metaKey;
}

/** Shortcuts by `event.key`, wherever the focus is, while the component is shown. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const action = actions[event.key];
      if (!action || event.defaultPrevented || isTyping(event)) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
