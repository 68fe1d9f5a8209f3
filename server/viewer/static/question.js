// What a suspended run asks of a person: an approval, or a signal.

import { Notice } from "./action.js";
import { get, post, postOnce, runPath } from "./api.js";
import { field } from "./detail.js";
import { renderPatch } from "./diff.js";
import { el, fill, runLink } from "./text.js";
import { loopApproval } from "./waits.js";
import { isFolder } from "./workspaces.js";

/** @import { RunInfo } from "./api.js" */
/** @import { Run, RunEvent } from "./run.js" */
/** @import { Wait } from "./waits.js" */

export class Question {
  #approval = el("section", { className: "question", ariaLabel: "Approval" });
  #signal = el("form", { className: "signal", ariaLabel: "Signal" });
  #notice = new Notice();
  #elsewhere = el("p", { className: "quiet elsewhere", role: "status" });
  element = el("div", {}, this.#elsewhere, this.#approval, this.#signal);
  /** @type {RunInfo | undefined} the top run, which takes the answers to its agents' approvals too */ #top;
  /** @type {Set<string | undefined>} the runs from this one up to the top */ #lineage = new Set();
  #asked = "";
  #awaited = "";
  #info;
  #acted;
  #appeared;

  /**
   * @param {RunInfo} info
   * @param {() => void} acted
   * @param {() => void} appeared is called when there is a new approval to read
   */
  constructor(info, acted, appeared) {
    this.#info = info;
    this.#top = info.parent ? undefined : info;
    this.#acted = acted;
    this.#appeared = appeared;
  }

  /** @param {Run} run */
  async refresh(run) {
    if (!this.#info.parent || !approvalOf(run)) return;
    let top = this.#info;
    for (; top.parent; top = await get(runPath(top.parent))) this.#lineage.add(top.id);
    this.#top = top;
    this.draw(run);
  }

  /** @param {Run} run */
  draw(run) {
    this.#drawSignal(run.outcome?.wait);
    const elsewhere = this.#whyNotHere(run);
    if (elsewhere !== this.#elsewhere.textContent) fill(this.#elsewhere, elsewhere);
    const own = approvalOf(run);
    const top = this.#top;
    const atTop = this.#info.parent ? top?.approval : own;
    const isTurn = atTop === own || (this.#lineage.has(atTop?.child) && atTop?.arguments === own?.arguments);
    const asked = own && top ? `${own.seq} ${isTurn && atTop?.seq}` : "";
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.#notice.say();
    if (!own || !top) return fill(this.#approval);
    const pointer = el("p", {}, "This agent's turn to ask has not come. ", el("a", { href: runLink(top.id) }, "Open the top run"));
    fill(this.#approval, ...describe(own), isTurn && atTop ? this.#answers(top.id, atTop) : pointer);
    this.#appeared();
  }

  /** @param {Run} run */
  #whyNotHere({ status, outcome, question, heard }) {
    if (outcome?.error?.code === "approval_needed" && !question) return "The approval has been answered, and the run is about to go on.";
    // A run that the page drives is suspended as soon as it asks.
    const inTerminal = status === "running" && question && isFolder(this.#info.workspace ?? "") && !this.#info.crashed && Date.now() - heard > 2000;
    return inTerminal ? "It asks for an approval in the terminal or editor that started it." : "";
  }

  /** @type {(id: string, question: RunEvent) => HTMLElement} */
  #answers(id, question) {
    const reason = el("input", { className: "reason", placeholder: "Why not? (optional)", ariaLabel: "Reason for a denial" });
    const answer = (/** @type {object} */ body) => post(runPath(id, "approvals", question.call_id ?? ""), body).then(this.#acted);
    const notice = this.#notice;
    const deny = notice.button("Deny", "deny", "Denying…", () => answer({ decision: "deny", reason: reason.value }));
    reason.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && deny.click());
    const scope = question.name !== loopApproval && `Approve ${scopeOf(question)} for this run`;
    return el(
      "div",
      "answers",
      notice.button("Approve", "approve primary", "Approving…", () => answer({ decision: "approve" })),
      scope && notice.button(scope, "approve-all", "Approving…", () => answer({ decision: "approve", for_run: true })),
      el("span", "refusal", reason, deny),
      notice.element,
    );
  }

  /** @param {Wait} [wait] */
  #drawSignal({ signals = [], run_id: waiter = this.#info.id } = {}) {
    const awaited = JSON.stringify([waiter, signals]);
    if (awaited === this.#awaited) return; // or what is being typed would be lost
    this.#awaited = awaited;
    if (signals.length === 0) return fill(this.#signal);
    const name = el("select", { ariaLabel: "Signal to send" }, ...signals.map((value) => el("option", { value }, value)));
    const value = el("input", { placeholder: "Its value, as JSON (optional)", ariaLabel: "The signal's value" });
    const [send, notice] = [el("button", "primary", "Send signal"), new Notice()];
    this.#signal.onsubmit = (event) => {
      event.preventDefault();
      const text = value.value.trim() || "null";
      if (parse(text) === undefined) return notice.warn("The value is not JSON. Put text in double quotes.");
      // It goes as typed, since parsing rounds long numbers.
      return notice.during(send, "Sending…", () => postOnce(runPath(waiter, "signals", name.value), `{"value":${text}}`).then(this.#acted));
    };
    fill(this.#signal, name, value, send, notice.element);
  }
}

/** @param {Run} run */
function approvalOf(run) {
  return run.status === "suspended" && run.outcome?.error?.code === "approval_needed" ? run.question : undefined;
}

/** @param {RunEvent} question */
function describe(question) {
  const own = question.name === loopApproval;
  const given = parse(question.arguments ?? "");
  /** @type {[string, unknown][]} */
  const whole = given instanceof Object ? Object.entries(given) : [["Arguments", question.arguments]];
  const fields = whole.map(([name, value]) => field(name, typeof value === "string" ? value : JSON.stringify(value, null, 2)));
  // The host cuts a long diff, and long lines in it, but never the arguments.
  const open = !question.diff ? !question.summary : question.diff.includes("[The diff is cut here");
  return [
    el("h2", {}, `${question.agent ? `Agent ${question.agent}: ` : ""}${own ? "The loop" : question.name} waits for approval`),
    field(own ? "Question" : "Call", question.summary),
    field(own ? "Details" : "Input", question.input),
    question.diff && renderPatch(question.diff),
    question.arguments && el("details", { className: "arguments", open }, el("summary", {}, "The whole call"), ...fields),
  ];
}

/**
 * Names the later calls that an approval for the run covers, as the host's toolcall.scopeOf decides them.
 * @param {RunEvent} question
 */
function scopeOf({ name, arguments: text = "" }) {
  if (name === "write_file" || name === "patch") return "all edits to this file";
  if (name === "terminal" || name === "process") return "this exact command";
  if (name === "http.fetch") return "this method and address";
  return parse(text)?.path && ["read_file", "search_files"].includes(name ?? "") ? `${name} on this path` : `any use of ${name}`;
}

/** @type {(text: string) => any} undefined unless text is JSON */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
