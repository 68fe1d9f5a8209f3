// Waits as promises. The host serves one request at a time, so once the script is
// idle, a single request waits for every message that is wanted, or until the next timer.

import * as wire from "./rssrun-wire.ts";

/** What the runtime tells of its timers. */
declare const __rssrunTimers: {
  soonest(): { delay: number; fire(): void } | undefined;
  whenIdle(callback: () => void): void;
};

/** The host takes no wait of more than a year, so a longer one takes several requests. */
const longestWait = 365 * 24 * 3600_000;

/** Keeps track of who awaits a timer or a message, so that it is waited for only while someone does. */
class Source {
  private readonly listeners = new Set<object>();
  readonly isMessage: boolean;
  private readonly setWanted: (wanted: boolean) => void;

  constructor(isMessage: boolean, setWanted: (wanted: boolean) => void) {
    this.isMessage = isMessage;
    this.setWanted = setWanted;
  }

  add(listener: object): void {
    if (this.listeners.add(listener).size === 1) this.setWanted(true);
  }

  remove(listener: object): void {
    if (this.listeners.delete(listener) && this.listeners.size === 0) this.setWanted(false);
  }
}

/** The promise of a source, or one made from that by `then`. The last of each chain is a listener. */
class Wait<T> extends Promise<T> {
  source: Source | undefined;

  // oxlint-disable-next-line no-thenable -- it is a promise
  override then<A = T, B = never>(
    fulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Wait<A | B> {
    const next = super.then(fulfilled, rejected) as Wait<A | B>;
    next.source = this.source;
    this.source?.add(next);
    this.source?.remove(this);
    return next;
  }
}

interface Settle<T> {
  resolve(value: T): void;
  reject(reason: unknown): void;
}

/** Calls `setWanted` at once, and then at each change until the promise is settled. */
function startWait<T>(isMessage: boolean, setWanted: (wanted: boolean, settle: Settle<T>) => void): Promise<T> {
  let settle: Settle<T>;
  let settled = false;
  const wait = new Wait<T>((resolve, reject) => {
    const once =
      <V>(finish: (value: V) => void) =>
      (value: V) => {
        settled = true;
        finish(value);
      };
    settle = { resolve: once<T>(resolve), reject: once(reject) };
  });
  wait.source = new Source(isMessage, (wanted) => settled || setWanted(wanted, settle));
  wait.source.add(wait);
  return wait;
}

// In a race with a message, the losers stop waiting until they are awaited again. Otherwise
// a lost wait would swallow the next message, and a lost sleep would hold up the run's end.
for (const name of ["race", "any"] as const) {
  const native = Promise[name] as (entries: unknown) => Promise<unknown>;
  const dropsLosers = function (this: PromiseConstructor, given: Iterable<unknown>): Promise<unknown> {
    const entries = typeof given?.[Symbol.iterator] === "function" ? [...given] : undefined;
    if (!entries?.some((entry) => entry instanceof Wait && entry.source?.isMessage)) {
      return native.call(this, entries ?? given);
    }
    const listeners: Wait<unknown>[] = [];
    const listen = (wait: Wait<unknown>) => new Promise((resolve, reject) => listeners.push(wait.then(resolve, reject)));
    const contenders = entries.map((entry) => (entry instanceof Wait ? listen(entry) : entry));
    return native.call(this, contenders).finally(() => {
      for (const listener of listeners) listener.source?.remove(listener);
    });
  };
  Object.defineProperty(Promise, name, { value: dropsLosers });
}

/** Resolves after a time. A long one suspends the run, and replay does not wait. */
export function sleep(milliseconds: number): Promise<void> {
  let due: number | undefined;
  let timer: number | undefined;
  return startWait<void>(false, (wanted, { resolve }) => {
    if (!wanted) return clearTimeout(timer);
    timer = setTimeout(resolve, due === undefined ? milliseconds : due - Date.now());
    due ??= Date.now() + milliseconds;
  });
}

/** Resolves with the value of the oldest unread signal of a name. For a time-out, race it with `sleep`. */
export function nextSignal<Value = unknown>(name: string): Promise<Value> {
  return receive(String(name)) as Promise<Value>;
}

/** Resolves with the oldest unread message from a person. For a time-out, race it with `sleep`. */
export function nextInput(): Promise<string> {
  return receive(undefined) as Promise<string>;
}

/**
 * Waits for a person's message. With nobody there, the run is suspended meanwhile.
 * Timers' callbacks run as they fall due, but promises go on only afterwards: see `nextInput`.
 */
export function waitForInput(): string {
  for (;;) {
    const reply = untilNextTimer((timeout_ms) => wire.inputNext({ timeout_ms }));
    if (!reply.timed_out) return reply.text;
  }
}

/** Those who wait for a message, in order, each with a signal's name or, for input, undefined. */
const receivers = new Map<Settle<unknown>, string | undefined>();
let deliveryPlanned = false;

function receive(name: string | undefined): Promise<unknown> {
  return startWait(true, (wanted, settle) => {
    if (wanted) receivers.set(settle, name);
    else receivers.delete(settle);
    planDelivery();
  });
}

function planDelivery(): void {
  if (deliveryPlanned || receivers.size === 0) return;
  deliveryPlanned = true;
  __rssrunTimers.whenIdle(() => {
    deliveryPlanned = false;
    if (receivers.size > 0) deliver();
    planDelivery();
  });
}

function deliver(): void {
  const { message } = untilNextTimer((timeout_ms): Arrival => {
    try {
      return takeMessage(timeout_ms);
    } catch (refusal) {
      for (const receiver of receivers.keys()) receiver.reject(refusal);
      receivers.clear();
      return {};
    }
  });
  for (const [receiver, name] of receivers) {
    if (!message || name !== message.name) continue;
    receivers.delete(receiver);
    receiver.resolve(message.value);
    return;
  }
}

interface Arrival {
  timed_out?: boolean;
  message?: { name?: string; value: unknown };
}

function takeMessage(timeout_ms: number | undefined): Arrival {
  const wanted = new Set(receivers.values());
  const or_input = wanted.delete(undefined) || undefined;
  const [name, ...others] = wanted;
  if (name !== undefined) {
    const signal = wire.signalWait({ name, or_names: others.length > 0 ? (others as string[]) : undefined, or_input, timeout_ms });
    if (signal.timed_out) return signal;
    if (!signal.has_input) return { message: { name: signal.name ?? name, value: signal.value ?? null } };
  }
  const input = wire.inputNext({ timeout_ms });
  return input.timed_out ? input : { message: { value: input.text } };
}

/** Makes a request that may wait only until the next timer is due, and fires that timer if it does. */
function untilNextTimer<Reply extends { timed_out?: boolean }>(request: (timeout?: number) => Reply): Reply {
  const timer = __rssrunTimers.soonest();
  const reply = request(timer && Math.min(timer.delay, longestWait));
  if (reply.timed_out && timer && timer.delay <= longestWait) timer.fire();
  return reply;
}
