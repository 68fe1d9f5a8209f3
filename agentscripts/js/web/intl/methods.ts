// The toLocale… methods of the built-in classes, each with its receiver as the first parameter.

import { load } from "../load.ts";
import { dateFields, newFormatter, type Options, timeFields } from "./formatters.ts";
import { languageOf, preferredTag } from "./locale.ts";

const recent = new Map<string, object>();
const maxRecent = 32;

/** Making a formatter costs far more than using one. */
function reused<Made extends object>(name: string, locales: unknown, given: Options | undefined, make: (options: Options) => Made): Made {
  const options: Options = {};
  for (const option in given) options[option] = given[option];
  const key = JSON.stringify([name, preferredTag(locales), options]);
  const made = recent.get(key) ?? make(options);
  if (recent.size > maxRecent) recent.clear();
  recent.set(key, made);
  return made as Made;
}

function formatNumber(value: number | bigint, locales?: unknown, options?: Options): string {
  const make = (all: Options) => newFormatter("NumberFormat", locales, all) as Intl.NumberFormat;
  return reused("number", locales, options, make).format(value.valueOf());
}

const wholeDate = { year: "numeric", month: "numeric", day: "numeric" };
const wholeTime = { hour: "numeric", minute: "numeric", second: "numeric" };

/** Makes a method that shows `defaults` unless one of `fields` or a style is asked for. */
function dateMethod(name: string, fields: string[], defaults: Options, refusedStyle?: string) {
  return (date: Date, locales?: unknown, options?: Options): string => {
    if (Number.isNaN(date.getTime())) return "Invalid Date";
    const make = (all: Options) => {
      if (refusedStyle && all[refusedStyle] !== undefined) throw new TypeError(`${name} does not take ${refusedStyle}`);
      const isChosen = [...fields, "dateStyle", "timeStyle"].some((field) => all[field] !== undefined);
      return newFormatter("DateTimeFormat", locales, isChosen ? all : { ...all, ...defaults }) as Intl.DateTimeFormat;
    };
    return reused(name, locales, options, make).format(date);
  };
}

/** These languages have rules of their own for the case of some letters. */
function caseMethod(name: string, convert: (text: string) => string) {
  return (text: string, locales?: unknown): string => {
    const tag = preferredTag(locales);
    if (/^(az|el|hy|lt|tr)$/.test(languageOf(tag))) throw new RangeError(`${name} does not support the locale "${tag}"`);
    return convert(`${text}`);
  };
}

function formatList(items: ArrayLike<Date | null>, locales?: string, options?: object): string {
  return Array.from(items, (item) => item?.toLocaleString(locales, options) ?? "").join(",");
}

let plainCollator: { compare(a: string, b: string): number } | undefined;

function localeCompare(text: string, other: string, locales?: unknown, options?: Options): number {
  const make = (all?: Options) => new (load("collation").Collator)(locales, all);
  const isPlain = locales === undefined && options === undefined;
  return (isPlain ? (plainCollator ??= make()) : reused("collator", locales, options, make)).compare(text, other);
}

export const methods = {
  Array: { toLocaleString: formatList },
  BigInt: { toLocaleString: formatNumber },
  Date: {
    toLocaleString: dateMethod("toLocaleString", [...dateFields, ...timeFields], { ...wholeDate, ...wholeTime }),
    toLocaleDateString: dateMethod("toLocaleDateString", dateFields, wholeDate, "timeStyle"),
    toLocaleTimeString: dateMethod("toLocaleTimeString", timeFields, wholeTime, "dateStyle"),
  },
  Number: { toLocaleString: formatNumber },
  String: {
    localeCompare,
    toLocaleLowerCase: caseMethod("toLocaleLowerCase", (text) => text.toLowerCase()),
    toLocaleUpperCase: caseMethod("toLocaleUpperCase", (text) => text.toUpperCase()),
  },
  TypedArray: { toLocaleString: formatList },
};
