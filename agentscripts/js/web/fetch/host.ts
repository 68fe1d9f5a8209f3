// Makes a request with the host's http.fetch.

import type { Failure, FetchReply, FetchRequest } from "../../template/rssrun-wire.ts";
import { load } from "../load.ts";
import { isExactText, utf8 } from "../values.ts";
import { contents } from "./body.ts";
import { Content } from "./content.ts";
import type { Request } from "./request.ts";
import { hasNoBody, isRedirect, Response } from "./response.ts";

type Reply = ({ ok: true } & FetchReply) | { ok: false; error: Failure };

// The most that the host allows.
const maxBytes = 8 << 20;
const maxTimeout = 600_000;

/** Bytes go as text where they can, so that the person who approves the request can read them. */
async function bodyOf(request: Request): Promise<Pick<FetchRequest, "body" | "base64">> {
  const whole = await contents.get(request)?.read();
  if (typeof whole !== "object") return { body: whole };
  const text = __rssrun.decode(whole);
  return !text.includes("\0") && isExactText(text, whole) ? { body: text } : { base64: whole.toBase64() };
}

export async function fetchFromHost(request: Request): Promise<Response> {
  const { stack = "" } = new Error(); // after an await, the caller's line is no longer known
  const failed = (why: string, cause?: Error) => {
    const error = new TypeError(`fetch failed: ${why}`, cause && { cause });
    return Object.assign(error, { stack: stack.replace(/^Error\n?|^/, () => `${error}\n`) });
  };
  if (request.integrity) throw failed("the option integrity is not supported");
  const body = await bodyOf(request);
  request.signal.throwIfAborted();
  const remaining = Math.ceil(load("events").deadlineOf(request.signal) - Date.now());
  const fields: FetchRequest = {
    url: request.url,
    method: request.method,
    headers: { accept: "*/*", ...Object.fromEntries(request.headers) },
    ...body,
    timeout_ms: remaining < Infinity ? Math.min(Math.max(remaining, 1), maxTimeout) : undefined,
    max_bytes: maxBytes,
    exact: true,
    no_redirects: request.redirect !== "follow" || undefined,
  };
  const reply = __rssrun.call(JSON.stringify({ op: "http.fetch", ...fields })) as Reply;

  // Timers that fell due meanwhile go first, since one may abort the request.
  const timedOut = !reply.ok && reply.error.code === "timeout" && remaining <= maxTimeout;
  const early = timedOut ? load("events").deadlineOf(request.signal) - Date.now() + 1 : 0;
  await new Promise((resolve) => setTimeout(resolve, early));
  request.signal.throwIfAborted();

  if (!reply.ok) throw failed(reply.error.message, Object.assign(new Error(reply.error.message), reply.error));
  if (request.redirect === "error" && isRedirect(reply.status)) throw failed("the response is a redirect");
  return responseOf(reply, request);
}

function responseOf(reply: FetchReply, request: Request): Response {
  const { status } = reply;
  const url = reply.url || request.url.split("#")[0];
  const response = Object.assign(new Response(), { status, url, redirected: Boolean(reply.url), type: "basic" });
  for (const [name, lines] of Object.entries(reply.headers ?? {})) {
    // On the web, each character of a header stands for one byte.
    const bytewise = lines.replace(/[\u0080-\uffff]+/g, (text) => String.fromCharCode(...utf8(text)));
    for (const value of bytewise.split("\n")) response.headers.append(name, value);
  }
  if (request.method !== "HEAD" && !hasNoBody(status)) {
    contents.set(response, new Content(reply.base64 ? Uint8Array.fromBase64(reply.base64) : (reply.body ?? "")));
  }
  return response;
}
