// The owner's runs, newest first, and the filters on them.

import { explain, get } from "./api.js";
import { Pacer } from "./pacer.js";
import { setOptions } from "./select.js";
import { date, el, fill, runLink } from "./text.js";
import { loopApproval, waitingFor } from "./waits.js";
import { shortName, workspaceNames } from "./workspaces.js";

/** @import { RunInfo } from "./api.js" */

const pageSize = 50;
const refreshMs = 3000;
const typingMs = 200;

const statuses = {
  "": "Any status",
  running: "Running",
  suspended: "Waiting",
  queued: "Queued",
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
};

export class RunList {
  #search = el("input", { type: "search", id: "search", placeholder: "Search", ariaLabel: "Search the runs" });
  #status = el("select", { id: "status-filter", ariaLabel: "Status" });
  #workspace = el("select", { id: "workspace-filter", ariaLabel: "Workspace" });
  #list = el("ul");
  #note = el("p", { className: "quiet", role: "status" }, "Loading…");
  #more = el("button", { hidden: true }, "Older runs");
  #pages = 1;
  #shown = "";
  /** @type {Set<string | undefined>} those that the filter offers, or that are known to be gone */ #workspaces = new Set();
  #pacer;

  /** @param {AbortSignal} signal ends its requests */
  constructor(signal) {
    this.#pacer = new Pacer(signal);
    setOptions(this.#status, Object.entries(statuses));
    setOptions(this.#workspace, [["", "Any workspace"]]);
    const filter = () => {
      this.#pages = 1;
      this.refresh();
    };
    let typing = 0;
    this.#status.onchange = this.#workspace.onchange = filter;
    this.#search.oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(filter, typingMs);
    };
    this.#more.onclick = () => {
      this.#pages++;
      this.refresh();
    };
    const filters = el("search", "filters", this.#search, this.#status, this.#workspace);
    this.element = el("div", "runs", filters, el("div", "found", this.#list, this.#note, this.#more));
    void this.#watch(signal);
  }

  refresh() {
    this.#markCurrent();
    this.#pacer.hurry();
  }

  /** @param {AbortSignal} signal */
  async #watch(signal) {
    while (!signal.aborted) {
      const round = this.#pacer.begin();
      try {
        if (!document.hidden || !this.#shown) await this.#load(round);
      } catch (error) {
        if (!round.aborted) fill(this.#note, explain(error));
      }
      await this.#pacer.rest(refreshMs);
    }
  }

  /** @param {AbortSignal} signal */
  async #load(signal) {
    const filters = { q: this.#search.value.trim(), status: this.#status.value, workspace: this.#workspace.value };
    /** @type {RunInfo[]} */
    const runs = [];
    let after = "";
    for (let page = 0; page === 0 || (after && page < this.#pages); page++) {
      const query = Object.entries({ ...filters, after, limit: String(pageSize) }).filter(([, value]) => value);
      const answer = await get(`v1/runs?${new URLSearchParams(query)}`, { signal });
      runs.push(...answer.runs);
      after = answer.next ?? "";
    }
    this.#more.hidden = !after;
    const note = runs.length > 0 ? "" : Object.values(filters).some(Boolean) ? "No run matches." : "No runs yet.";
    if (note !== this.#note.textContent) fill(this.#note, note);
    this.#draw(runs);
    if (runs.some((run) => !this.#workspaces.has(run.workspace))) await this.#loadWorkspaces(runs, signal);
  }

  /** @type {(runs: RunInfo[], signal: AbortSignal) => Promise<void>} */
  async #loadWorkspaces(runs, signal) {
    const names = await workspaceNames(signal);
    this.#workspaces = new Set([...names, ...runs.map((run) => run.workspace)]);
    const short = names.map(shortName);
    const labelOf = (/** @type {number} */ i) => (short.indexOf(short[i]) === short.lastIndexOf(short[i]) ? short[i] : names[i]);
    setOptions(this.#workspace, [["", "Any workspace"], ...names.map((name, i) => /** @type {[string, string]} */ ([name, labelOf(i)]))]);
  }

  /** @param {RunInfo[]} runs */
  #draw(runs) {
    const shown = JSON.stringify(runs.map((run) => [run.id, stateOf(run), waitOf(run)]));
    if (shown === this.#shown) return;
    this.#shown = shown;
    const focused = this.#list.querySelector("a:focus")?.getAttribute("href");
    fill(this.#list, ...runs.map(runItem));
    for (const link of this.#list.querySelectorAll("a")) if (link.hash === focused) link.focus();
    this.#markCurrent();
  }

  #markCurrent() {
    for (const link of this.#list.querySelectorAll("a")) link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }
}

/** @param {RunInfo} run */
function stateOf(run) {
  return run.crashed ? "crashed" : waitingFor(run.status, run) ? "waiting" : run.status;
}

/** @param {RunInfo} run */
function waitOf(run) {
  const waiting = waitingFor(run.status, run);
  const asked = run.approval && `${run.approval.name === loopApproval ? "" : run.approval.name} ${run.approval.summary ?? ""}`.trim();
  if (waiting) return asked ? `${waiting}: ${asked}` : waiting;
  return run.status === "suspended" ? `· ${run.error?.message}` : undefined;
}

/** @param {RunInfo} run */
function runItem(run) {
  const { id, title, status, created, workspace = "" } = run;
  const state = el("span", "state", el("span", `status ${run.crashed ? "failed" : status}`, stateOf(run)), ` ${waitOf(run) ?? ""}`);
  const about = el("span", { className: "quiet", title: workspace }, [shortName(workspace), date(created)].filter(Boolean).join(" · "));
  return el("li", {}, el("a", { href: runLink(id) }, el("span", "name", title || id), state, about));
}
