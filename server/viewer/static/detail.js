// What a step says, in one line and in full.

import { renderPatch } from "./diff.js";
import { renderMarkdown } from "./markdown.js";
import { duration, el, firstLine, runLink } from "./text.js";
import { describeWait } from "./waits.js";

/** @import { RunEvent, Step } from "./run.js" */
/** @typedef {(id: string) => Node} ShowArtifact */

/** @type {(facts: Partial<RunEvent>, kind: string) => string} */
function said(facts, kind) {
  const parts = facts.message?.parts?.filter((part) => part.kind === kind) ?? [];
  return parts.map((part) => part.text ?? part.name).join(kind === "tool_call" ? ", " : "\n");
}

/**
 * Says how a command ended, if badly. That is no error of its call.
 * @param {Partial<RunEvent>} facts
 */
function badEnding({ result }) {
  const { exit_code: code, signal } = result?.data ?? {};
  return code ? `exit code ${code}` : signal && `killed by ${signal}`;
}

/** @param {Step} step */
export function hasFailed({ kind, facts }) {
  return kind !== "note" && Boolean(facts.error || badEnding(facts));
}

/** @param {Step} step */
export function gist({ kind, facts }) {
  if (facts.error && !(kind === "note" && facts.wait)) return firstLine(`${facts.error.code}: ${facts.error.message}`);
  const calls = said(facts, "tool_call");
  const lines = {
    model: said(facts, "text") || (calls && `→ ${calls}`),
    tool: [badEnding(facts), facts.summary || facts.arguments || (facts.wait && describeWait(facts.wait))].filter(Boolean).join(": "),
    agent: [facts.summary, facts.prompt].filter(Boolean).join(": "),
    note: (facts.wait && describeWait(facts.wait)) || facts.text || facts.summary || facts.name || facts.thread,
  };
  return firstLine(lines[kind] ?? "");
}

/** @type {(label: string, content: string | Node | undefined) => HTMLElement | undefined} */
export function field(label, content) {
  if (!content) return undefined;
  return el("div", "field", el("h3", {}, label), typeof content === "string" ? el("pre", {}, content) : content);
}

/** @param {unknown} value */
export function json(value) {
  return value === undefined || value === null ? undefined : JSON.stringify(value, null, 2);
}

/** @type {(step: Step, showArtifact: ShowArtifact) => HTMLElement} */
export function detail({ kind, facts, notes }, showArtifact) {
  const { usage, result, error } = facts;
  const text = said(facts, "text") || facts.text;
  const about = [
    new Date(facts.time ?? 0).toLocaleString(),
    `event ${facts.seq}`,
    facts.thread && `thread ${facts.thread}`,
    usage && `${usage.input_tokens.toLocaleString()} tokens in, ${usage.output_tokens.toLocaleString()} out`,
    kind === "note" && facts.wait_ms && `for ${duration(facts.wait_ms)}`,
    result?.truncated && "output cut short",
  ];
  return el(
    "div",
    "detail",
    el("p", "quiet", about.filter(Boolean).join(" · ")),
    facts.child && el("p", {}, el("a", { href: runLink(facts.child) }, "Open this agent's run")),
    facts.from && el("p", {}, `Forked from run ${facts.from}`),
    field("Notes", [...notes, ...(facts.warnings ?? [])].join("\n")),
    field("Prompt", facts.prompt),
    field("Reasoning", said(facts, "reasoning")),
    field("Text", text && (kind === "note" ? text : renderMarkdown(text))),
    field("Value", json(facts.value)),
    field("Arguments", facts.arguments),
    field("Diff", facts.diff && renderPatch(facts.diff)),
    field("Result", result && [result.content, ...(result.parts ?? []).map((part) => part.text)].join("\n")),
    !result && field("Error", error?.message),
    ...(result?.artifacts ?? []).map((link) => field("Artifact", showArtifact(link.replace("artifact://", "")))),
  );
}
