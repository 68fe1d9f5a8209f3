// The methods of `performance` that keep marks and measures.

import { exception } from "../load.ts";

interface Entry {
  name: string;
  entryType: string;
  startTime: number;
  duration: number;
  detail: unknown;
}

let entries: Entry[] = [];

function record(entry: Entry): Entry {
  entries.push(entry);
  return entry;
}

function timeOf(mark: string | number | undefined): number | undefined {
  if (typeof mark !== "string") return mark;
  const found = entries.findLast(({ name, entryType }) => name === mark && entryType === "mark");
  if (!found) throw exception("SyntaxError", `there is no mark "${mark}"`);
  return found.startTime;
}

export function mark(name: string, { startTime = performance.now(), detail = null }: PerformanceMarkOptions = {}): Entry {
  return record({ name: `${name}`, entryType: "mark", startTime, duration: 0, detail });
}

export function measure(name: string, from?: string | PerformanceMeasureOptions, to?: string): Entry {
  const { start, end = to, duration, detail = null }: PerformanceMeasureOptions = typeof from === "object" ? from : { start: from };
  const [first, last] = [timeOf(start), timeOf(end)];
  const endTime = last ?? (first !== undefined && duration !== undefined ? first + duration : performance.now());
  const startTime = first ?? (duration === undefined ? 0 : endTime - duration);
  return record({ name: `${name}`, entryType: "measure", startTime, duration: endTime - startTime, detail });
}

const matching = (name?: string, type?: string) => (entry: Entry) =>
  entry.name === (name ?? entry.name) && entry.entryType === (type ?? entry.entryType);

export const getEntries = () => entries.toSorted((a, b) => a.startTime - b.startTime);
export const getEntriesByName = (name: string, type?: string) => getEntries().filter(matching(name, type));
export const getEntriesByType = (type: string) => getEntries().filter(matching(undefined, type));

const clearing = (type: string) => (name?: string) => {
  entries = entries.filter((entry) => !matching(name, type)(entry));
};

export const clearMarks = clearing("mark");
export const clearMeasures = clearing("measure");
