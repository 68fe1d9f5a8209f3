// What a run is in the middle of: an answer, its reasoning, a retry, a command's output. It knows nothing of the page.

/** @import { RunEvent } from "./run.js" */

/** @type {(text: string, lines: number) => string} */
function tail(text, lines) {
  return text.slice(-4000).split("\n").slice(-lines).join("\n");
}

export class Live {
  text = "";
  reasoning = "";
  retry = "";
  /** The answer as far as it had come when the run stopped. */
  cutOff = "";
  /** @type {string | undefined} the thread whose text is shown, since a batch has many */ #speaker;
  /** @type {Map<string | undefined, { lines: string, unfinished: string }>} */ #commands = new Map();

  get output() {
    return [...this.#commands.values()].map(({ lines, unfinished }) => (lines + unfinished).trimEnd()).join("\n");
  }

  /** @param {RunEvent} event */
  apply(event) {
    const [subject, verb] = event.type.split(".");
    if (subject === "model") this.#applyModel(verb, event);
    else if (subject === "tool") this.#applyTool(verb, event);
    else if (subject === "run") {
      this.text = this.reasoning = this.retry = "";
      this.#speaker = undefined;
      this.#commands.clear();
    }
  }

  /** @type {(verb: string, event: RunEvent) => void} */
  #applyModel(verb, { thread, text = "", reasoning, error, model, attempt, wait_ms: wait }) {
    if (verb === "requested") this.#speaker ??= thread;
    if (thread !== this.#speaker || verb === "waiting") return;
    this.retry = "";
    if (verb === "delta") {
      if (reasoning) this.reasoning = tail(this.reasoning + text, 12);
      else this.text = tail(this.text + text, Infinity);
      return;
    }
    this.text = this.reasoning = "";
    this.cutOff = verb === "failed" ? text : "";
    if (verb === "completed" || verb === "failed") this.#speaker = undefined;
    if (verb !== "retrying") return;
    const pause = wait ? `, after a wait of ${Math.ceil(wait / 1000)} s` : "";
    this.retry = `Attempt ${attempt} with ${model}${pause}. The last one failed with ${error?.code}: ${error?.message}`;
  }

  /** @type {(verb: string, event: RunEvent) => void} */
  #applyTool(verb, { call_id: call, text = "", unfinished = "" }) {
    if (verb === "delta") this.#commands.set(call, { lines: tail((this.#commands.get(call)?.lines ?? "") + text, 16), unfinished });
    else this.#commands.delete(call);
  }
}
