import { load } from "../load.ts";
import { Body, contents, setBody } from "./body.ts";
import { Headers } from "./headers.ts";

interface Init {
  status?: number;
  statusText?: string;
  headers?: unknown;
}

export const hasNoBody = (status: number) => [101, 204, 205, 304].includes(status);
export const isRedirect = (status: number) => [301, 302, 303, 307, 308].includes(status);

export class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly type: string = "default";
  readonly url: string = "";
  readonly redirected: boolean = false;

  constructor(body?: unknown, init?: Init | null) {
    super(new Headers(init?.headers));
    this.status = Math.trunc(init?.status ?? 200);
    this.statusText = `${init?.statusText ?? ""}`;
    if (!(this.status >= 200 && this.status <= 599)) throw new RangeError("a response's status must be from 200 to 599");
    if (body == null) return;
    if (hasNoBody(this.status)) throw new TypeError(`a response with the status ${this.status} cannot have a body`);
    setBody(this, body);
  }

  static json(value: unknown, init?: Init): Response {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("the value cannot be written as JSON");
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
  }

  static redirect(url: unknown, status = 302): Response {
    if (!isRedirect(status)) throw new RangeError(`${status} is not the status of a redirect`);
    return new Response(null, { status, headers: { location: new (load("url").URL)(`${url}`).href } });
  }

  static error(): Response {
    return Object.assign(new Response(), { status: 0, type: "error" });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    const { status, statusText, type, url, redirected } = this;
    const copy = Object.assign(new Response(null, { headers: this.headers }), { status, statusText, type, url, redirected });
    const content = contents.get(this);
    if (content) contents.set(copy, content.clone());
    return copy;
  }
}
