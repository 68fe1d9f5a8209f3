// Draws a patch by file. Of a huge one, only the start is built until more is asked for.

import { parsePatch } from "./patch.js";
import { el } from "./text.js";

/** @import { PatchFile, PatchLine } from "./patch.js" */

const linesAtOnce = 2000;

/** @param {string} text a unified diff */
export function renderPatch(text) {
  const shown = el("div", "diff");
  let lines = 0;
  for (const file of parsePatch(text)) {
    shown.append(patchFile(file, lines < linesAtOnce));
    lines += file.lines.length;
  }
  return shown;
}

/** @type {(file: PatchFile, open: boolean) => HTMLElement} */
function patchFile({ path, facts, added, removed, lines }, open) {
  const body = el("div", "diff-lines");
  const build = () => body.hasChildNodes() || appendLines(body, lines, 0);
  if (open) build();
  const summary = el(
    "summary",
    {},
    el("b", {}, path || "Patch"),
    facts.length > 0 && el("span", "quiet", ` ${facts.join(", ")}`),
    added + removed > 0 && el("span", "diff-counts", el("span", "plus", ` +${added}`), el("span", "minus", ` −${removed}`)),
  );
  return el("details", { className: "diff-file", open, ontoggle: build }, summary, body);
}

/** @type {(body: HTMLElement, lines: PatchLine[], from: number) => void} */
function appendLines(body, lines, from) {
  const to = from + linesAtOnce;
  body.append(...lines.slice(from, to).map(patchLine));
  if (to >= lines.length) return;
  const more = el("button", { type: "button", className: "diff-more" }, `Show more (${(lines.length - to).toLocaleString()} lines left)`);
  more.onclick = () => {
    more.remove();
    appendLines(body, lines, to);
  };
  body.append(more);
}

/** @param {PatchLine} line */
function patchLine({ kind, text, before, after }) {
  const row = el("div", text.endsWith("\r") ? `${kind} crlf` : kind, text.replace(/\r$/, ""));
  // The style sheet draws the numbers, so that they are not copied with the text.
  row.dataset.numbers = [before, after].map((number) => String(number ?? "").padStart(5)).join(" ");
  row.dataset.number = String(after ?? before ?? "");
  return row;
}
