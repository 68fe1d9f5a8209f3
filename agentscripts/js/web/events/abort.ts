import { DOMException } from "./exception.ts";
import { Event, EventTarget } from "./target.ts";

interface State {
  reason?: unknown;
  /** When a time-out will abort the signal. */
  deadline: number;
  /** The signals made from this one by `any`. */
  followers: AbortSignal[];
}

const states = new WeakMap<object, State>();
const stateOf = (signal: AbortSignal) => states.get(signal) as State;
const permit = Symbol("permit");

function newSignal(deadline = Infinity): AbortSignal {
  const signal = new AbortSignal(permit);
  states.set(signal, { deadline, followers: [] });
  return signal;
}

function abort(first: AbortSignal, reason: unknown = new DOMException("This operation was aborted", "AbortError")): void {
  if (first.aborted) return;
  // All are marked before any listener runs.
  const signals = new Set([first]);
  for (const signal of signals) {
    stateOf(signal).reason = reason;
    for (const follower of stateOf(signal).followers.splice(0)) if (!follower.aborted) signals.add(follower);
  }
  for (const signal of signals) signal.dispatchEvent(new Event("abort"));
}

/** Returns the time at which `AbortSignal.timeout` will abort a signal, or Infinity. */
export const deadlineOf = (signal: object): number => states.get(signal)?.deadline ?? Infinity;

export class AbortSignal extends EventTarget {
  #onabort: ((event: Event) => void) | null = null;
  readonly #callOnabort = (event: Event) => this.#onabort?.(event);

  constructor(given?: symbol) {
    if (given !== permit) throw new TypeError("an AbortSignal comes from an AbortController");
    super();
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = newSignal();
    abort(signal, reason);
    return signal;
  }

  static timeout(milliseconds: number): AbortSignal {
    if (!(milliseconds >= 0 && milliseconds < Infinity)) throw new TypeError("AbortSignal.timeout takes milliseconds");
    const signal = newSignal(Date.now() + Number(milliseconds));
    const expire = () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    __rssrun.moveToBackground(setTimeout(expire, milliseconds));
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const sources = [...signals];
    const aborted = sources.find((source) => source.aborted);
    if (aborted) return AbortSignal.abort(aborted.reason);
    const signal = newSignal(Math.min(...sources.map(deadlineOf)));
    for (const source of sources) {
      if (states.has(source)) stateOf(source).followers.push(signal);
      else source.addEventListener("abort", () => abort(signal, source.reason)); // a package's own polyfill
    }
    return signal;
  }

  get aborted(): boolean {
    return this.reason !== undefined;
  }

  get reason(): unknown {
    return stateOf(this).reason;
  }

  get onabort() {
    return this.#onabort;
  }

  set onabort(handler) {
    this.#onabort = typeof handler === "function" ? handler : null;
    this.addEventListener("abort", this.#callOnabort);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

export class AbortController {
  readonly #signal = newSignal();

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}
