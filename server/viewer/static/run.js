// Folds a run's events into steps and totals. It knows nothing of the page.

import { Live } from "./live.js";
import { loopApproval, waitingFor } from "./waits.js";

/** @import { RunInfo } from "./api.js" */
/** @import { Wait } from "./waits.js" */
/**
 * @typedef {{ input_tokens: number, output_tokens: number, cached_tokens?: number, cost?: number,
 *   estimated?: boolean }} Usage
 * @typedef {{ code: string, message: string }} Failure
 * @typedef {{ kind: string, text?: string, name?: string }} Part
 * @typedef {{ content?: string, truncated?: boolean, artifacts?: string[], parts?: Part[],
 *   data?: { exit_code?: number, signal?: string } }} Result
 * @typedef {{ type: string, run_id: string, time: string } & Partial<{
 *   seq: number, name: string, prompt: string, attachments: Part[], from: string, warnings: string[], unread: string[],
 *   thread: string, model: string, wait_ms: number, reasoning: boolean, attempt: number, unfinished: string, ended_at: string,
 *   message: { parts: { kind: string, text?: string, name?: string }[] | null },
 *   agent: string, child: string, call_id: string, arguments: string, summary: string, diff: string,
 *   input: string, decision: string, result: Result, text: string, value: unknown,
 *   usage: Usage, error: Failure, wait: Wait, reason: string, unread_signals: object[] }>} RunEvent
 *
 * @typedef {object} Step
 * @property {"model" | "tool" | "agent" | "note"} kind
 * @property {string} title
 * @property {number} start on the run's clock
 * @property {number} [end]
 * @property {number} [servedFrom] the time of day at which the loop began an agent or a wait for it
 * @property {number} [took] if it is not the length of its bar
 * @property {Partial<RunEvent>} facts the fields of all its events
 * @property {string[]} notes
 */

/** @type {Record<string, string | undefined>} */
const noteTitles = {
  "run.resumed": "resumed",
  "run.suspended": "suspended",
  "input.received": "input",
  "signal.received": "signal",
  "wait.started": "waiting",
  "model.waiting": "held back",
  "thread.spliced": "thread edited",
  "hook.completed": "hook",
  "guest.log": "log",
  "guest.event": "event",
};

export class Run {
  status = "queued";
  /** @type {RunEvent | undefined} */ first;
  /** @type {RunEvent | undefined} its last event, while it is ended or suspended */ outcome;
  /** @type {RunEvent | undefined} the approval that it waits for */ question;
  totals = { turns: 0, calls: 0, input: 0, output: 0, cached: 0, cost: 0, estimated: false };
  live = new Live();
  /** @type {Set<string | undefined>} the calls that agents serve */ #delegated = new Set();
  #asking = false;
  seq = 0;
  /** Milliseconds of work. It stands still while nothing drives the run, or one wait would dwarf every bar. */
  clock = 0;
  /** When the last event happened. */
  heard = 0;
  /** @type {Map<string, Step>} */ open = new Map();
  /** @type {Set<Step>} for the view to empty */ changed = new Set();

  get ended() {
    return ["completed", "failed", "cancelled"].includes(this.status);
  }

  /** @param {RunEvent} event */
  apply(event) {
    if (event.seq && event.seq <= this.seq) return;
    this.live.apply(event);
    if (!event.seq) return;
    const time = Date.parse(event.time);
    if (this.status === "running" && event.type !== "run.resumed") this.clock += Math.max(time - this.heard, 0);
    this.seq = event.seq;
    this.heard = time;

    const [subject, verb] = event.type.split(".");
    if (subject === "run") this.#applyRun(verb, event);
    else if (subject !== "approval") this.status = "running";
    if (subject === "model" && verb !== "waiting") this.#applyModel(verb, event);
    if (subject === "tool") this.#applyTool(verb, event);
    if (subject === "approval") this.#applyApproval(verb, event);
    if (subject === "agent") this.#applyAgent(verb, event);
    if (event.type === "wait.started" && event.call_id) {
      this.#step(`tool ${event.call_id}`, "tool", "waiting", event).servedFrom ??= time;
      return;
    }
    const title = noteTitles[event.type];
    if (title && !this.#isApprovalPause(event)) this.#finish(this.#step("note", "note", title, event), "note");
  }

  /** The rows of the agents that the loop has yet to collect. */
  get openAgents() {
    return [...this.open.values()].filter((step) => step.kind === "agent");
  }

  /**
   * Shows which agents have ended, are halted or wait. No event says so until the loop collects them.
   * @param {RunInfo[]} children
   */
  noteAgents(children) {
    for (const step of this.openAgents) {
      const child = children.find(({ id }) => id === step.facts.child);
      if (!child) continue;
      const waiting = waitingFor(child.status, child);
      const atRest = !waiting && !["queued", "running"].includes(child.status);
      step.end = atRest ? step.start + Math.max(Date.parse(child.updated) - (step.servedFrom ?? 0), 0) : undefined;
      Object.assign(step.facts, { error: atRest ? child.error : undefined, summary: waiting ? `waiting ${waiting}` : undefined });
    }
  }

  /**
   * An approval is told in its call's row. Rows for the pause would follow that one, as if they came after its result.
   * @param {RunEvent} event
   */
  #isApprovalPause({ type, error }) {
    if (type === "run.suspended") return (this.#asking = error?.code === "approval_needed");
    if (type !== "run.resumed") return false;
    const asking = this.#asking;
    this.#asking = false;
    return asking;
  }

  /** @type {(verb: string, event: RunEvent) => void} */
  #applyRun(verb, event) {
    this.first ??= event;
    this.status = verb === "started" ? "queued" : verb === "resumed" ? "running" : verb;
    this.outcome = this.ended || verb === "suspended" ? event : undefined;
    if (!this.ended) return;
    this.question = undefined;
    for (const [key, step] of this.open) this.#finish(step, key);
  }

