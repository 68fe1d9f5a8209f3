// One run's page: its timeline, what it waits for, its changes, and the box that talks to it.

import { download, Notice } from "./action.js";
import { explain, get, Refusal, runPath } from "./api.js";
import { Changes } from "./changes.js";
import { Composer } from "./composer.js";
import { Feed } from "./feed.js";
import { Question } from "./question.js";
import { Run } from "./run.js";
import { backLink, runBar } from "./runbar.js";
import { Scroller } from "./scroller.js";
import { el, fill, visible } from "./text.js";
import { Timeline } from "./timeline.js";
import { waitingFor } from "./waits.js";
import { isFolder } from "./workspaces.js";

/** @import { RunInfo } from "./api.js" */
/** @import { RunEvent } from "./run.js" */
/** @typedef {{ changed: () => void, deleted: () => void }} Watcher */

const driverCheckMs = 5000;
const agentCheckMs = 1500;

export class RunView {
  #run = new Run();
  #scroller = new Scroller();
  #bar = el("div", "bar-top", backLink());
  #problem = el("p", { className: "problem connection", role: "alert" });
  #reason = el("p", { className: "reason-banner", role: "alert" });
  #orphaned = el("p", { className: "connection orphaned", role: "alert", hidden: true }, "Nothing drives this run, since its process has ended. You can resume it.");
  element = el("div", "run", this.#bar, this.#problem, this.#orphaned, this.#scroller.element);
  /** @type {{ info: RunInfo, timeline: Timeline, question: Question, changes: Changes, composer: Composer } | undefined} */ #parts;
  #visit = new AbortController();
  #frame = 0;
  #status = "";
  /** @type {RunEvent | undefined} */ #outcome;
  #id;
  #watcher;
  #feed;

  /**
   * @param {string} id
   * @param {Watcher} watcher
   */
  constructor(id, watcher) {
    this.#id = id;
    this.#watcher = watcher;
    this.#feed = new Feed(id, this.#run, {
      heard: (events) => this.#heard(events),
      resting: async () => this.#parts?.question.refresh(this.#run),
      failed: (error) => fill(this.#problem, explain(error), !(error instanceof Refusal) && " Trying again…"),
    });
  }

  async enter() {
    const { signal } = (this.#visit = new AbortController());
    this.#scroller.restore();
    if (this.#run.ended) void this.#parts?.changes.load();
    try {
      if (!this.#parts) this.#mount(await get(runPath(this.#id), { signal }));
    } catch (error) {
      if (!signal.aborted) fill(this.#problem, explain(error), " ", el("button", { onclick: () => this.enter() }, "Try again"));
      return;
    }
    document.title = `${visible(this.#parts?.info.title || this.#id)} · rssrun`;
    this.#drawSoon();
    const ticker = setInterval(() => this.#run.status === "running" && this.#drawSoon(), 250);
    const checker = setInterval(() => this.#checkDriver(signal), driverCheckMs);
    const agentChecker = setInterval(() => this.#checkAgents(signal), agentCheckMs);
    signal.addEventListener("abort", () => [ticker, checker, agentChecker].forEach(clearInterval));
    await this.#feed.follow(signal);
  }

  leave() {
    this.#scroller.remember();
    this.#visit.abort();
  }

  /** @param {RunInfo} info */
  #mount(info) {
    const acted = () => {
      this.#feed.hurry();
      this.#scroller.follow();
    };
    const timeline = new Timeline(this.#run, (artifact) => downloadButton(info.id, artifact), info.parent);
    const question = new Question(info, acted, () => this.#scroller.attend(question.element));
    const changes = new Changes(info, () => this.#scroller.reveal(changes.element));
    const composer = new Composer(info, this.#run, acted);
    this.#parts = { info, timeline, question, changes, composer };
    fill(this.#bar, ...runBar(info, changes.link, this.#watcher.deleted));
    fill(this.#scroller.content, this.#reason, timeline.element, changes.element, question.element);
    this.element.append(composer.element);
    if (["queued", "running"].includes(info.status) || waitingFor(info.status, info)) this.#scroller.follow();
  }

  /**
   * No event says that a run's process has died, and `rssrun ui` leaves such a run until it is resumed.
   * @param {AbortSignal} signal
   */
  async #checkDriver(signal) {
    const info = this.#parts?.info;
    if (!info || !isFolder(info.workspace ?? "") || this.#run.ended || document.hidden) return;
    const now = await get(runPath(this.#id), { signal }).catch(() => info); // the feed reports a lost server
    info.crashed = now.crashed || (now.status === "queued" && info.status === "queued");
    info.status = now.status;
    this.#drawSoon();
  }

  /** @param {AbortSignal} signal */
  async #checkAgents(signal) {
    if (this.#run.openAgents.length === 0 || document.hidden) return;
    const { runs } = await get(`v1/runs?limit=500&parent=${encodeURIComponent(this.#id)}`, { signal }).catch(() => ({ runs: [] }));
    this.#run.noteAgents(runs);
    this.#parts?.timeline.drawAgents();
  }

  /** @param {RunEvent[]} events */
  #heard(events) {
    fill(this.#problem);
    this.#parts?.composer.heard(events);
    this.#drawSoon();
  }

  #drawSoon() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.#visit.signal.aborted) this.#draw();
    });
  }

  #draw() {
    if (!this.#parts) return;
    const run = this.#run;
    const { info, timeline, question, changes, composer } = this.#parts;
    const focused = this.element.querySelector(":focus");
    timeline.draw(Date.now());
    question.draw(run);
    composer.draw();
    this.#scroller.setLive(!run.ended);
    // An answered question takes its buttons with it.
    if (focused && !focused.checkVisibility()) this.#scroller.element.focus({ preventScroll: true });
    this.#orphaned.hidden = !info.crashed || run.ended;
    if (run.status === this.#status && run.outcome === this.#outcome) return;
    [this.#status, this.#outcome] = [run.status, run.outcome];
    const error = run.status !== "cancelled" && !waitingFor(run.status, run.outcome) && run.outcome?.error;
    fill(this.#reason, error && el("b", {}, run.status === "failed" ? "Failed: " : "Suspended: "), error && error.message);
    this.element.classList.toggle("ended", run.ended);
    void changes.update(run);
    this.#watcher.changed();
  }
}

/** @type {(id: string, artifact: string) => Node} */
function downloadButton(id, artifact) {
  const notice = new Notice();
  const save = () => download(runPath(id, "artifacts", artifact), `${artifact}.txt`);
  return el("div", {}, notice.button(`Download ${artifact}`, "download", "Downloading…", save), notice.element);
}
