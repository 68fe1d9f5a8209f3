// What a run did to the files: its whole diff, and the buttons that undo or apply it.

import { download, Notice } from "./action.js";
import { explain, get, patience, post, Refusal, request, runPath } from "./api.js";
import { renderPatch } from "./diff.js";
import { el, fill } from "./text.js";

/** @import { RunInfo } from "./api.js" */
/** @import { Run } from "./run.js" */
/** @typedef {{ files: { path: string, added: number, removed: number }[], undone: boolean, applied: boolean,
 *   git?: boolean, left_out?: string[] }} Stat */

const slowly = { patience: patience.files };
/** A diff of more lines is fetched only on request. */
const eagerLines = 5000;
const listedFiles = 20;

const moves = {
  apply: { label: "Apply to the workspace", doing: "Applying…", done: "Applied." },
  undo: { label: "Undo", doing: "Undoing…", done: "Undone." },
  redo: { label: "Redo", doing: "Redoing…", done: "Redone." },
};

export class Changes {
  #notice = new Notice();
  #state = el("span", "quiet");
  #buttons = el("span", "buttons");
  #remarks = el("p", "quiet");
  #patch = el("div");
  #head = el("div", "head", el("h2", {}, "Changes"), this.#state, this.#buttons, this.#notice.element);
  element = el("section", { className: "changes", ariaLabel: "Changes", hidden: true, tabIndex: -1 }, this.#head, this.#remarks, this.#patch);
  /** Leads here from the top of the page. */
  link = el("button", { className: "plain to-changes", hidden: true });
  #loads = 0;
  #ended = false;
  #shown = "";
  #info;

  /**
   * @param {RunInfo} info
   * @param {() => void} reveal
   */
  constructor(info, reveal) {
    this.#info = info;
    this.link.onclick = () => {
      reveal();
      this.element.focus({ preventScroll: true });
    };
  }

  /** @param {Run} run whose status has changed */
  async update(run) {
    this.#ended = run.ended;
    if (run.outcome) return this.load();
    this.#loads++;
    this.element.hidden = this.link.hidden = true;
  }

  async load() {
    if (this.#info.parent) return; // its top run has them
    const load = ++this.#loads;
    try {
      /** @type {Stat} */
      const stat = await get(`${runPath(this.#info.id, "diff")}?stat=true`, slowly);
      const lines = stat.files.reduce((sum, file) => sum + file.added + file.removed, 0);
      const patch = stat.files.length > 0 && lines <= eagerLines ? await this.#fetchPatch() : "";
      if (load !== this.#loads) return;
      this.#drawHead(stat);
      if (lines > eagerLines) this.#offerPatch(lines);
      else this.#drawPatch(patch);
    } catch (error) {
      if (load !== this.#loads) return;
      this.element.hidden = false;
      if (error instanceof Refusal) return fill(this.#state, error.message); // as when the run kept no checkpoints
      this.#notice.warn(explain(error));
      fill(this.#buttons, this.#notice.button("Try again", "", "Loading…", () => this.load()));
    }
  }

  async #fetchPatch() {
    return (await request(runPath(this.#info.id, "diff"), slowly)).text();
  }

  /** @param {Stat} stat */
  #drawHead({ files, undone, applied, git, left_out: leftOut }) {
    const { id, draft } = this.#info;
    const count = `${files.length.toLocaleString()} ${files.length === 1 ? "file" : "files"}`;
    const pending = draft && !applied;
    this.element.hidden = this.link.hidden = files.length === 0 && !undone && !git;
    fill(this.link, `Changes (${count})`);
    fill(this.#state, `${count}, ${undone ? "undone" : pending ? "only in the draft" : draft ? "applied" : "in the workspace"}`);
    fill(
      this.#remarks,
      git && (draft ? "Commits and branches stay in the draft. " : "The run also changed git's commits, branches or index. "),
      leftOut && `Not in this diff: ${leftOut.join(", ")}`,
    );
    const hadFocus = this.#buttons.contains(document.activeElement);
    const save = this.#notice.button("Download the patch", "plain", "Downloading…", () => download(runPath(id, "diff"), `${id}.patch`));
    fill(this.#buttons, save, this.#ended && this.#moveButton(pending ? "apply" : undone ? "redo" : "undo"));
    if (hadFocus) this.#buttons.querySelector(/** @type {"button"} */ ("button:last-child"))?.focus({ preventScroll: true });
  }

  /** @param {keyof moves} move */
  #moveButton(move) {
    const { label, doing, done } = moves[move];
    return this.#notice.button(label, move === "apply" ? "apply primary" : move, doing, async () => {
      // Even a conflict may have changed the other files.
      /** @type {{ uncertain?: string[] }} */
      const { uncertain } = await post(runPath(this.#info.id, move), undefined, slowly).finally(() => this.load());
      if (!uncertain) return done;
      const names = uncertain.slice(0, listedFiles).join(", ") + (uncertain.length > listedFiles ? ", and more" : "");
      return `${done} These changed while a command was running: ${names}. If a change was yours, Redo brings it back.`;
    });
  }

  /** @param {number} lines */
  #offerPatch(lines) {
    if (this.#shown && this.#ended) return;
    const show = async () => this.#drawPatch(await this.#fetchPatch());
    this.#shown = "";
    fill(this.#patch, this.#notice.button(`Show all ${lines.toLocaleString()} changed lines`, "", "Loading…", show));
  }

  /** @param {string} patch */
  #drawPatch(patch) {
    if (patch !== this.#shown) fill(this.#patch, patch && renderPatch(patch));
    this.#shown = patch;
  }
}
