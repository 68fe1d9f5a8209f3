// The bar above a run: where it works, where it came from, and what can be done to it as a whole.

import { download, Notice } from "./action.js";
import { patience, request, runPath, workspacePath } from "./api.js";
import { el, runLink } from "./text.js";
import { isFolder, shortName } from "./workspaces.js";

/** @import { RunInfo } from "./api.js" */
/** @import { Content } from "./text.js" */

/** The way to the list, on a screen that shows one thing at a time. */
export function backLink() {
  return el("a", { href: "#", className: "back" }, "‹ Runs");
}

/** @type {(info: RunInfo, changesLink: HTMLElement, deleted: () => void) => Content[]} */
export function runBar({ id, parent, workspace = "", draft, continues, labels = {} }, changesLink, deleted) {
  const notice = new Notice();
  const remove = async () => {
    const losses = [
      draft ? "What was not applied from its draft is lost." : "Its changes can then no longer be undone.",
      /^run-[0-9a-f]{24}$/.test(workspace) && "The workspace that was made for it goes too, unless another run uses that.",
    ];
    if (!confirm(["Delete this run?", ...losses].filter(Boolean).join(" "))) return;
    await request(runPath(id), { method: "DELETE", patience: patience.files });
    deleted();
    location.replace("#");
  };
  const save = () => download(workspacePath(workspace), `${workspace}.tar`);
  const facts = el(
    "span",
    "facts",
    el("span", { className: "place", title: workspace }, shortName(workspace)),
    draft && el("span", "tag", "draft"),
    ...Object.entries(labels).map(([name, value]) => el("span", "tag", `${name}=${value}`)),
    continues && el("a", { href: runLink(continues), className: "source" }, "Continues an earlier run"),
  );
  return [
    backLink(),
    facts,
    changesLink,
    !parent && !isFolder(workspace) && notice.button("Download workspace", "plain save", "Downloading…", save),
    !parent && notice.button("Delete", "plain delete", "Deleting…", remove),
    notice.element,
  ];
}
