// Everything that a person asks of the server shows that it is under way, and how it ended.

import { explain, patience, request } from "./api.js";
import { el, fill } from "./text.js";

/** A line that says how an action is going. */
export class Notice {
  element = el("p", { className: "notice", role: "status" });
  #version = 0;

  /** @param {string} [text] */
  say(text) {
    this.#version++;
    fill(this.element, text);
  }

  /** @param {string} text */
  warn(text) {
    this.#version++;
    fill(this.element, el("span", "problem", text));
  }

  /** Drops what is no longer news. A problem stays until the next action. */
  expire() {
    if (!this.element.querySelector(".problem")) this.say();
  }

  /**
   * Does work, which may return words for its success. Meanwhile control is busy and does nothing.
   * It is not disabled, which would take the focus from it.
   * @type {(control: HTMLElement, doing: string, work: () => Promise<string | void>) => Promise<void>}
   */
  async during(control, doing, work) {
    if (control.ariaBusy) return;
    control.ariaBusy = control.ariaDisabled = "true";
    this.say(doing);
    const version = this.#version;
    try {
      const done = await work();
      if (done || version === this.#version) this.say(done ?? undefined);
    } catch (error) {
      this.warn(explain(error));
    } finally {
      control.ariaBusy = control.ariaDisabled = null;
    }
  }

  /** @type {(label: string, className: string, doing: string, work: () => Promise<string | void>) => HTMLButtonElement} */
  button(label, className, doing, work) {
    const button = el("button", { type: "button", className }, label);
    // The second half of a double click must not press what has taken this one's place.
    button.onclick = (event) => event.detail < 2 && this.during(button, doing, work);
    return button;
  }
}

/** @type {(path: string, name: string) => Promise<void>} */
export async function download(path, name) {
  const bytes = await (await request(path, { patience: patience.archive })).blob();
  // With a type of its own, a blob opened in a tab would be a page of this origin.
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
