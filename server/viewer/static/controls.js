// What a person can do to a live run: approve, deny, steer, resume and stop.

import { explain, post, runPath } from "./api.js";
import { diff, field } from "./detail.js";
import { el, fill } from "./text.js";

/** @import { Run, RunEvent } from "./run.js" */
/** @import { RunInfo } from "./api.js" */

export class Controls {
  #question = el("section", { className: "question", ariaLabel: "Approval" });
  #notice = el("p", { className: "notice", role: "status" });
  #text = el("textarea", { rows: 1, placeholder: "Steer the run", ariaLabel: "Steer the run", required: true });
  #resume = this.#button("Resume", "resume", ["resume"]);
  /** @type {RunEvent | undefined} */ #asked;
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
    this.element = el("footer", { className: "controls", hidden: true }, this.#question, form, this.#notice);
  }

  /** @param {Run} run */
  draw(run) {
    const waiting = run.status === "suspended" && !this.#info.parent;
    const code = run.outcome?.error?.code;
    const question = waiting && code === "approval_needed" ? run.question : undefined;
    this.element.hidden = run.ended || !run.first;
    this.#resume.hidden = !waiting || Boolean(question) || code === "input_needed";
    if (question === this.#asked) return;
    this.#asked = question;
    if (!question) return fill(this.#question);
    const path = ["approvals", question.call_id ?? ""];
    fill(
      this.#question,
      el("h2", {}, `${question.agent ? `Agent ${question.agent}: ` : ""}${question.name} waits for approval`),
      el(
        "div",
        "asked",
        field("Call", question.summary),
        field("Input", question.input),
        question.diff ? field("Diff", diff(question.diff)) : field("Arguments", question.arguments),
      ),
      this.#button("Approve", "approve", path, { decision: "approve" }),
      this.#button("Approve for this run", "approve-all", path, { decision: "approve", for_run: true }),
      this.#button("Deny", "deny", path, { decision: "deny" }),
    );
  }

  /** @type {(label: string, className: string, path: string[], body?: object) => HTMLButtonElement} */
  #button(label, className, path, body) {
    // The second half of a double click must not answer the next question.
    const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && this.#act(path, body);
    return el("button", { type: "button", className, onclick }, label);
  }

  /** @type {(path: string[], body?: object) => Promise<boolean>} */
  async #act(path, body) {
    const action = path.join("/");
    if (this.#unanswered.has(action)) return false;
    this.#unanswered.add(action);
    try {
      await post(runPath(this.#info.id, ...path), body);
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
