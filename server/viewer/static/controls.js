// What a person can do to a live run: approve, deny, signal, steer, resume and stop.

import { explain, post, runPath } from "./api.js";
import { diff, field } from "./detail.js";
import { el, fill } from "./text.js";
import { loopApproval, waitingFor } from "./waits.js";

/** @import { Run, RunEvent } from "./run.js" */
/** @import { RunInfo } from "./api.js" */
/** @import { Wait } from "./waits.js" */

export class Controls {
  #question = el("section", { className: "question", ariaLabel: "Approval" });
  #signal = el("form", { className: "signal", ariaLabel: "Signal" });
  #notice = el("p", { className: "notice", role: "status" });
  #text = el("textarea", { rows: 1, placeholder: "Steer the run", ariaLabel: "Steer the run", required: true });
  #resume = this.#button("Resume", "resume", ["resume"]);
  /** @type {RunEvent | undefined} */ #asked;
  #awaited = "";
  /** @type {Set<string>} */ #unanswered = new Set();
  #info;
  #acted;

  /**
   * @param {RunInfo} info
   * @param {() => void} acted
   */
  constructor(info, acted) {
    this.#info = info;
    this.#acted = acted;
    const send = el("button", "send", "Send");
    const form = el("form", {}, this.#text, send, this.#resume, this.#button("Stop", "stop", ["stop"]));
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (!(await this.#act(["input"], { text: this.#text.value }))) return;
      form.reset();
      fill(this.#notice, "Sent. It shows in the timeline when the loop takes it.");
    };
    this.#text.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    };
    this.element = el("footer", { className: "controls", hidden: true }, this.#question, this.#signal, form, this.#notice);
  }

  /** @param {Run} run */
  draw(run) {
    const suspended = run.status === "suspended" && !this.#info.parent;
    this.element.hidden = run.ended || !run.first;
    this.#resume.hidden = !suspended || Boolean(waitingFor(run.status, run.outcome));
    this.#drawSignal(run.outcome?.wait);
    this.#drawQuestion(suspended && run.outcome?.error?.code === "approval_needed" ? run.question : undefined);
  }

  /** @param {RunEvent | undefined} question */
  #drawQuestion(question) {
    if (question === this.#asked) return;
    this.#asked = question;
    if (!question) return fill(this.#question);
    const path = ["approvals", question.call_id ?? ""];
    const own = question.name === loopApproval;
    const reason = el("input", { className: "reason", placeholder: "Why not? (optional)", ariaLabel: "Reason for a denial" });
    fill(
      this.#question,
      el("h2", {}, `${question.agent ? `Agent ${question.agent}: ` : ""}${own ? "The loop" : question.name} waits for approval`),
      el(
        "div",
        "asked",
        field(own ? "Question" : "Call", question.summary),
        field(own ? "Details" : "Input", question.input),
        question.diff ? field("Diff", diff(question.diff)) : field("Arguments", question.arguments),
      ),
      this.#button("Approve", "approve", path, () => ({ decision: "approve" })),
      this.#button("Approve for this run", "approve-all", path, () => ({ decision: "approve", for_run: true })),
      this.#button("Deny", "deny", path, () => ({ decision: "deny", reason: reason.value })),
      reason,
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
    this.#signal.onsubmit = (event) => {
      event.preventDefault();
      const text = value.value.trim() || "null";
      try {
        JSON.parse(text);
      } catch {
        return fill(this.#notice, el("span", "problem", "The value is not JSON. Put text in double quotes."));
      }
      return this.#act(["signals", name.value], `{"value":${text}}`, waiter); // as typed, since parsing rounds long numbers
    };
    fill(this.#signal, name, value, el("button", {}, "Send signal"));
  }

  /** @type {(label: string, className: string, path: string[], body?: () => object) => HTMLButtonElement} */
  #button(label, className, path, body) {
    // The second half of a double click must not answer the next question.
    const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && this.#act(path, body?.());
    return el("button", { type: "button", className, onclick }, label);
  }

  /** @type {(path: string[], body?: object | string, id?: string) => Promise<boolean>} */
  async #act(path, body, id = this.#info.id) {
    const action = path.join("/");
    if (this.#unanswered.has(action)) return false;
    this.#unanswered.add(action);
    try {
      await post(runPath(id, ...path), body);
      fill(this.#notice);
      this.#acted();
      return true;
    } catch (error) {
      fill(this.#notice, el("span", "problem", explain(error)));
      return false;
    } finally {
      this.#unanswered.delete(action);
    }
  }
}
