// Requests to the host.

import type { Failure } from "./rssrun-wire.ts";

/** A request that the host refused. If nothing catches it, the run fails with its code. */
export class HostError extends Error implements Failure {
  override name = "HostError";
  readonly code: string;
  readonly retryable: boolean;
  /** The model's context window, when an overflow gave it away. */
  readonly window: number | undefined;

  constructor(failure: Failure & { retryable?: boolean; window?: number }) {
    super(failure.message);
    this.code = failure.code;
    this.retryable = failure.retryable ?? false;
    this.window = failure.window;
  }

  /** Marks it for the engine, which does not share this class. */
  get [Symbol.for("rssrun.HostError")](): true {
    return true;
  }
}

declare const __rssrun: { call(request: string): { ok: boolean; error: Failure } };

/** Sends one request to the host. The rest of the SDK is built on it. */
export function request<Reply = Record<string, unknown>>(op: string, fields: object = {}): Reply {
  const reply = __rssrun.call(JSON.stringify({ op, ...fields }, wellFormed));
  if (!reply.ok) throw new HostError(reply.error);
  return reply as Reply;
}

// Slicing a string can leave half of a surrogate pair, which UTF-8 cannot carry.
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}
