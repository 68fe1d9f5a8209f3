// Draws a patch.

import { el } from "./text.js";

/** @param {string} text a unified diff */
export function renderPatch(text) {
  /** @type {{ kind: string, lines: string[] }[]} */
  const blocks = [];
  let inHunk = false; // where "--- x" is a removed line, and not a header
  for (const line of text.replace(/\n$/, "").split(/\r?\n/)) {
    inHunk ||= line.startsWith("@@");
    const kind = inHunk ? ({ "+": "added", "-": "removed", "@": "hunk" }[line[0]] ?? "same") : "hunk";
    if (blocks.at(-1)?.kind !== kind) blocks.push({ kind, lines: [] });
    blocks.at(-1)?.lines.push(line);
  }
  const shown = el("pre", "diff");
  for (const { kind, lines } of blocks) shown.append(el("span", kind, lines.join("\n") + "\n"));
  return shown;
}
