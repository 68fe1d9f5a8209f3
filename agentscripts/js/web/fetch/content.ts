import type { ReadableStream } from "web-streams-polyfill";
import { load } from "../load.ts";
import type { Blob, FormData } from "../parts/blob.ts";
import { bytesOf, concat, isBytes, kindOf, utf8, wellFormed } from "../values.ts";

type Stream = ReadableStream<Uint8Array>;
type Whole = string | Uint8Array<ArrayBuffer>;

export const asBytes = (whole: Whole) => (typeof whole === "string" ? utf8(whole) : whole);

/** The content of a body. It becomes a stream only if one is asked for, since most are read whole. */
export class Content {
  #source: Whole | Stream;
  #taken = false;

  constructor(source: Whole | Stream) {
    this.#source = source;
  }

  get #stream(): Stream | undefined {
    return typeof this.#source === "string" || this.#source instanceof Uint8Array ? undefined : this.#source;
  }

  get used(): boolean {
    // The standard gives no public way to ask whether a stream has been read from.
    return this.#taken || Boolean((this.#stream as { _disturbed?: boolean } | undefined)?._disturbed);
  }

  checkUnused(): this {
    if (this.used || this.#stream?.locked) throw new TypeError("the body has already been read");
    return this;
  }

  stream(): Stream {
    if (this.#stream) return this.#stream;
    const stream = new (load("blob").Blob)([this.#source]).stream() as Stream;
    if (this.#taken) stream.getReader();
    return (this.#source = stream);
  }

  clone(): Content {
    const stream = this.checkUnused().#stream;
    if (!stream) return new Content(this.#source);
    const [mine, theirs] = stream.tee();
    this.#source = mine;
    return new Content(theirs);
  }

  /** Hands the content over to another body. */
  move(): Content {
    this.checkUnused().#taken = true;
    return new Content(this.#source);
  }

  /** Bytes may be shared with a clone, so they must not be changed. */
  async read(): Promise<Whole> {
    this.checkUnused().#taken = true;
    if (!this.#stream) return this.#source as Whole;
    const reader = this.#stream.getReader();
    const chunks: Uint8Array[] = [];
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      if (!(next.value instanceof Uint8Array)) throw new TypeError("a body's stream must give Uint8Arrays");
      chunks.push(next.value);
    }
    return concat(chunks);
  }
}

/** Returns the content of what was given as a body, and the type that this implies. */
export function extract(body: unknown): [Content, type?: string] {
  if (isBytes(body)) return [new Content(bytesOf(body).slice())];
  switch (kindOf(body)) {
    case "ReadableStream":
      return [new Content(body as Stream).checkUnused()];
    case "URLSearchParams":
      return [new Content(`${body}`), "application/x-www-form-urlencoded;charset=UTF-8"];
    case "FormData":
      return multipart(body as FormData);
    case "Blob":
    case "File":
      return [new Content(load("blob").contentOf(body as Blob) ?? (body as Blob).stream()), (body as Blob).type];
  }
  if (Symbol.asyncIterator in Object(body)) {
    return [new Content(load("streams").ReadableStream.from(encoded(body as AsyncIterable<unknown>)))];
  }
  return [new Content(wellFormed(body)), "text/plain;charset=UTF-8"];
}

async function* encoded(chunks: AsyncIterable<unknown>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) yield typeof chunk === "string" ? utf8(chunk) : bytesOf(chunk);
}

function multipart(form: FormData): [Content, string] {
  const boundary = `----rssrun-${load("crypto").crypto.randomUUID()}`;
  const withCrlf = (text: string) => text.replace(/\r\n?|\n/g, "\r\n");
  const quoted = (text: string) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts: unknown[] = [];
  for (const [name, value] of form) {
    parts.push(`--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrlf(name))}`);
    if (typeof value === "string") {
      parts.push(`\r\n\r\n${withCrlf(value)}\r\n`);
    } else {
      const type = value.type || "application/octet-stream";
      parts.push(`; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n");
    }
  }
  const { Blob, contentOf } = load("blob");
  return [new Content(contentOf(new Blob([...parts, `--${boundary}--\r\n`]))), `multipart/form-data; boundary=${boundary}`];
}
