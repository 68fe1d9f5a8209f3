import { inspect } from "./inspect.ts";
import { tidyTrace } from "./trace.ts";

/** Describes what nothing caught, but for a HostError, which fails the run with its own code. */
export function describeUncaught(thrown: unknown): string {
  if (thrown instanceof Error && Symbol.for("rssrun.HostError") in thrown && "code" in thrown) {
    const message = tidyTrace(String(thrown.stack)).replace(/^\w*Error: /, "");
    __rssrun.call(JSON.stringify({ op: "run.finish", error: { code: thrown.code, message: message.toWellFormed() } }));
  }
  const overflow = thrown instanceof RangeError && thrown.message === "Maximum call stack size exceeded";
  return `${overflow ? "stack overflow:" : "Uncaught"} ${inspect(thrown)}`;
}
