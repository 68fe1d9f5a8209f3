import { DOMException } from "./exception.ts";

type Callback = ((event: Event) => void) | { handleEvent(event: Event): void };

interface Options {
  capture?: boolean;
  once?: boolean;
  signal?: EventTarget & { aborted: boolean };
}

/** The events for which no further listener is to be called. */
const stopped = new WeakSet<Event>();

export class Event {
  static readonly NONE = 0;
  static readonly CAPTURING_PHASE = 1;
  static readonly AT_TARGET = 2;
  static readonly BUBBLING_PHASE = 3;

  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly composed: boolean;
  readonly timeStamp = performance.now();
  readonly isTrusted = false;
  target: EventTarget | null = null;
  currentTarget: EventTarget | null = null;
  defaultPrevented = false;
  cancelBubble = false;

  constructor(type: string, init?: EventInit) {
    if (type === undefined) throw new TypeError("an Event needs a type");
    this.type = `${type}`;
    this.bubbles = Boolean(init?.bubbles);
    this.cancelable = Boolean(init?.cancelable);
    this.composed = Boolean(init?.composed);
  }

  get eventPhase(): number {
    return this.currentTarget ? Event.AT_TARGET : Event.NONE;
  }

  composedPath(): EventTarget[] {
    return this.currentTarget ? [this.currentTarget] : [];
  }

  preventDefault(): void {
    this.defaultPrevented = this.cancelable;
  }

  stopPropagation(): void {
    this.cancelBubble = true;
  }

  stopImmediatePropagation(): void {
    this.cancelBubble = true;
    stopped.add(this);
  }
}

export class CustomEvent extends Event {
  readonly detail: unknown;

  constructor(type: string, init?: CustomEventInit) {
    super(type, init);
    this.detail = init?.detail ?? null;
  }
}

const captures = (options?: Options | boolean) => Boolean(typeof options === "object" ? options?.capture : options);

export class EventTarget {
  readonly #listeners = new Map<string, Map<Callback, { once: boolean }>>();

  #listenersOf(type: string, capture: boolean) {
    const key = `${capture} ${type}`;
    const listeners = this.#listeners.get(key) ?? new Map<Callback, { once: boolean }>();
    this.#listeners.set(key, listeners);
    return listeners;
  }

  addEventListener(type: string, callback: Callback | null, options?: Options | boolean): void {
    const { once, signal }: Options = Object(options);
    const listeners = this.#listenersOf(type, captures(options));
    if (!callback || signal?.aborted || listeners.has(callback)) return;
    const listener = { once: Boolean(once) };
    listeners.set(callback, listener);
    signal?.addEventListener("abort", () => listeners.get(callback) === listener && listeners.delete(callback));
  }

  removeEventListener(type: string, callback: Callback, options?: Options | boolean): void {
    this.#listenersOf(type, captures(options)).delete(callback);
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw new TypeError("dispatchEvent takes an Event");
    if (event.currentTarget) throw new DOMException("the event is already being dispatched", "InvalidStateError");
    event.target = event.currentTarget = this;
    for (const capture of [true, false]) {
      const listeners = this.#listenersOf(event.type, capture);
      for (const [callback, listener] of Array.from(listeners)) {
        if (stopped.has(event) || listeners.get(callback) !== listener) continue;
        if (listener.once) listeners.delete(callback);
        notify(callback, event);
      }
    }
    event.currentTarget = null;
    stopped.delete(event);
    return !event.defaultPrevented;
  }
}

/** What a listener throws is uncaught, and does not reach whoever dispatched the event. */
function notify(callback: Callback, event: Event): void {
  try {
    if (typeof callback === "function") callback.call(event.currentTarget, event);
    else callback.handleEvent(event);
  } catch (error) {
    void Promise.reject(error);
  }
}
