/** What the runtime, its parts and the SDK build on. The SDK declares `call` for itself. */
declare const __rssrun: Natives & Services;

/** What ../engine provides. */
interface Natives {
  /** Makes one request, and returns the parsed reply. */
  call(request: string): unknown;
  log(text: string): void;
  exit(failed: boolean): never;
  /** To UTF-8 and back, with U+FFFD for what is invalid. A byte order mark is kept. */
  encode(text: string): ArrayBuffer;
  decode(bytes: Uint8Array): string;
  /** The bytes follow from the run's seed. */
  fillRandom(bytes: Uint8Array): void;
  /** Milliseconds since the start, on a clock that moves only with a request or a sleep. */
  steadyTime(): number;
  sleepUntil(steadyTime: number): void;
  /** Evaluates an entry of the script. */
  evaluate(name: string): unknown;
  /** Looks up a place in the bundle in its source map. All count from 0. */
  originalPosition(line: number, column: number): [source: number, line: number, column: number] | undefined;
}

/** What index.ts adds. */
interface Services {
  /** Returns the exports of ../web/parts/NAME.ts, which is evaluated at the first call. */
  load<Exports = Record<string, unknown>>(name: string): Exports;
  /** Rewrites the stack traces in a text, keeping the author's frames alone. */
  tidyTrace(text: string): string;
  startTimer(id: number, milliseconds: number, callback: () => void): void;
  stopTimer(id: number): void;
  /** For the engine: returns the bundle, as a function. */
  compileLoop(): unknown;
  /** Keeps a timer from holding up the run's end, as `unref` does in Node.js. */
  moveToBackground(id: number): void;
  /** For the engine: waits for the next timer and fires it, or returns false if there is none. */
  fireNextTimer(): boolean;
  /** For the engine: the run fails with what this returns. */
  describeUncaught(thrown: unknown): string;
  /** For the bundler: stands in for a module of Node.js. */
  missingModule(name: string): unknown;
}
