// Model calls as promises. The host serves one request at a time, so the calls that the
// script has started by the time it is idle go out together, in the order in which they were made.

import { HostError, request } from "./rssrun-bridge.ts";
import type * as wire from "./rssrun-wire.ts";

/** The most calls that the host runs at once. */
const maxCalls = 100;
/** A request may hold 16 MiB, and a character takes up to three bytes. */
const maxCharacters = 5 << 20;

interface Settle {
  resolve(answer: wire.Answer): void;
  reject(reason: unknown): void;
}

interface Ready extends Settle {
  call: wire.BatchCall;
}

let ready: Ready[] = [];
const unprepared: (Settle & { prepare(): wire.BatchCall })[] = [];
let planned = false;

/**
 * Makes a model call together with the others that are waiting. A function is called only
 * once there is room for its call, so that a wide fan-out needs few threads at a time.
 */
export function askTogether(call: wire.BatchCall | (() => wire.BatchCall)): Promise<wire.Answer> {
  return new Promise((resolve, reject) => {
    if (typeof call === "function") unprepared.push({ prepare: call, resolve, reject });
    else ready.push({ call, resolve, reject });
    plan();
  });
}

// A wait for a message gives way to a timer, so it cannot hold up the calls.
function plan(): void {
  if (planned || ready.length + unprepared.length === 0) return;
  planned = true;
  setTimeout(() => {
    planned = false;
    prepareMore();
    send(takeBatch());
    plan();
  });
}

function prepareMore(): void {
  for (const { prepare, resolve, reject } of unprepared.splice(0, Math.max(maxCalls - ready.length, 0))) {
    try {
      ready.push({ call: prepare(), resolve, reject });
    } catch (error) {
      reject(error);
    }
  }
}

/** A second call on a thread waits for the next batch. */
function takeBatch(): Ready[] {
  const batch = new Map<string, Ready>();
  ready = ready.filter((each) => {
    if (batch.size === maxCalls || batch.has(each.call.thread)) return true;
    batch.set(each.call.thread, each);
    return false;
  });
  return [...batch.values()];
}

function send(batch: Ready[]): void {
  if (batch.length > 1) {
    if (sendWhole(batch)) return;
    // Halves mend a batch that is too large, and keep a malformed call from failing the others.
    send(batch.slice(0, batch.length >> 1));
    return send(batch.slice(batch.length >> 1));
  }
  for (const { call, resolve, reject } of batch) {
    try {
      resolve(request("provider.call", call));
    } catch (error) {
      reject(error);
    }
  }
}

/** Reports whether the host took the batch. If not, none of its calls was made. */
function sendWhole(batch: Ready[]): boolean {
  const calls = batch.map((each) => each.call);
  let results: wire.BatchResult[];
  try {
    if (JSON.stringify(calls).length > maxCharacters) return false;
    results = request<wire.BatchReply>("provider.batch", { calls, concurrency: calls.length }).results;
  } catch {
    return false;
  }
  results.forEach((result, i) => (result.error ? batch[i].reject(new HostError(result.error)) : batch[i].resolve(result)));
  return true;
}
