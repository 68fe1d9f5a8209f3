import { load } from "../load.ts";
import { bytesOf, concat, isBytes, nameClasses, utf8, wellFormed } from "../values.ts";

const contents = new WeakMap<Blob, Uint8Array<ArrayBuffer>>();

/** Returns a blob's own bytes, which must not be changed. */
export const contentOf = (blob: Blob) => contents.get(blob) as Uint8Array<ArrayBuffer>;

export class Blob {
  readonly size: number;
  readonly type: string;

  constructor(parts: Iterable<unknown> = [], options?: BlobPropertyBag) {
    if (typeof parts !== "object") throw new TypeError("a Blob takes an array of parts");
    const encode = (text: string) => utf8(options?.endings === "native" ? text.replace(/\r\n?/g, "\n") : text);
    const chunks = [...parts].map((part) => {
      if (part instanceof Blob) return contentOf(part);
      return isBytes(part) ? bytesOf(part) : encode(`${part}`);
    });
    contents.set(this, concat(chunks));
    const type = `${options?.type ?? ""}`;
    this.size = contentOf(this).length;
    this.type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([contentOf(this).subarray(start, end)], { type });
  }

  async bytes(): Promise<Uint8Array> {
    return contentOf(this).slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return contentOf(this).slice().buffer;
  }

  async text(): Promise<string> {
    return new (load("encoding").TextDecoder)().decode(contentOf(this));
  }

  stream() {
    return new (load("streams").ReadableStream)({
      type: "bytes",
      start: (controller) => {
        if (this.size > 0) controller.enqueue(contentOf(this).slice());
        controller.close();
      },
    });
  }
}

export class File extends Blob {
  readonly name: string;
  readonly lastModified: number;

  constructor(parts: Iterable<unknown>, name: string, options?: FilePropertyBag) {
    if (name === undefined) throw new TypeError("a File needs its parts and a name");
    super(parts, options);
    this.name = wellFormed(name);
    this.lastModified = Math.trunc(Number(options?.lastModified ?? Date.now())) || 0;
  }
}

type Entry = [name: string, value: string | File];

function entry(name: string, value: unknown, filename?: string): Entry {
  if (!(value instanceof Blob)) {
    if (filename !== undefined) throw new TypeError("only a Blob can be given a file name");
    return [wellFormed(name), wellFormed(value)];
  }
  const isReady = value instanceof File && filename === undefined;
  return [wellFormed(name), isReady ? value : new File([value], filename ?? "blob", value)];
}

export class FormData {
  #entries: Entry[] = [];

  append(name: string, value: unknown, filename?: string): void {
    this.#entries.push(entry(name, value, filename));
  }

  set(name: string, value: unknown, filename?: string): void {
    const added = entry(name, value, filename);
    const first = this.#entries.findIndex(([key]) => key === added[0]);
    this.delete(name);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, added);
  }

  delete(name: string): void {
    this.#entries = this.#entries.filter(([key]) => key !== wellFormed(name));
  }

  getAll(name: string): Entry[1][] {
    return this.#entries.filter(([key]) => key === wellFormed(name)).map(([, value]) => value);
  }

  get(name: string): Entry[1] | null {
    return this.getAll(name)[0] ?? null;
  }

  has(name: string): boolean {
    return this.get(name) !== null;
  }

  *entries(): Generator<Entry> {
    for (let i = 0; i < this.#entries.length; i++) yield [...this.#entries[i]];
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<Entry[1]> {
    for (const [, value] of this) yield value;
  }

  forEach(visit: (value: Entry[1], name: string, form: FormData) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator](): Generator<Entry> {
    return this.entries();
  }
}

nameClasses({ Blob, File, FormData });
