// The owner's runs, newest first.

import { explain, request, sleep } from "./api.js";
import { date, el, fill, runLink } from "./text.js";
import { waitingFor } from "./waits.js";

/** @import { RunInfo } from "./api.js" */

const pageSize = 50;
const refreshMs = 3000;

export class RunList {
  #list = el("ul");
  #note = el("p", "quiet");
  #more = el("button", { hidden: true }, "Older runs");
  #pages = 1;
  #shown = "";
  element = el("div", "runs", this.#list, this.#note, this.#more);

  /** @param {AbortSignal} signal */
  async watch(signal) {
    this.#more.onclick = () => {
      this.#pages++;
      void this.#refresh(signal);
    };
    while (!signal.aborted) {
      if (!document.hidden || !this.#shown) await this.#refresh(signal);
      await sleep(refreshMs);
    }
  }

  markCurrent() {
    for (const link of this.#list.querySelectorAll("a")) link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }

  /** @param {AbortSignal} signal */
  async #refresh(signal) {
    /** @type {RunInfo[]} */
    const runs = [];
    let after = "";
    try {
      for (let page = 0; page === 0 || (after && page < this.#pages); page++) {
        const query = `limit=${pageSize}${after && `&after=${encodeURIComponent(after)}`}`;
        const answer = await (await request(`v1/runs?${query}`, { signal })).json();
        runs.push(...answer.runs);
        after = answer.next ?? "";
      }
    } catch (error) {
      return fill(this.#note, explain(error));
    }
    this.#more.hidden = !after;
    fill(this.#note, runs.length === 0 && "No runs yet.");
    this.#draw(runs);
  }

  /** @param {RunInfo[]} runs */
  #draw(runs) {
    const shown = runs.map((run) => run.id + run.status + waitingFor(run.status, run)).join() + ".";
    if (shown === this.#shown) return;
    this.#shown = shown;
    const focused = this.#list.querySelector("a:focus")?.getAttribute("href");
    fill(this.#list, ...runs.map(runItem));
    for (const link of this.#list.querySelectorAll("a")) if (link.hash === focused) link.focus();
    this.markCurrent();
  }
}

/** @param {RunInfo} run */
function runItem(run) {
  const { id, title, status, created } = run;
  const waiting = waitingFor(status, run);
  const about = el("span", "quiet", el("span", `status ${status}`, waiting ? "waiting" : status), ` ${waiting ?? date(created)}`);
  return el("li", {}, el("a", { href: runLink(id) }, el("span", "title", title || id), about));
}
