export const isToken = (text: string) => /^[\w!#$%&'*+.^`|~-]+$/.test(text);

function checkedName(name: unknown): string {
  if (!isToken(`${name}`)) throw new TypeError(`${JSON.stringify(name)} cannot be a header's name`);
  return `${name}`.toLowerCase();
}

/** The error leaves out the value, which may be a key. */
function checkedValue(name: string, value: unknown): string {
  const trimmed = `${value}`.replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");
  if (/[\n\r\u0100-\uffff]/.test(trimmed) || trimmed.includes("\0")) {
    throw new TypeError(`header ${name} holds a line break, or a character beyond Latin-1`);
  }
  return trimmed;
}

export class Headers {
  readonly #values = new Map<string, string[]>();

  constructor(init: unknown = []) {
    if (typeof init !== "object" || init === null) throw new TypeError("Headers takes an object, or pairs");
    for (const pair of Symbol.iterator in init ? (init as Iterable<string[]>) : Object.entries(init)) {
      if (typeof pair !== "object" || pair.length !== 2) throw new TypeError("a header is a pair of a name and a value");
      this.append(pair[0], pair[1]);
    }
  }

  append(name: string, value: string): void {
    const key = checkedName(name);
    this.#values.set(key, [...(this.#values.get(key) ?? []), checkedValue(key, value)]);
  }

  set(name: string, value: string): void {
    this.#values.set(checkedName(name), [checkedValue(name, value)]);
  }

  delete(name: string): void {
    this.#values.delete(checkedName(name));
  }

  get(name: string): string | null {
    const key = checkedName(name);
    return this.#values.get(key)?.join(key === "cookie" ? "; " : ", ") ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  has(name: string): boolean {
    return this.#values.has(checkedName(name));
  }

  *entries(): Generator<[string, string]> {
    for (const name of [...this.#values.keys()].sort()) {
      for (const value of name === "set-cookie" ? this.getSetCookie() : [this.get(name)]) {
        if (value !== null) yield [name, value];
      }
    }
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this) yield value;
  }

  forEach(visit: (value: string, name: string, headers: Headers) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator](): Generator<[string, string]> {
    return this.entries();
  }
}
