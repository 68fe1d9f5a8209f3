// The foot of a run's page. One box steers the run while it lasts and follows it up afterwards, so no text is lost between.

import { Notice } from "./action.js";
import { explain, get, patience, post, postOnce, runPath } from "./api.js";
import { Attachments, PromptBox } from "./prompt.js";
import { el, fill, runLink } from "./text.js";
import { waitingFor } from "./waits.js";

/** @import { RunInfo } from "./api.js" */
/** @import { Run, RunEvent } from "./run.js" */

export class Composer {
  #notice = new Notice();
  #send = el("button", "send primary", "Send");
  #resume = this.#notice.button("Resume", "resume", "Resuming…", () => this.#act("resume"));
  #stop = this.#notice.button("Stop", "stop", "Stopping…", () => this.#act("stop"));
  /** @type {string[]} the texts on their way, in order */ #outbox = [];
  /** How many texts from this page the loop has yet to take. */ #untaken = 0;
  #status = "";
  #info;
  #run;
  #acted;
  #box;
  #attachments;

  /**
   * @param {RunInfo} info
   * @param {Run} run
   * @param {() => void} acted
   */
  constructor(info, run, acted) {
    this.#info = info;
    this.#run = run;
    this.#acted = acted;
    this.#box = new PromptBox(info.id);
    this.#attachments = new Attachments(this.#box.element);
    const form = el("form", {}, this.#box.element, this.#attachments.button, this.#send, this.#resume, this.#stop);
    form.onsubmit = (event) => {
      event.preventDefault();
      if (!this.#box.text.trim()) return;
      void (run.ended ? this.#notice.during(this.#send, "Starting…", () => this.#followUp()) : this.#steer());
    };
    this.element = el("footer", { className: "controls", hidden: true }, this.#attachments.element, form, this.#notice.element);
  }

  /** @param {RunEvent[]} events */
  heard(events) {
    const taken = events.filter((event) => event.type === "input.received").length;
    this.#untaken = Math.max(this.#untaken - taken, 0);
    if (taken > 0 && this.#untaken === 0) this.#notice.expire();
  }

  draw() {
    const { status, outcome, ended, first } = this.#run;
    const { parent, crashed } = this.#info;
    const halted = (crashed && !ended) || (status === "suspended" && !waitingFor(status, outcome));
    this.element.hidden = !first || Boolean(ended && parent && !this.#box.text);
    this.#resume.hidden = !halted || Boolean(parent);
    if (status === this.#status) return;
    this.#status = status;
    if (ended || this.#untaken === 0) this.#notice.expire();
    this.#stop.hidden = ended;
    this.#send.hidden = Boolean(ended && parent);
    this.#attachments.button.hidden = !ended || Boolean(parent);
    this.#box.element.placeholder = this.#box.element.ariaLabel = ended ? "Send a follow-up" : "Steer the run";
    fill(this.#send, ended ? "Follow up" : "Send");
  }

  /** @param {"stop" | "resume"} action */
  async #act(action) {
    const answer = await post(runPath(this.#info.id, action));
    this.#info.crashed = false;
    this.#acted();
    const slow = action === "stop" && !this.#run.ended && ["queued", "running", "suspended"].includes(answer.status);
    return slow ? "The run has been asked to stop." : undefined;
  }

  /** The box is free for the next text at once. What cannot be sent comes back to it. */
  async #steer() {
    const sending = this.#outbox.push(this.#box.text) > 1;
    this.#untaken++;
    this.#box.text = "";
    this.#notice.say("Sending…");
    if (sending) return;
    try {
      for (; this.#outbox.length > 0; this.#outbox.shift()) await postOnce(runPath(this.#info.id, "input"), { text: this.#outbox[0] });
      this.#notice.say(this.#untaken > 0 && !this.#run.ended ? "Sent. It shows in the timeline when the loop takes it." : undefined);
      this.#acted();
    } catch (error) {
      const unsent = this.#outbox.splice(0);
      this.#untaken = Math.max(this.#untaken - unsent.length, 0);
      this.#box.text = [...unsent, this.#box.text].filter((text) => text.trim()).join("\n\n");
      this.#notice.warn(`Not sent. ${explain(error)}`);
    }
  }

  async #followUp() {
    const prompt = this.#box.text;
    const used = /** @type {{ settings?: { model: string } } | undefined} */ (this.#run.first)?.settings?.model;
    const model = (await get("v1/models")).models.includes(used) ? used : undefined;
    const task = { prompt, model, continue: this.#info.id, attachments: await this.#attachments.encode() };
    const { id } = await postOnce("v1/runs", task, { patience: patience.files });
    this.#box.drop(prompt);
    this.#attachments.clear();
    if (this.element.isConnected) location.hash = runLink(id);
  }
}
