// The parts of a prompt: a text that outlives a reload, and files to go with it.

import { el, fill, visible } from "./text.js";

export class PromptBox {
  element = el("textarea", { rows: 1, required: true });
  #key;

  /** @param {string} name tells this box's unsent text from the others' */
  constructor(name) {
    this.#key = `rssrun.unsent ${location.pathname} ${name}`;
    this.element.value = sessionStorage.getItem(this.#key) ?? "";
    this.element.oninput = () => this.#save();
    this.element.onkeydown = (event) => {
      const onScreenKeys = matchMedia("(pointer: coarse)").matches; // which have no Shift-Enter
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || onScreenKeys) return;
      event.preventDefault();
      this.element.form?.requestSubmit();
    };
  }

  get text() {
    return this.element.value;
  }

  set text(value) {
    this.element.value = value;
    this.#save();
  }

  /** Removes a text that has been sent, and keeps whatever was typed since. */
  drop(/** @type {string} */ sent) {
    if (this.text.startsWith(sent)) this.text = this.text.slice(sent.length).trimStart();
  }

  #save() {
    try {
      if (this.text) sessionStorage.setItem(this.#key, this.text);
      else sessionStorage.removeItem(this.#key);
    } catch {
      // The text is too long to keep, but can still be sent.
    }
  }
}

export class Attachments {
  /** @type {File[]} */ #files = [];
  #picker = el("input", { type: "file", multiple: true, hidden: true, className: "attachments" });
  #chips = el("ul", { className: "chips", ariaLabel: "Attachments" });
  button = el("button", { type: "button", className: "attach", onclick: () => this.#picker.click() }, "Attach");
  element = el("div", {}, this.#picker, this.#chips);

  /** @param {HTMLElement} box also takes files that are pasted or dropped, while the button shows */
  constructor(box) {
    this.#picker.onchange = () => {
      this.#set([...this.#files, ...(this.#picker.files ?? [])]);
      this.#picker.value = "";
    };
    /** @type {(event: Event, data: DataTransfer | null) => void} */
    const take = (event, data) => {
      if (this.button.hidden || !data?.files.length || data.types.includes("text/plain")) return;
      event.preventDefault();
      this.#set([...this.#files, ...data.files]);
    };
    box.onpaste = (event) => take(event, event.clipboardData);
    box.ondrop = (event) => take(event, event.dataTransfer);
  }

  /** Returns them as the API takes them, or undefined if there are none. */
  async encode() {
    if (this.#files.length === 0) return undefined;
    return Promise.all(this.#files.map(async (file) => ({ name: file.name, data: await base64(file) })));
  }

  clear() {
    this.#set([]);
  }

  /** @param {File[]} files */
  #set(files) {
    this.#files = files;
    const chips = files.map((file) => {
      const onclick = () => {
        this.#set(files.filter((other) => other !== file));
        this.button.focus();
      };
      return el("li", "tag", file.name, el("button", { type: "button", className: "plain", ariaLabel: `Remove ${visible(file.name)}`, onclick }, "×"));
    });
    fill(this.#chips, ...chips);
  }
}

/** @type {(file: File) => Promise<string>} */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
