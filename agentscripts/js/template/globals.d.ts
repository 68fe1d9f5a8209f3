// A loop has the web's basics, with the types that they have in a web worker: console, timers, URL, fetch,
// streams, crypto and so on. It has few Node.js modules, and not all of a worker: see docs/javascript.md in rssrun.

/// <reference lib="webworker" />
/// <reference lib="webworker.iterable" />
/// <reference lib="webworker.asynciterable" />

/** A little of Node.js's `process`. It tells nothing of the machine. */
declare const process: {
  /** Holds none of the machine's variables. */
  env: Record<string, string | undefined>;
  /** Ends the run, and fails it unless the code is 0. */
  exit(code?: number): never;
  exitCode: number | undefined;
  nextTick(callback: () => void): void;
} & Record<"stdout" | "stderr", { write(text: string | Uint8Array): boolean }>;
