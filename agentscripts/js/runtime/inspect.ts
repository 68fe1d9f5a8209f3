const maxDepth = 5;
const maxItems = 100;

/** Describes a value for a person. `parents` are the objects that hold it. */
export function inspect(value: unknown, parents: object[] = []): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
  if (typeof value !== "object" || value === null) return String(value);
  if (parents.includes(value)) return "[Circular]";
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp) return String(value);
  if (parents.length === maxDepth) return "[…]";

  const inner = (item: unknown) => inspect(item, [...parents, value]);
  if (value instanceof Error) return describeError(value, inner);
  if (Array.isArray(value)) return `[${list(value, inner)}]`;
  if (value instanceof Set) return `Set {${list([...value], inner)}}`;
  if (value instanceof Map) return `Map {${list([...value], ([key, item]) => `${inner(key)} => ${inner(item)}`)}}`;
  const tag = String(Reflect.get(value, Symbol.toStringTag));
  if (tag === "URL") return `URL ${inner(String(value))}`;
  if (/^(Headers|URLSearchParams|FormData)$/.test(tag)) return `${tag} ${inner([...(value as Iterable<unknown>)])}`;
  const kind = Object.getPrototypeOf(value)?.constructor?.name;
  const fields = list(Object.entries(value), ([key, item]) => `${key}: ${inner(item)}`);
  return kind && kind !== "Object" ? `${kind} {${fields}}` : `{${fields}}`;
}

function list<Item>(items: Item[], describe: (item: Item) => string): string {
  const shown = items.slice(0, maxItems).map((item) => describe(item));
  if (items.length > maxItems) shown.push(`… ${items.length - maxItems} more`);
  return shown.length > 0 ? ` ${shown.join(", ")} ` : "";
}

// A fault carries only the end of the log, and the start of the message must be in it.
const maxMessage = 2000;

function describeError(error: Error, inner: (item: unknown) => string): string {
  const heading = Error.prototype.toString.call(error);
  const frames = `\n${String(error.stack).replace(heading, "")}`.match(/\n {4}at .*/g) ?? [];
  const short = heading.length > maxMessage ? `${heading.slice(0, maxMessage)}…` : heading;
  const causes = error instanceof AggregateError ? error.errors : "cause" in error ? [error.cause] : [];
  return [__rssrun.tidyTrace(short + frames.join("")), ...causes.map(inner)].join("\nCaused by: ");
}
