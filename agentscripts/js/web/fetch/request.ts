import { load } from "../load.ts";
import type { AbortSignal } from "../parts/events.ts";
import { Body, contents, setBody } from "./body.ts";
import { Headers, isToken } from "./headers.ts";

const defaults = {
  cache: "default",
  credentials: "same-origin",
  integrity: "",
  keepalive: false,
  mode: "cors",
  redirect: "follow",
  referrer: "about:client",
  referrerPolicy: "",
};

export interface Init extends Partial<typeof defaults> {
  method?: string;
  headers?: unknown;
  body?: unknown;
  signal?: AbortSignal | null;
}

function checkedUrl(input: unknown): string {
  const url = new (load("url").URL)(`${input}`);
  if (url.username || url.password) throw new TypeError("a request's URL cannot hold a login");
  return url.href;
}

function checkedMethod(method: string): string {
  if (!isToken(method) || /^(connect|trace|track)$/i.test(method)) throw new TypeError(`"${method}" cannot be a request's method`);
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

export class Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly signal: AbortSignal;
  readonly destination = "";
  readonly duplex = "half";
  declare readonly redirect: string;
  declare readonly integrity: string;

  constructor(input: unknown, given?: Init | null) {
    const init = given ?? {};
    const base = input instanceof Request ? input : undefined;
    super(new Headers(init.headers ?? base?.headers));
    this.url = base?.url ?? checkedUrl(input);
    this.method = checkedMethod(`${init.method ?? base?.method ?? "GET"}`);
    for (const name of Object.keys(defaults) as (keyof typeof defaults)[]) {
      Object.assign(this, { [name]: init[name] ?? (base as Init | undefined)?.[name] ?? defaults[name] });
    }
    if (!/^(follow|manual|error)$/.test(this.redirect)) throw new TypeError("redirect must be follow, manual or error");
    const signal = init.signal === undefined ? base?.signal : init.signal;
    this.signal = load("events").AbortSignal.any(signal ? [signal] : []);

    const inherited = base && contents.get(base);
    if (init.body == null && !inherited) return;
    if (this.method === "GET" || this.method === "HEAD") throw new TypeError(`a ${this.method} request cannot have a body`);
    if (init.body != null) setBody(this, init.body);
    else if (inherited) contents.set(this, inherited.move());
  }

  clone(): Request {
    const copy = new Request(this.url, { ...this, body: undefined });
    const content = contents.get(this);
    if (content) contents.set(copy, content.clone());
    return copy;
  }
}
