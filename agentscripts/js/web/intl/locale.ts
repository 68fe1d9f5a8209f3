/** Returns the tag that a `locales` argument prefers. A loop's own locale is en-US on every machine. */
export function preferredTag(locales: unknown): string {
  const [first = "default"] = [locales].flat();
  if (first === null) throw new TypeError("a locale cannot be null");
  return first === "default" ? "en-US" : `${first}`;
}

export const languageOf = (tag: string) => tag.split("-")[0].toLowerCase();
