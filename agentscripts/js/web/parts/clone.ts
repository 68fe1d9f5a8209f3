import { exception, load } from "../load.ts";
import type { File } from "./blob.ts";
import { kindOf } from "../values.ts";

const errors = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** Built-in kinds whose state a copy of their properties would lose. */
const uncloneable =
  /^(Weak(Map|Set|Ref)|FinalizationRegistry|Promise|Symbol|(Async)?Generator|.*Iterator|URL(SearchParams)?|Headers|Request|Response|FormData|CryptoKey|Abort(Signal|Controller)|.*Stream|SharedArrayBuffer)$/;

const refusal = (what: string) => exception("DataCloneError", `${what} cannot be cloned`);

function define(object: object, key: string, value: unknown, enumerable = true): void {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

/** Copies an object that holds no values of the loop's, or returns undefined for any other. */
function copyLeaf(value: object, clone: <T>(value: T) => T): object | undefined {
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof DataView) return new DataView(clone(value.buffer), value.byteOffset, value.byteLength);
  const kind = kindOf(value);
  if (ArrayBuffer.isView(value)) {
    return new (Reflect.get(globalThis, kind))(clone(value.buffer), value.byteOffset, (value as Uint8Array).length);
  }
  if (/^(Boolean|Number|String|BigInt)$/.test(kind)) return Object(value.valueOf());
  if (kind === "DOMException") return exception((value as Error).name, (value as Error).message);
  if (kind === "Blob") return new (load("blob").Blob)([value], value);
  if (kind === "File") return new (load("blob").File)([value], (value as File).name, value);
  if (uncloneable.test(kind)) throw refusal(`a ${kind}`);
  return undefined;
}

function emptyLike(value: object): object {
  if (Array.isArray(value)) return Object.assign([], { length: value.length });
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Error) return new (errors.find(({ name }) => name === value.name) ?? Error)(value.message);
  return {};
}

function fill(copy: object, value: object, clone: <T>(value: T) => T): void {
  if (value instanceof Map) {
    for (const [key, item] of value) (copy as typeof value).set(clone(key), clone(item));
  } else if (value instanceof Set) {
    for (const item of value) (copy as typeof value).add(clone(item));
  } else if (value instanceof Error) {
    define(copy, "stack", value.stack, false);
    if (Object.hasOwn(value, "cause")) define(copy, "cause", clone(value.cause), false);
  } else {
    for (const [key, item] of Object.entries(value)) define(copy, key, clone(item));
  }
}

export function structuredClone<T>(original: T, options?: { transfer?: Iterable<unknown> }): T {
  const transferred = [...(options?.transfer ?? [])].map((buffer) => {
    if (buffer instanceof ArrayBuffer && !buffer.detached) return buffer;
    throw exception("DataCloneError", "only an ArrayBuffer can be transferred, and only once");
  });
  const copies = new Map<object, object>();
  const unfilled: [copy: object, value: object][] = []; // a queue, so that depth needs no stack
  const clone = <Value>(value: Value): Value => {
    if (typeof value === "function" || typeof value === "symbol") throw refusal(`a ${typeof value}`);
    if (typeof value !== "object" || value === null) return value;
    let copy = copies.get(value) ?? copyLeaf(value, clone);
    if (!copy) unfilled.push([(copy = emptyLike(value)), value]);
    copies.set(value, copy);
    return copy as Value;
  };
  const result = clone(original);
  for (const [copy, value] of unfilled) fill(copy, value, clone);
  for (const buffer of transferred) buffer.transfer(0);
  return result;
}
