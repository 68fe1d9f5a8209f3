// Declares the web's globals. Each loads its part from ../web/parts when it is first read.

import { performance } from "./timers.ts";

const globalsOf = {
  blob: "Blob File FormData",
  clone: "structuredClone",
  crypto: "crypto CryptoKey",
  encoding: "atob btoa TextDecoder TextDecoderStream TextEncoder TextEncoderStream",
  events: "AbortController AbortSignal CustomEvent DOMException Event EventTarget",
  fetch: "fetch Headers Request Response",
  intl: "Intl",
  streams:
    "ByteLengthQueuingStrategy CountQueuingStrategy ReadableByteStreamController ReadableStream ReadableStreamBYOBReader " +
    "ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader TransformStream " +
    "TransformStreamDefaultController WritableStream WritableStreamDefaultController WritableStreamDefaultWriter",
  url: "URL URLSearchParams",
};

for (const [part, names] of Object.entries(globalsOf)) {
  for (const name of names.split(" ")) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      enumerable: false,
      get: () => __rssrun.load(part)[name],
      set(this: object | undefined, value) {
        Object.defineProperty(this ?? globalThis, name, { value, writable: true, configurable: true });
      },
    });
  }
}

for (const name of ["mark", "measure", "getEntries", "getEntriesByName", "getEntriesByType", "clearMarks", "clearMeasures"]) {
  Object.assign(performance, { [name]: (...args: unknown[]) => __rssrun.load<Methods[string]>("marks")[name](...args) });
}

type Methods = Record<string, Record<string, (...args: unknown[]) => unknown>>;

// The engine's own versions of these ignore the locale and the options.
for (const [owner, { prototype }, names] of [
  ["Array", Array, "toLocaleString"],
  ["BigInt", BigInt, "toLocaleString"],
  ["Date", Date, "toLocaleString toLocaleDateString toLocaleTimeString"],
  ["Number", Number, "toLocaleString"],
  ["String", String, "localeCompare toLocaleLowerCase toLocaleUpperCase"],
  ["TypedArray", Object.getPrototypeOf(Uint8Array), "toLocaleString"],
]) {
  for (const name of names.split(" ")) {
    const value = function (this: unknown, ...args: unknown[]) {
      return __rssrun.load<{ methods: Methods }>("intl").methods[owner][name](this, ...args);
    };
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
}
