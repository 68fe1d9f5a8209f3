// Makes FormatJS's formatters, and refuses what they would quietly answer with something else.

import { describeLocales, knownTag, prepare, prepareTimeZones, type ServiceName, service } from "./library.ts";
import { preferredTag } from "./locale.ts";

export type Options = Record<string, unknown>;

export const dateFields = ["weekday", "year", "month", "day"];
export const timeFields = ["dayPeriod", "hour", "minute", "second", "fractionalSecondDigits"];

export function newFormatter(name: ServiceName, locales: unknown, options: Options = {}): object {
  const tag = knownTag(preferredTag(locales));
  if (!tag) throw new RangeError(`Intl.${name} has no data for the locale "${preferredTag(locales)}"; it has ${describeLocales()}`);
  prepare(name, tag, options);
  if (name === "DateTimeFormat") checkTimeZone(tag, `${options.timeZone ?? "UTC"}`);

  const formatter = new (service(name))(tag, options);
  const resolved = formatter.resolvedOptions();
  for (const option of ["calendar", "numberingSystem"]) {
    if (options[option] !== undefined && option in resolved && options[option] !== resolved[option]) {
      throw new RangeError(`Intl.${name} does not support the ${option} "${options[option]}"`);
    }
  }
  if (name === "DateTimeFormat") adjustDates(formatter as unknown as Intl.DateTimeFormat, options, resolved);
  return formatter;
}

/** FormatJS's own error does not name the zone. */
function checkTimeZone(tag: string, timeZone: string): void {
  if (/^utc$/i.test(timeZone)) return;
  prepareTimeZones();
  try {
    void new (service("DateTimeFormat"))(tag, { timeZone, dateStyle: "short" });
  } catch (error) {
    throw error instanceof RangeError ? new RangeError(`Intl.DateTimeFormat has no data for the time zone "${timeZone}"`) : error;
  }
}

/** The year after which the data has no changes to or from summer time. */
const lastYearOfZones = 2099;

function adjustDates(formatter: Intl.DateTimeFormat, options: Options, resolved: Options): void {
  const fieldsOf = (set: Options) => [...dateFields, ...timeFields].filter((field) => set[field] !== undefined).join(", ");
  if (fieldsOf(options) && fieldsOf(options) !== fieldsOf(resolved)) {
    throw new RangeError(`Intl.DateTimeFormat has no pattern for just these fields: ${fieldsOf(options)}`);
  }
  const { format, formatToParts } = formatter;
  const checked = (date?: Date | number) => {
    if (resolved.timeZone !== "UTC" && new Date(Number(date)).getUTCFullYear() > lastYearOfZones) {
      throw new RangeError(`Intl.DateTimeFormat has no data for the time zone ${resolved.timeZone} after ${lastYearOfZones}`);
    }
    return date;
  };
  Object.defineProperties(formatter, {
    // As in Node.js and browsers, where CLDR's narrow space before AM broke too many programs.
    format: { value: (date?: Date) => format(checked(date)).replaceAll("\u202f", " "), configurable: true },
    formatToParts: { value: (date?: Date) => formatToParts.call(formatter, checked(date)), configurable: true },
  });
}
