const longestDelay = 2 ** 62 / 1e6; // the engine counts nanoseconds in 64 bits
const started = Date.now();
let lastId = 0;

type Callback = (...args: unknown[]) => void;

/** The timers that have yet to fire, in the order in which they were set. */
const pending = new Map<number, { due: number; fire(): void }>();

function arm(id: number, milliseconds: number, fire: () => void): void {
  pending.set(id, { due: Date.now() + milliseconds, fire });
  __rssrun.startTimer(id, milliseconds, fire);
}

/** Lets the SDK wait for a message in the time until the next timer. */
export const __rssrunTimers = {
  soonest(): { delay: number; fire(): void } | undefined {
    let first: { due: number; fire(): void } | undefined;
    for (const timer of pending.values()) {
      if (!first || timer.due < first.due) first = timer;
    }
    return first && { delay: Math.max(first.due - Date.now(), 0), fire: first.fire };
  },
  whenIdle(callback: () => void): void {
    __rssrun.startTimer(++lastId, 0, callback);
  },
};

function start(callback: Callback, delay: unknown, args: unknown[], repeat: boolean): number {
  if (typeof callback !== "function") throw new TypeError("a timer's callback must be a function");
  const id = ++lastId;
  const milliseconds = Math.ceil(Math.min(Math.max(Number(delay) || 0, repeat ? 1 : 0), longestDelay));
  const fire = () => {
    clearTimeout(id);
    if (repeat) arm(id, milliseconds, fire);
    callback(...args);
  };
  arm(id, milliseconds, fire);
  return id;
}

export function setTimeout(callback: Callback, delay?: number, ...args: unknown[]): number {
  return start(callback, delay, args, false);
}

export function setInterval(callback: Callback, delay?: number, ...args: unknown[]): number {
  return start(callback, delay, args, true);
}

export function clearTimeout(id?: number): void {
  pending.delete(Number(id));
  __rssrun.stopTimer(Number(id) || 0);
}

export const clearInterval = clearTimeout;

export function queueMicrotask(callback: () => void): void {
  Promise.resolve().then(() => callback());
}

export const performance = { timeOrigin: started, now: () => Date.now() - started };
