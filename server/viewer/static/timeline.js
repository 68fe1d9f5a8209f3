// Draws one run. Only the rows that changed are touched, and a row's detail is built when it is opened.

import { detail, field, gist, hasFailed, json } from "./detail.js";
import { renderMarkdown } from "./markdown.js";
import { date, duration, el, fill, firstLine, runLink, visible } from "./text.js";
import { waitingFor } from "./waits.js";

/** @import { Run, Step } from "./run.js" */
/** @import { ShowArtifact } from "./detail.js" */

const filters = {
  all: "All steps",
  model: "Model calls",
  tool: "Tool calls",
  agent: "Agents",
  edit: "Diffs",
  artifact: "Artifacts",
  failed: "Failures",
};

export class Timeline {
  /** @type {Map<Step, HTMLDetailsElement>} */ #rows = new Map();
  #heading = el("header");
  #status = el("span", { role: "status" });
  #totals = el("dl", "totals");
  #steps = el("div", { className: "steps", onkeydown: moveFocus });
  #live = el("div", "live");
  #shownLive = "";
  #outcome = el("section", "outcome");
  /** @type {object | undefined} */ #shownOutcome;
  #run;
  #showArtifact;
  #parent;

  /**
   * @param {Run} run
   * @param {ShowArtifact} showArtifact
   * @param {string} [parent] the id of the run that spawned it
   */
  constructor(run, showArtifact, parent) {
    this.#run = run;
    this.#showArtifact = showArtifact;
    this.#parent = parent;
    const filter = el(
      "select",
      { ariaLabel: "Steps to show", onchange: () => (this.#steps.dataset.only = filter.value) },
      ...Object.entries(filters).map(([value, label]) => el("option", { value }, label)),
    );
    const above = el("div", "above", el("h2", {}, "Timeline"), filter);
    this.element = el("article", {}, this.#heading, this.#totals, above, this.#steps, this.#live, this.#outcome);
  }

  /** @param {number} [now] the time of day, which lengthens the bars of a live run */
  draw(now) {
    const run = this.#run;
    const clock = run.clock + (now && run.status === "running" ? Math.max(now - run.heard, 0) : 0);
    this.#drawHeading();
    this.#drawTotals(clock);
    for (const step of run.changed) this.#drawRow(step);
    run.changed.clear();
    for (const step of run.open.values()) this.#drawBar(step, Math.min(step.end ?? clock, clock));
    // While the run goes on, the scale doubles, so that thousands of bars seldom move.
    const span = now && !run.outcome ? 2 ** Math.ceil(Math.log2(clock + 1000)) : Math.max(clock, 1);
    this.#steps.style.setProperty("--span", String(span));
    this.#drawLive();
    this.#drawOutcome();
  }

  /** Leaves their details alone, where the reader may have the focus or a selection. */
  drawAgents() {
    for (const step of this.#run.openAgents) {
      const row = this.#rows.get(step);
      if (row) this.#drawSummary(step, row);
    }
    this.draw(Date.now());
  }

  #drawHeading() {
    const { first, status, outcome } = this.#run;
    const waiting = waitingFor(status, outcome);
    const words = visible(waiting ? `waiting ${waiting}` : status);
    if (this.#status.textContent !== words) {
      this.#status.className = `status ${status}`;
      fill(this.#status, words);
    }
    if (!first || this.#heading.hasChildNodes()) return;
    const prompt = first.prompt?.trim() ?? "";
    const title = firstLine(prompt) || first.run_id;
    document.title = `${visible(title)} · rssrun`;
    fill(
      this.#heading,
      this.#parent && el("a", { href: runLink(this.#parent) }, "← Parent run"),
      el("h1", {}, title),
      el("p", "quiet", this.#status, ` ${first.run_id} · ${first.name} · ${date(first.time)}`),
      prompt.length > title.length && el("details", {}, el("summary", {}, "Whole prompt"), el("pre", {}, prompt)),
      field("Attachments", first.attachments?.map((part) => part.text).join("\n")),
      field("Warnings", first.warnings?.join("\n")),
    );
  }

  /** @param {number} clock */
  #drawTotals(clock) {
    const { turns, calls, input, output, cached, cost, estimated } = this.#run.totals;
    const about = estimated ? "≈ " : "";
    const figures = {
      Time: duration(clock),
      Turns: turns.toLocaleString(),
      "Tool calls": calls.toLocaleString(),
      "Tokens in": about + input.toLocaleString(),
      Cached: cached.toLocaleString(),
      "Tokens out": about + output.toLocaleString(),
      Cost: cost ? about + "$" + cost.toFixed(cost < 1 ? 4 : 2) : "–",
    };
    const tiles = Object.entries(figures).map(([label, n]) => el("div", {}, el("dt", {}, label), el("dd", {}, n)));
    fill(this.#totals, ...tiles);
  }

  /** @param {Step} step */
  #drawRow(step) {
    const row = this.#rows.get(step) ?? this.#addRow(step);
    this.#drawSummary(step, row);
    this.#drawDetail(step, row);
  }

  /** @type {(step: Step, row: HTMLDetailsElement) => void} */
  #drawSummary(step, row) {
    const { diff, result } = step.facts;
    row.className = `step ${step.kind}`;
    row.classList.toggle("failed", hasFailed(step));
    row.classList.toggle("open-ended", step.end === undefined);
    row.classList.toggle("edit", Boolean(diff));
    row.classList.toggle("artifact", Boolean(result?.artifacts?.length));
    fill(
      row.children[0],
      el("span", "title", firstLine(step.title)),
      el("span", "gist", gist(step)),
      el("span", "track", el("span", "bar")),
      el("span", "took"),
    );
    this.#drawBar(step, step.end ?? step.start);
  }

  /** @param {Step} step */
  #addRow(step) {
    const row = el("details", { ontoggle: () => this.#drawDetail(step, row) }, el("summary"));
    this.#rows.set(step, row);
    this.#steps.append(row);
    return row;
  }

  /** @type {(step: Step, end: number) => void} */
  #drawBar(step, end) {
    const summary = this.#rows.get(step)?.querySelector("summary");
    if (!summary?.lastElementChild) return;
    summary.style.setProperty("--start", String(step.start));
    summary.style.setProperty("--end", String(end));
    fill(summary.lastElementChild, step.kind !== "note" && duration(step.took ?? end - step.start));
  }

  /** @type {(step: Step, row: HTMLDetailsElement) => void} */
  #drawDetail(step, row) {
    row.querySelector(".detail")?.remove();
    if (row.open) row.append(detail(step, this.#showArtifact));
  }

  #drawLive() {
    const { retry, reasoning, text, output } = this.#run.live;
    const parts = Object.entries({ retry, reasoning, output, streamed: text });
    const shown = JSON.stringify(parts);
    if (shown === this.#shownLive) return; // which keeps a selection
    this.#shownLive = shown;
    fill(this.#live, ...parts.map(([name, words]) => words && el("pre", name, words)));
  }

  #drawOutcome() {
    const { status, outcome, live } = this.#run;
    if (outcome === this.#shownOutcome) return;
    this.#shownOutcome = outcome;
    fill(
      this.#outcome,
      field(outcome?.error ? "Last answer" : "Answer", outcome?.text && renderMarkdown(outcome.text)),
      field("Unfinished answer", outcome && live.cutOff && renderMarkdown(live.cutOff)),
      field("Value", json(outcome?.value)),
      !waitingFor(status, outcome) && field(outcome?.error?.code ?? "", outcome?.error?.message),
      field("Warnings", outcome?.warnings?.join("\n")),
      field("Input that the loop never took", outcome?.unread?.join("\n")),
      field("Signals that the loop never took", json(outcome?.unread_signals)),
    );
  }
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  if (!(event.target instanceof HTMLElement) || event.target.tagName !== "SUMMARY") return;
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  /** @type {Element | null} */
  let row = event.target.parentElement;
  do row = (event.key === "ArrowDown" ? row?.nextElementSibling : row?.previousElementSibling) ?? null;
  while (row && !row.checkVisibility());
  row?.querySelector("summary")?.focus();
  event.preventDefault();
}
