// Loads FormatJS, and its data for one locale at a time.

import { type DateData, lettersFor, withOnly } from "./patterns.ts";

/** One of FormatJS's classes. */
export interface Service {
  new (locale: string, options?: object): { resolvedOptions(): Record<string, unknown> };
  __addLocaleData(data: object): void;
}

const partOf = {
  DateTimeFormat: "intl-dates",
  ListFormat: "intl-phrases",
  NumberFormat: "intl-numbers",
  PluralRules: "intl-numbers",
  RelativeTimeFormat: "intl-phrases",
};

export type ServiceName = keyof typeof partOf;
export const serviceNames = Object.keys(partOf) as ServiceName[];

const needs: Partial<Record<ServiceName, ServiceName>> = {
  DateTimeFormat: "NumberFormat",
  NumberFormat: "PluralRules",
  RelativeTimeFormat: "NumberFormat",
};

/** The tags that each part of locale data answers for. Another region may write differently, so none falls back. */
const tagsOf = {
  en: ["en-US", "en"],
  "en-GB": ["en-GB"],
  "en-CA": ["en-CA"],
  de: ["de-DE", "de"],
  es: ["es-ES", "es"],
  fr: ["fr-FR", "fr"],
  ja: ["ja-JP", "ja"],
  zh: ["zh-CN", "zh"],
};

/** Returns the known spelling of a tag, or undefined if there is no data for it. */
export function knownTag(tag: string): string | undefined {
  return Object.values(tagsOf)
    .flat()
    .find((known) => known.toLowerCase() === tag.toLowerCase());
}

export const describeLocales = () =>
  Object.values(tagsOf)
    .map(([tag]) => tag)
    .join(", ");

/** FormatJS looks for its peers in the global Intl as it loads, and hands its data over there. */
function loadWithIntl(part: string, intl: object): object {
  const visible = Object.getOwnPropertyDescriptor(globalThis, "Intl");
  Object.defineProperty(globalThis, "Intl", { value: intl, configurable: true });
  try {
    return __rssrun.load(part);
  } finally {
    if (visible) Object.defineProperty(globalThis, "Intl", visible);
    else Reflect.deleteProperty(globalThis, "Intl");
  }
}

/** The Intl that FormatJS sees. It is only given tags that are canonical already. */
const library: Partial<Record<ServiceName, Service>> = Object.assign(Object.create(null), {
  getCanonicalLocales: (tags: string | string[] = []) => [tags].flat(),
});

export function service(name: ServiceName): Service {
  if (!library[name]) Object.assign(library, loadWithIntl(partOf[name], library));
  return library[name] as Service;
}

const localeData = new Map<string, Partial<Record<ServiceName, object>>>();

function dataOf(tag: string) {
  const [locale] = Object.entries(tagsOf).find(([, tags]) => tags.includes(tag)) as [string, string[]];
  let data = localeData.get(locale);
  if (!data) {
    const found = (data = {});
    const collector = (name: string) => ({ __addLocaleData: (given: object) => Object.assign(found, { [name]: given }) });
    loadWithIntl(`locale-${locale}`, Object.fromEntries(serviceNames.map((name) => [name, collector(name)])));
    localeData.set(locale, data);
  }
  return data;
}

/** The services and tags that have their data, with the letters of the date patterns in it. */
const prepared = new Map<string, string>();

/** Gives a service, and those that it uses, the data that it needs for a known tag and some options. */
export function prepare(name: ServiceName, tag: string, options: Record<string, unknown> = {}): void {
  const key = `${name} ${tag}`;
  const letters = name === "DateTimeFormat" ? lettersFor(options, prepared.get(key)) : "";
  if (prepared.get(key) === letters) return;
  if (needs[name]) prepare(needs[name], tag);
  const data = dataOf(tag)[name];
  service(name).__addLocaleData({ ...(letters ? withOnly(letters, data as DateData) : data), locale: tag });
  prepared.set(key, letters);
}

let hasTimeZones = false;

export function prepareTimeZones(): void {
  if (!hasTimeZones) loadWithIntl("time-zones", { DateTimeFormat: service("DateTimeFormat") });
  hasTimeZones = true;
}
