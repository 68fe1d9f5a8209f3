// A locale has over 2,000 date patterns, and FormatJS takes a second to parse them all.
// So it is given only those whose fields have been asked for.

/** The letters of CLDR's skeletons that each option calls for. Those of a plain date are always kept. */
const lettersOf = {
  era: "G",
  weekday: "Ec",
  dayPeriod: "BhH",
  hour: "hH",
  minute: "m",
  second: "s",
  fractionalSecondDigits: "s",
  timeZoneName: "zvO",
  dateStyle: "Ec",
  timeStyle: "hHmszvO",
};

export interface DateData {
  data: {
    formats: Record<string, Record<string, string>>;
    intervalFormatTemplates: Record<"dates" | "times", [skeleton: string, ...unknown[]][]>;
  };
}

/** Adds the letters that options call for to those that earlier ones did. */
export function lettersFor(options: Record<string, unknown>, earlier = "yMLd"): string {
  const wanted = Object.entries(lettersOf).flatMap(([option, letters]) => (options[option] === undefined ? [] : [...letters]));
  return [...new Set([...earlier, ...wanted])].join("");
}

/** Returns a locale's data without the patterns that have other letters. */
export function withOnly(letters: string, { data }: DateData): DateData {
  const others = new RegExp(`(?![${letters}])[GEcBhHmszvO]`);
  const isKept = ([skeleton]: [string, ...unknown[]]) => !others.test(skeleton);
  const kept = (patterns: Record<string, string>) => Object.fromEntries(Object.entries(patterns).filter(isKept));
  const formats = Object.fromEntries(Object.entries(data.formats).map(([calendar, patterns]) => [calendar, kept(patterns)]));
  const { dates, times } = data.intervalFormatTemplates;
  return { data: { ...data, formats, intervalFormatTemplates: { dates: dates.filter(isKept), times: times.filter(isKept) } } };
}
