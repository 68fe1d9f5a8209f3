// Drop-down lists whose choices come from the server.

import { el, fill } from "./text.js";

/**
 * Gives select its options, and chooses wanted if that is among them.
 * @type {(select: HTMLSelectElement, options: [value: string, label: string][], wanted?: string) => void}
 */
export function setOptions(select, options, wanted = select.value) {
  const values = options.map(([value]) => value);
  if (JSON.stringify(values) !== JSON.stringify([...select.options].map((option) => option.value))) {
    fill(select, ...options.map(([value, label]) => el("option", { value }, label)));
  }
  if (values.includes(wanted)) select.value = wanted;
}
