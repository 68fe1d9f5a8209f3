// A loop has the web's basics, with the types that they have in a web worker: console, timers, URL, fetch,
// streams, crypto and so on. It has no Node.js modules, and not all of a worker: see docs/javascript.md in rssrun.

/// <reference lib="webworker" />
/// <reference lib="webworker.iterable" />
/// <reference lib="webworker.asynciterable" />
