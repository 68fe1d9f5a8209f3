const warned = new Set<string>();

/** Writes a note to the loop's log, once. */
export function warn(note: string): void {
  if (!warned.has(note)) __rssrun.log(`rssrun: ${note}\n`);
  warned.add(note);
}
