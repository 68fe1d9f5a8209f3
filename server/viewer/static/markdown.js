// Draws Markdown. Only marked's lexer is used: each token becomes a node, so no string is ever parsed as HTML.

import "./marked.min.js";
import { el } from "./text.js";

/** @import { Token } from "./marked.min.js" */

/** A longer text is shown as it is, since the lexer's time can grow with the square of it. */
const maxMarkdown = 100_000;

/** @type {Record<string, keyof HTMLElementTagNameMap | undefined>} */
const wrappers = { paragraph: "p", blockquote: "blockquote", list_item: "li", strong: "strong", em: "em", del: "del" };

/** @type {Record<string, string | undefined>} */
const entities = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0", ndash: "–", mdash: "—", hellip: "…", rarr: "→", copy: "©" };

/** @param {string} source */
export function renderMarkdown(source) {
  if (source.length > maxMarkdown) return el("pre", {}, source);
  try {
    return el("div", "markdown", ...nodesOf(marked.lexer(source)));
  } catch {
    return el("pre", {}, source); // nested too deep for the stack
  }
}

/** @type {(tokens: Token[] | undefined) => (Node | string)[]} */
function nodesOf(tokens) {
  return tokens?.flatMap(nodeOf) ?? [];
}

/** @type {(token: Token) => Node | string | (Node | string)[]} */
function nodeOf(token) {
  const inner = () => nodesOf(token.tokens);
  const wrapper = wrappers[token.type];
  if (wrapper) return el(wrapper, {}, ...inner());
  switch (token.type) {
    case "space":
    case "def":
      return [];
    case "text":
      return token.tokens ? inner() : decodeEntities(token.raw);
    case "escape":
      return token.text;
    case "heading": // below the page's own
      return el(token.depth < 3 ? "h4" : token.depth < 4 ? "h5" : "h6", {}, ...inner());
    case "code":
      return el("pre", {}, el("code", {}, token.text));
    case "codespan":
      return el("code", {}, token.text);
    case "br":
    case "hr":
      return el(token.type);
    case "checkbox":
      return el("input", { type: "checkbox", checked: token.checked, disabled: true });
    case "list":
      return token.ordered ? el("ol", { start: Number(token.start) }, ...nodesOf(token.items)) : el("ul", {}, ...nodesOf(token.items));
    case "table":
      return tableOf(token);
    case "link":
      return linkOf(token, inner());
    case "image": // fetching one would tell its host what the address holds
      return linkOf(token, [`[image: ${token.text}]`]);
    default:
      return token.raw;
  }
}

/** @type {(token: Token, content: (Node | string)[]) => Node | string} */
function linkOf(token, content) {
  const url = URL.parse(decodeEntities(token.href));
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return el("span", {}, ...content, ` (${token.href})`);
  return el("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, ...content);
}

/** @param {Token} table */
function tableOf({ header, rows }) {
  /** @type {(tag: "th" | "td", cells: Token[]) => Node} */
  const row = (tag, cells) => el("tr", {}, ...cells.map((cell) => el(tag, cell.align ?? "", ...nodesOf(cell.tokens))));
  return el("table", {}, el("thead", {}, row("th", header)), el("tbody", {}, ...rows.map((cells) => row("td", cells))));
}

/** @param {string} text */
function decodeEntities(text) {
  return text.replace(/&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w+));/gi, (whole, number, name) => {
    if (name) return (Object.hasOwn(entities, name) && entities[name]) || whole;
    const point = Number(`0${number}`);
    return point > 0 && point <= 0x10ffff ? String.fromCodePoint(point) : "\ufffd";
  });
}
