import { load } from "../load.ts";
import { asBytes, type Content, extract } from "./content.ts";
import type { Headers } from "./headers.ts";

/** The content of each request and response that has a body. */
export const contents = new WeakMap<Body, Content>();

/** Gives a request or a response its body, and a content type if it has none. */
export function setBody(message: Body, body: unknown): void {
  const [content, type] = extract(body);
  contents.set(message, content);
  if (type && !message.headers.has("content-type")) message.headers.set("content-type", type);
}

const read = async (message: Body) => (await contents.get(message)?.read()) ?? "";

/** What requests and responses share. */
export class Body {
  readonly headers: Headers;

  constructor(headers: Headers) {
    this.headers = headers;
  }

  get body() {
    return contents.get(this)?.stream() ?? null;
  }

  get bodyUsed(): boolean {
    return contents.get(this)?.used ?? false;
  }

  async text(): Promise<string> {
    const whole = await read(this);
    if (typeof whole !== "string") return new (load("encoding").TextDecoder)().decode(whole);
    return whole.startsWith("\ufeff") ? whole.slice(1) : whole;
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return asBytes(await read(this)).slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async blob() {
    return new (load("blob").Blob)([await read(this)], { type: this.headers.get("content-type")?.replace(/\s*;\s*/g, ";") });
  }

  async formData() {
    const type = this.headers.get("content-type")?.split(";")[0].trim().toLowerCase();
    if (type !== "application/x-www-form-urlencoded") {
      throw new TypeError(`formData() reads only application/x-www-form-urlencoded, not ${type ?? "a body of no type"}`);
    }
    const form = new (load("blob").FormData)();
    for (const [name, value] of new (load("url").URLSearchParams)(`?${await this.text()}`)) form.append(name, value);
    return form;
  }
}
