// Reads a unified diff, with or without git's headers. Text that is neither header nor hunk is kept as a remark.

/**
 * @typedef {{ kind: "added" | "removed" | "same" | "hunk" | "remark", text: string, before?: number, after?: number }} PatchLine
 * @typedef {{ path: string, facts: string[], added: number, removed: number, lines: PatchLine[] }} PatchFile
 */

/** @type {[RegExp, string][]} */
const gitHeaders = [
  [/^new file mode 100644$/, "new"],
  [/^new file mode (\d+)$/, "new, mode $1"],
  [/^deleted file mode \d+$/, "deleted"],
  [/^old mode (\d+)$/, "mode was $1"],
  [/^new mode (\d+)$/, "is now $1"],
  [/^(Binary files .* differ|GIT binary patch)$/, "binary"],
  [/^(index|similarity index|dissimilarity index) .*/, ""],
];

/** @type {Record<string, string | undefined>} */
const pathEscapes = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/**
 * Undoes git's quoting, in which other than ASCII is octal bytes.
 * @param {string} name
 */
function unquotePath(name) {
  if (!name.startsWith('"')) return name.split("\t")[0];
  return name.slice(1, name.lastIndexOf('"')).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal, letter) => {
    if (letter) return pathEscapes[letter] ?? letter;
    return new TextDecoder().decode(Uint8Array.from(octal.slice(1).split("\\"), (digits) => parseInt(String(digits), 8)));
  });
}

/** @param {string} name */
const pathInHeader = (name) => unquotePath(name).replace(/^[ab]\//, "");

/** @param {string} text */
export function parsePatch(text) {
  /** @type {PatchFile[]} */ const files = [];
  /** @param {string} path */
  const begin = (path) => files[files.push({ path, facts: [], added: 0, removed: 0, lines: [] }) - 1];
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  for (let at = 0; at < lines.length; ) {
    const line = lines[at++];
    const file = files.at(-1);
    if (line.startsWith("diff --git ")) {
      const names = line.slice("diff --git ".length); // the same one twice, unless a later header says otherwise
      begin(pathInHeader(names.slice(Math.ceil(names.length / 2))));
    } else if (line.startsWith("--- ") && lines[at]?.startsWith("+++ ")) {
      const [before, after] = [line, lines[at++]].map((header) => pathInHeader(header.slice(4)));
      const named = file && !file.lines.length && !file.facts.includes("binary") ? file : begin("");
      named.path = after === "/dev/null" ? before : after;
      if (!named.facts.length && [before, after].includes("/dev/null")) named.facts.push(before === "/dev/null" ? "new" : "deleted");
    } else if (line.startsWith("@@ ")) {
      at = readHunk(file ?? begin(""), lines, at - 1);
    } else if (!file || file.lines.length || !readHeader(file, line)) {
      (file ?? begin("")).lines.push({ kind: "remark", text: line });
    } else if (line === "GIT binary patch") {
      while (at < lines.length && /^(literal \d+|delta \d+|[A-Za-z]\S+|)$/.test(lines[at])) at++;
    }
  }
  return files;
}

/** @type {(file: PatchFile, line: string) => boolean} */
function readHeader(file, line) {
  const [, verb, side, name] = /^(rename|copy) (from|to) (.*)/.exec(line) ?? [];
  if (side === "to") file.path = unquotePath(name);
  if (side === "from") file.facts.push(`${verb === "copy" ? "copied" : "renamed"} from ${unquotePath(name)}`);
  const header = gitHeaders.find(([pattern]) => pattern.test(line));
  if (header?.[1]) file.facts.push(line.replace(...header));
  return Boolean(side || header);
}

/**
 * Goes by the hunk's counts, since a removed line can look like a header. It returns where the hunk ends.
 * @type {(file: PatchFile, lines: string[], at: number) => number}
 */
function readHunk(file, lines, at) {
  const range = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(lines[at]) ?? [];
  let [before, after] = [Number(range[1]), Number(range[3])];
  const [beforeEnd, afterEnd] = [before + Number(range[2] ?? 1), after + Number(range[4] ?? 1)];
  file.lines.push({ kind: "hunk", text: lines[at++] });
  for (; at < lines.length && (before < beforeEnd || after < afterEnd); at++) {
    const text = lines[at];
    if (text[0] === "+") {
      file.lines.push({ kind: "added", text, after: after++ });
      file.added++;
    } else if (text[0] === "-") {
      file.lines.push({ kind: "removed", text, before: before++ });
      file.removed++;
    } else if (text[0] === " " || !text) file.lines.push({ kind: "same", text, before: before++, after: after++ });
    else if (text[0] === "\\") file.lines.push({ kind: "remark", text });
    else break;
  }
  return at;
}