  /** @type {(verb: string, event: RunEvent) => void} */
  #applyModel(verb, event) {
    const key = `model ${event.thread}`;
    const step = this.#step(key, "model", event.model || "model", event);
    if (verb === "requested") return;
    if (verb === "retrying") {
      step.notes.push(`Retried after ${event.error?.code}: ${event.error?.message}`);
      step.facts.error = undefined;
      return;
    }
    if (verb === "completed") this.totals.turns++;
    step.title = event.model || step.title;
    this.#spend(event.usage);
    this.#finish(step, key);
  }

  /** @type {(verb: string, event: RunEvent) => void} */
  #applyTool(verb, event) {
    const last = verb === "completed" || verb === "failed";
    if (last && event.error?.code !== "not_executed") this.totals.calls++;
    if (event.name === "agent" && this.#delegated.has(event.call_id)) return; // the agent's row tells it
    const key = `tool ${event.call_id}`;
    const step = this.#step(key, "tool", event.name ?? "", event);
    step.title = event.name ?? step.title;
    if (verb === "started" && !step.servedFrom) step.start = this.clock;
    if (!this.question?.child && this.question?.call_id === event.call_id) this.question = undefined;
    if (!last) return;
    if (step.servedFrom) step.took = this.heard - step.servedFrom; // the clock misses a sleep that suspends the run
    this.#finish(step, key);
  }

  /** @type {(verb: string, event: RunEvent) => void} */
  #applyApproval(verb, event) {
    this.question = verb === "requested" ? event : undefined;
    const key = event.child ? `agent ${event.agent}` : `tool ${event.call_id}`;
    const own = event.name === loopApproval && !event.child; // it has no call, so it is a row by itself
    const step = own ? this.#step(key, "note", "approval", event) : this.open.get(key);
    if (!step) return;
    if (!event.child) Object.assign(step.facts, event);
    this.changed.add(step);
    if (verb !== "decided") return;
    const verdict = event.decision === "no" ? "Denied" : "Approved";
    step.notes.push(`${verdict}: ${own ? step.facts.summary : event.name}${event.reason ? ` (${event.reason})` : ""}`);
    if (!own) return;
    step.title = verdict.toLowerCase();
    this.#finish(step, key);
  }

  /** @type {(verb: string, event: RunEvent) => void} */
  #applyAgent(verb, event) {
    const key = `agent ${event.agent}`;
    const step = this.#step(key, "agent", key, event);
    step.servedFrom ??= this.heard;
    if (event.call_id) this.#delegated.add(event.call_id);
    if (verb !== "completed") return;
    Object.assign(step.facts, { error: event.error, summary: undefined }); // whatever noteAgents found
    this.#spend(event.usage);
    this.#finish(step, key);
    if (event.ended_at) step.end = Math.min(this.clock, step.start + Math.max(Date.parse(event.ended_at) - step.servedFrom, 0));
  }

  /** @type {(key: string, kind: Step["kind"], title: string, event: RunEvent) => Step} */
  #step(key, kind, title, event) {
    const step = this.open.get(key) ?? { kind, title, start: this.clock, facts: {}, notes: [] };
    Object.assign(step.facts, event);
    this.open.set(key, step);
    this.changed.add(step);
    return step;
  }

  /** @type {(step: Step, key: string) => void} */
  #finish(step, key) {
    step.end = this.clock;
    this.open.delete(key);
    this.changed.add(step);
  }

  /** @param {Usage | undefined} usage */
  #spend(usage) {
    if (!usage) return;
    this.totals.input += usage.input_tokens;
    this.totals.output += usage.output_tokens;
    this.totals.cached += usage.cached_tokens ?? 0;
    this.totals.cost += usage.cost ?? 0;
    this.totals.estimated ||= Boolean(usage.estimated);
  }
}
