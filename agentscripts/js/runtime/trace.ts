// Stack traces as Node.js prints them, with the author's own files and lines.

const maxFrames = 20;

interface CallSite {
  getFileName(): string;
  getLineNumber(): number;
  getColumnNumber(): number;
}

const errors = Error as unknown as {
  stackTraceLimit: number;
  prepareStackTrace?: (error: Error, sites: CallSite[]) => unknown;
  captureStackTrace(target: object, above?: unknown): void;
};

let sources: string[] | undefined;

/** Returns a frame of the engine's as the author should see it, or "" if it is none of theirs. */
function tidyFrame(frame: string): string {
  if (/ \((native|missing)\)$/.test(frame)) return "";
  const [, name, entry, line, column] = /^ {4}at (?:(.*) \()?rssrun:([^:]*):(\d+):(\d+)\)?$/.exec(frame) ?? [];
  if (entry === undefined) return frame;
  const original = entry === "bundle" && __rssrun.originalPosition(Number(line) - 1, Number(column) - 1);
  if (!original) return "";
  sources ??= __rssrun.evaluate("sources") as string[];
  const file = sources[original[0]];
  if (!file) return "";
  const place = `${file}:${original[1] + 1}:${original[2] + 1}`;
  return `    at ${name && name !== "<anonymous>" ? `${name} (${place})` : place}`;
}

export function tidyTrace(text: string): string {
  const lines: string[] = [];
  let frames = 0;
  for (const line of text.trimEnd().split("\n")) {
    if (!line.startsWith("    at ")) {
      lines.push(line);
      frames = 0;
    } else if (frames < maxFrames) {
      const frame = tidyFrame(line);
      if (frame) lines.push(frame);
      if (frame) frames++;
    }
  }
  return lines.join("\n");
}

function withHeading(error: object, frames: unknown): unknown {
  if (typeof frames !== "string") return frames;
  const heading = Error.prototype.toString.call(error);
  const tidy = tidyTrace(frames);
  return tidy ? `${heading}\n${tidy}` : heading;
}

function setStack(this: object, value: unknown): void {
  Object.defineProperty(this, "stack", { value, writable: true, configurable: true });
}

/** QuickJS keeps only the frames. They are rewritten when read, as most errors' never are. */
export function tidyErrorStacks(): void {
  errors.stackTraceLimit = maxFrames + 10; // ours are dropped
  const rawStack = Object.getOwnPropertyDescriptor(Error.prototype, "stack")?.get;
  // oxlint-disable-next-line no-extend-native
  Object.defineProperty(Error.prototype, "stack", {
    get() {
      return withHeading(this, rawStack?.call(this));
    },
    set: setStack,
  });
  const capture = errors.captureStackTrace;
  errors.captureStackTrace = function captureStackTrace(target, above) {
    capture(target, above ?? captureStackTrace);
    if (errors.prepareStackTrace) return;
    const frames = (target as Error).stack;
    Object.defineProperty(target, "stack", { get: () => withHeading(target, frames), set: setStack });
  };
}

/** QuickJS traces a bad regular expression twice, and would keep the first trace, which lacks its place. */
export function compileLoop(): unknown {
  errors.prepareStackTrace = (_, [site]) =>
    site?.getFileName() === "rssrun:bundle"
      ? `    at rssrun:bundle:${site.getLineNumber()}:${site.getColumnNumber()}`
      : undefined;
  const loop = __rssrun.evaluate("bundle");
  errors.prepareStackTrace = undefined;
  return loop;
}
