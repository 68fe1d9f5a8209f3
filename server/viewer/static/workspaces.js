// Choosing where a run works. A server's workspaces can be made and uploaded. Those of `rssrun ui` are folders, named by their paths.

import { Notice } from "./action.js";
import { get, patience, request, workspacePath } from "./api.js";
import { setOptions } from "./select.js";
import { tarOfFolder } from "./tar.js";
import { el, fill } from "./text.js";

/** No workspace has this name. */
const another = ".";

/** @param {string} name */
export function isFolder(name) {
  return /[/\\]/.test(name);
}

/** @param {string} name */
export function shortName(name) {
  return name.split(/[/\\]/).findLast(Boolean) ?? name;
}

/** @type {(signal?: AbortSignal) => Promise<string[]>} */
export async function workspaceNames(signal) {
  return (await get("v1/workspaces", { signal })).workspaces.map((/** @type {{ name: string }} */ { name }) => name);
}

export class WorkspacePicker {
  #select = el("select", { id: "workspace", onchange: () => this.#drawMaker() });
  #name = el("input", { id: "workspace-name", autocomplete: "off", autocapitalize: "off", spellcheck: false });
  #notice = new Notice();
  #local = false;
  element = el("div", {}, el("label", { htmlFor: "workspace" }, "Workspace"), this.#select);
  /** Asks for a workspace that is not in the list. */
  maker = el("div", { className: "maker", hidden: true });
  /** Says what the last upload lacks. */
  leftOut = el("p", { className: "notice", role: "status" });

  /** @param {string} [wanted] */
  async load(wanted) {
    const names = await workspaceNames();
    this.#local = names.some(isFolder);
    const last = this.#local ? "Another folder…" : "Make or upload one…";
    /** @type {[string, string][]} */
    const options = names.map((name) => [name, this.#local ? `${shortName(name)} — ${name}` : name]);
    setOptions(this.#select, [...options, [another, last]], wanted);
    this.#drawMaker();
  }

  /** Returns the workspace's name, or undefined for an empty one that the server names. */
  chosen() {
    if (this.#select.value !== another) return this.#select.value || undefined;
    if (this.#local && !this.#name.value.trim()) throw new Error("Give the folder's path.");
    if (!this.#local && this.#name.value.trim()) throw new Error("Make or upload the workspace first.");
    return this.#name.value.trim() || undefined;
  }

  #drawMaker() {
    this.maker.hidden = this.#select.value !== another;
    if (this.maker.hasChildNodes()) return;
    const label = el("label", { htmlFor: this.#name.id }, this.#local ? "The folder's whole path" : "Name of the new workspace");
    if (this.#local) return fill(this.maker, label, this.#name);
    const empty = this.#notice.button("Make it empty", "make", "Making it…", () => this.#put(""));
    this.#name.oninput = () => this.#notice.say();
    this.#name.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the task would start
      empty.click();
    };
    const folder = this.#uploader("Upload a folder", { webkitdirectory: true, className: "folder" }, (files) =>
      this.#put(files[0].webkitRelativePath.split("/")[0], tarOfFolder(files)),
    );
    const archive = this.#uploader("Upload a tar archive", { accept: ".tar,.tgz,.gz", className: "archive" }, ([file]) =>
      this.#put(file.name.replace(/\.(tar|tgz|tar\.gz)$/i, ""), file),
    );
    fill(this.maker, label, this.#name, el("div", "buttons", ...folder, ...archive, empty), this.#notice.element);
  }

  /** @type {(label: string, kind: Partial<HTMLInputElement>, upload: (files: File[]) => Promise<void>) => HTMLElement[]} */
  #uploader(label, kind, upload) {
    const picker = el("input", { ...kind, type: "file", hidden: true });
    const button = el("button", { type: "button", onclick: () => button.ariaBusy || picker.click() }, label);
    picker.onchange = () => {
      const files = [...(picker.files ?? [])];
      picker.value = "";
      if (files.length > 0) void this.#notice.during(button, "Uploading…", () => upload(files));
    };
    return [button, picker];
  }

  /** @type {(usualName: string, body?: Blob) => Promise<void>} */
  async #put(usualName, body) {
    const name = this.#name.value.trim() || usualName;
    if (!name || name.startsWith(".") || isFolder(name)) throw new Error("Give it a name, with no slash and no leading dot.");
    if ((await workspaceNames()).includes(name)) throw new Error(`You have a workspace named ${name}. Give this one another name.`);
    const answer = await request(workspacePath(name), { method: "PUT", body, patience: body ? patience.archive : patience.usual });
    const { left_out: leftOut } = await answer.json();
    fill(this.leftOut, leftOut && `These links to your machine's Python were left out of ${name}: ${leftOut.join(", ")}`);
    this.#name.value = "";
    await this.load(name);
    this.#select.focus();
  }
}
