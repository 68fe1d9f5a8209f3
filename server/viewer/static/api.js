// The HTTP API. The token stays in this tab, and travels only in a header.

/** @import { Run } from "./run.js" */
/** @import { Rest } from "./waits.js" */
/** @typedef {Rest & { id: string, status: string, title: string, created: string, parent?: string }} RunInfo */

const tokenKey = "rssrun.token";

export const token = {
  get: () => sessionStorage.getItem(tokenKey),
  set: (/** @type {string} */ value) => sessionStorage.setItem(tokenKey, value.trim()),
  forget: () => sessionStorage.removeItem(tokenKey),
};

/** An answer from the server that asking again will not change. */
export class Refusal extends Error {}

/** @type {(id: string, ...rest: string[]) => string} */
export function runPath(...segments) {
  return `v1/runs/${segments.map(encodeURIComponent).join("/")}`;
}

/**
 * Fires "unauthorized" on the window if the token is wrong.
 * @param {string} path
 * @param {RequestInit & { headers?: Record<string, string> }} options
 */
export async function request(path, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${token.get()}` };
  const response = await fetch(path, { ...options, headers, cache: "no-store" });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? `The server answered ${response.status}.`;
  throw response.status < 500 && response.status !== 429 ? new Refusal(message) : new Error(message);
}

/** @type {(path: string, body?: object | string) => Promise<Response>} a string is JSON already */
export function post(path, body) {
  const json = typeof body === "string" ? body : JSON.stringify(body);
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: json });
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof TypeError || !(error instanceof Error) ? "The server cannot be reached." : error.message;
}

/** @param {number} ms */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Gives run its events until its stream ends, and calls changed after each batch.
 * @type {(id: string, run: Run, signal: AbortSignal, changed: () => void) => Promise<void>}
 */
export async function readEvents(id, run, signal, changed) {
  const response = await request(runPath(id, "events"), { signal, headers: { "Last-Event-ID": String(run.seq) } });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (;;) {
    changed();
    const chunk = await reader?.read();
    if (!chunk || chunk.done) return;
    const lines = chunk.value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) run.apply(JSON.parse(line.slice("data:".length)));
  }
}
