// The HTTP API. The token travels only in a header, and no request waits for ever.

import { token } from "./token.js";

/** @import { RunEvent } from "./run.js" */
/** @import { Rest } from "./waits.js" */
/**
 * @typedef {Rest & { id: string, status: string, title: string, created: string, updated: string } & Partial<{
 *   parent: string, continues: string, workspace: string, draft: boolean, crashed: boolean,
 *   labels: Record<string, string>, approval: RunEvent }>} RunInfo
 * @typedef {Omit<RequestInit, "headers"> & { headers?: Record<string, string>, patience?: number }} Options
 */

/** How many milliseconds an answer may take. The server itself gives a stop ten seconds. */
export const patience = { usual: 20_000, files: 120_000, archive: 1_800_000 };

/** An answer from the server that asking again will not change. */
export class Refusal extends Error {}

/** @type {(id: string, ...rest: string[]) => string} */
export function runPath(...segments) {
  return `v1/runs/${segments.map(encodeURIComponent).join("/")}`;
}

/** @param {string} name */
export function workspacePath(name) {
  return `v1/workspaces/${encodeURIComponent(name)}`;
}

/**
 * Fires "unauthorized" on the window if the token is wrong. A patience of 0 leaves the timing to the caller.
 * @param {string} path
 * @param {Options} options
 */
export async function request(path, { patience: ms = patience.usual, ...options } = {}) {
  const sent = token.get();
  const headers = { Authorization: `Bearer ${sent}`, ...options.headers };
  const signal = AbortSignal.any([options.signal ?? [], ms ? AbortSignal.timeout(ms) : []].flat());
  const response = await fetch(path, { ...options, headers, signal, cache: "no-store" });
  if (response.ok) return response;
  if (response.status === 401 && sent === token.get()) dispatchEvent(new Event("unauthorized"));
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? `The server answered ${response.status}.`;
  throw response.status < 500 && response.status !== 429 ? new Refusal(message) : new Error(message);
}

/** @type {(path: string, options?: Options) => Promise<any>} */
export async function get(path, options) {
  return (await request(path, options)).json();
}

/** @type {(path: string, body?: object | string, options?: Options) => Promise<any>} a string is JSON already */
export function post(path, body, options = {}) {
  const json = typeof body === "string" ? body : JSON.stringify(body);
  return get(path, { ...options, method: "POST", headers: { ...options.headers, "Content-Type": "application/json" }, body: json });
}

/** @type {Map<string, string>} by request, while it is not known whether the server has taken it */
const unsettledKeys = new Map();

/**
 * Is post for a request that must not count twice when it is tried again after a lost answer.
 * @type {(path: string, body: object | string, options?: Options) => Promise<any>}
 */
export async function postOnce(path, body, options) {
  const json = typeof body === "string" ? body : JSON.stringify(body);
  const key = unsettledKeys.get(path + json) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsettledKeys.set(path + json, key);
  try {
    const answer = await post(path, json, { ...options, headers: { "Idempotency-Key": key } });
    unsettledKeys.delete(path + json);
    return answer;
  } catch (error) {
    if (error instanceof Refusal) unsettledKeys.delete(path + json);
    throw error;
  }
}

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof TypeError || !(error instanceof Error)) return "The server cannot be reached.";
  return error.name === "TimeoutError" ? "The server did not answer in time." : error.message;
}
