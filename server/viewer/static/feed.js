// Brings a run's events to the page until the run ends: by a stream where the tab may hold one, or else by polling.

import { Refusal, request, runPath } from "./api.js";
import { Pacer } from "./pacer.js";
import { StreamClaim } from "./streams.js";

/** @import { Run, RunEvent } from "./run.js" */
/**
 * @typedef {object} Listener
 * @property {(events: RunEvent[]) => void} heard is called once the run has them, and with none when the server answers
 * @property {() => Promise<void>} resting is called between requests
 * @property {(error: unknown) => void} failed
 */

const pollMs = 1000;
const hiddenPollMs = 10_000;
/** The server sends something every 15 seconds. */
const silenceMs = 40_000;

export class Feed {
  #id;
  #run;
  #listener;
  /** @type {Pacer | undefined} */ #pacer;

  /**
   * @param {string} id
   * @param {Run} run
   * @param {Listener} listener
   */
  constructor(id, run, listener) {
    this.#id = id;
    this.#run = run;
    this.#listener = listener;
  }

  /** @param {AbortSignal} signal */
  async follow(signal) {
    const done = new AbortController();
    const life = AbortSignal.any([signal, done.signal]);
    const pacer = (this.#pacer = new Pacer(life));
    const claim = new StreamClaim(life, () => pacer.hurry());
    while (!life.aborted && !this.#run.ended) {
      const round = pacer.begin();
      try {
        await this.#read(claim.held, round);
        await this.#listener.resting();
      } catch (error) {
        if (!round.aborted) this.#listener.failed(error);
        if (error instanceof Refusal) break;
      }
      // A suspended run has no open stream, and someone else may answer it.
      await pacer.rest(this.#run.ended ? 0 : document.hidden ? hiddenPollMs : pollMs);
    }
    done.abort();
  }

  /** Asks now, since something was done to the run. An open stream needs no help, and would lose live text. */
  hurry() {
    if (this.#run.status !== "running") this.#pacer?.hurry();
  }

  /** @type {(follow: boolean, round: AbortSignal) => Promise<void>} */
  async #read(follow, round) {
    const silence = new AbortController();
    const watch = () => setTimeout(() => silence.abort(new DOMException("", "TimeoutError")), silenceMs);
    let timer = watch();
    try {
      const options = { signal: AbortSignal.any([round, silence.signal]), patience: 0, headers: { "Last-Event-ID": String(this.#run.seq) } };
      const response = await request(`${runPath(this.#id, "events")}?follow=${follow}&output=true`, options);
      this.#listener.heard([]);
      for await (const events of batches(response)) {
        clearTimeout(timer);
        timer = watch();
        for (const event of events) this.#run.apply(event);
        this.#listener.heard(events);
      }
    } finally {
      clearTimeout(timer);
    }
  }
}

/** @type {(response: Response) => AsyncGenerator<RunEvent[]>} */
async function* batches(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    yield lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice("data:".length)));
  }
}
