// What a signed-in person sees: the list of runs, and beside it one run or a new task.

import { RunList } from "./list.js";
import { NewTask } from "./newtask.js";
import { RunView } from "./runview.js";
import { el, fill } from "./text.js";

/** How many runs keep their place, for Back. */
const keptViews = 8;

export class Shell {
  #open = new AbortController();
  #list = new RunList(this.#open.signal);
  #main = el("main", { tabIndex: -1 });
  #newTask = new NewTask();
  /** @type {Map<string, RunView>} the last shown comes last */ #views = new Map();
  /** @type {RunView | undefined} */ #shown;

  /** @param {() => void} signOut */
  constructor(signOut) {
    const skip = el("button", { className: "skip", onclick: () => this.#main.focus() }, "Skip the list of runs");
    const top = el("div", "above", el("b", {}, "rssrun"), el("a", { href: "#new", className: "button primary" }, "New task"));
    const foot = el("button", { className: "plain sign-out", onclick: signOut }, "Sign out");
    this.element = el("div", "app", el("nav", { ariaLabel: "Runs" }, skip, top, this.#list.element, foot), this.#main);
  }

  /** @param {URLSearchParams} address */
  show(address) {
    const id = address.get("run");
    this.#shown?.leave();
    this.#shown = id ? this.#viewOf(id) : undefined;
    this.element.dataset.screen = id || address.has("new") ? "main" : "list"; // a phone has room for one
    fill(this.#main, (this.#shown ?? this.#newTask).element);
    (this.#shown ?? this.#newTask).enter();
    this.#list.refresh();
  }

  close() {
    this.#open.abort();
    this.#shown?.leave();
  }

  /** @param {string} id */
  #viewOf(id) {
    const view = this.#views.get(id) ?? new RunView(id, { changed: () => this.#list.refresh(), deleted: () => this.#views.delete(id) });
    this.#views.delete(id);
    this.#views.set(id, view);
    if (this.#views.size > keptViews) this.#views.delete([...this.#views.keys()][0]);
    return view;
  }
}
