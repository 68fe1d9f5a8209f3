import { newFormatter } from "../intl/formatters.ts";
import { knownTag, serviceNames, service } from "../intl/library.ts";
import { load } from "../load.ts";

export { methods } from "../intl/methods.ts";

/** Stands for a class that is loaded only once it is used, so that asking whether it exists costs nothing. */
function lazyClass(name: string, loaded: () => { prototype: object }, make: (...args: never[]) => object, statics = {}) {
  const stand = Object.defineProperty(Object.assign(function () {}, statics), "name", { value: name });
  return new Proxy(stand, {
    get: (target, key) => (key === "prototype" ? loaded().prototype : Reflect.get(target, key)),
    apply: (_target, _self, args) => make(...(args as never[])),
    construct: (_target, args, subclass) => Object.setPrototypeOf(make(...(args as never[])), subclass.prototype),
  });
}

const supportedLocalesOf = (tags: string | string[] = []) => [...new Set([tags].flat().flatMap((tag) => knownTag(tag) ?? []))];

export const Intl: Record<string | symbol, unknown> = { [Symbol.toStringTag]: "Intl" };

for (const name of serviceNames) {
  Intl[name] = lazyClass(name, () => service(name), (locales, options) => newFormatter(name, locales, options), { supportedLocalesOf });
}

Intl.Collator = lazyClass("Collator", () => load("collation").Collator, (locales, options) => new (load("collation").Collator)(locales, options));

// Left undefined, these would fail with "not a function", which names nothing.
for (const name of ["DisplayNames", "Locale", "Segmenter", "getCanonicalLocales", "supportedValuesOf"]) {
  Intl[name] = function () {
    throw new TypeError(`Intl.${name} is not available in a loop`);
  };
}
