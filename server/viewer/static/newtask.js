// The form that starts a run.

import { Notice } from "./action.js";
import { explain, get, patience, postOnce } from "./api.js";
import { Attachments, PromptBox } from "./prompt.js";
import { backLink } from "./runbar.js";
import { setOptions } from "./select.js";
import { el, runLink } from "./text.js";
import { WorkspacePicker } from "./workspaces.js";

export class NewTask {
  #notice = new Notice();
  #box = new PromptBox("new");
  #attachments = new Attachments(this.#box.element);
  #workspace = new WorkspacePicker();
  #model = el("select", { id: "model" });
  #draft = el("input", { type: "checkbox", id: "draft" });
  #start = el("button", "start primary", "Start");

  constructor() {
    Object.assign(this.#box.element, { id: "prompt", placeholder: "Fix the failing test, and say what was wrong" });
    const form = el(
      "form",
      "task",
      el("h1", {}, el("label", { htmlFor: "prompt" }, "What should be done?")),
      this.#box.element,
      this.#attachments.element,
      el("div", "choices", this.#workspace.element, el("div", {}, el("label", { htmlFor: "model" }, "Model"), this.#model)),
      this.#workspace.maker,
      this.#workspace.leftOut,
      el("label", "check", this.#draft, el("span", {}, "Work on a draft ", el("span", "quiet", "— the workspace changes only when you apply it"))),
      el("div", "above", this.#attachments.button, this.#start),
      this.#notice.element,
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      void this.#notice.during(this.#start, "Starting…", () => this.#submit());
    };
    this.element = el("div", "new-task", el("div", "bar-top", backLink()), form);
  }

  async enter() {
    document.title = "rssrun";
    this.#box.element.focus();
    try {
      const [offer] = await Promise.all([get("v1/models"), this.#workspace.load()]);
      const names = offer.default ? offer.models : ["", ...offer.models]; // no model is chosen just for being first
      setOptions(this.#model, names.map((/** @type {string} */ name) => [name, name || "Choose a model"]), this.#model.value || offer.default);
      this.#notice.say();
    } catch (error) {
      this.#notice.warn(explain(error));
    }
  }

  async #submit() {
    const prompt = this.#box.text;
    const choices = { workspace: this.#workspace.chosen(), model: this.#model.value || undefined, draft: this.#draft.checked || undefined };
    const task = { prompt, ...choices, attachments: await this.#attachments.encode() };
    const { id } = await postOnce("v1/runs", task, { patience: patience.files });
    this.#box.drop(prompt);
    this.#attachments.clear();
    if (this.element.isConnected) location.hash = runLink(id);
  }
}
