// node:path, with POSIX's rules.

export const sep = "/";
export const delimiter = ":";

function checked(path: unknown): string {
  if (typeof path !== "string") throw new TypeError(`a path must be a string, and this is ${typeof path}`);
  return path;
}

/** Returns a path's names, with each ".." applied that can be. */
function namesOf(path: string): string[] {
  const names: string[] = [];
  for (const name of path.split("/")) {
    if (name !== "..") {
      if (name && name !== ".") names.push(name);
    } else if (names.length > 0 && names.at(-1) !== "..") names.pop();
    else if (!isAbsolute(path)) names.push(name);
  }
  return names;
}

export const isAbsolute = (path: string) => checked(path).startsWith("/");

export function normalize(path: string): string {
  const root = isAbsolute(path) ? "/" : "";
  const plain = root + namesOf(path).join("/") || ".";
  return path.endsWith("/") && plain !== "/" ? `${plain}/` : plain;
}

export const join = (...paths: string[]) => normalize(paths.filter(checked).join("/"));

/** Starts from "/", which is what process.cwd() gives. */
export function resolve(...paths: string[]): string {
  const start = Math.max(paths.findLastIndex(isAbsolute), 0);
  return `/${namesOf(`/${paths.slice(start).join("/")}`).join("/")}`;
}

export function relative(from: string, to: string): string {
  const [here, there] = [namesOf(resolve(from)), namesOf(resolve(to))];
  let shared = 0;
  while (shared < here.length && here[shared] === there[shared]) shared++;
  return [...here.slice(shared).fill(".."), ...there.slice(shared)].join("/");
}

function split(path: string): { dir: string; base: string } {
  let end = checked(path).length;
  while (end > 0 && path[end - 1] === "/") end--;
  const slash = path.slice(0, end).lastIndexOf("/");
  return { dir: path.slice(0, Math.max(slash, isAbsolute(path) ? 1 : 0)), base: path.slice(slash + 1, end) };
}

export function dirname(path: string): string {
  const { dir } = split(path);
  return dir === "/" && /^\/\/[^/]/.test(path) ? "//" : dir || ".";
}

export function basename(path: string, suffix = ""): string {
  const { base } = split(path);
  if (path === suffix) return "";
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

export function extname(path: string): string {
  const { base } = split(path);
  const dot = base.lastIndexOf(".");
  return dot > 0 && base !== ".." ? base.slice(dot) : "";
}

export function parse(path: string) {
  const { dir, base } = split(path);
  const ext = extname(path);
  return { root: isAbsolute(path) ? "/" : "", dir, base, ext, name: base.slice(0, base.length - ext.length) };
}

export const posix = { sep, delimiter, isAbsolute, normalize, join, resolve, relative, dirname, basename, extname, parse };

export default { ...posix, posix };
