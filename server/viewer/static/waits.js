// What a run waits for, in words.

/** @import { Failure } from "./run.js" */
/** @typedef {{ signals?: string[], input?: boolean, until?: string, run_id?: string }} Wait */
/** @typedef {{ error?: Failure, wait?: Wait }} Rest a run's last event, or its entry in a list */

/** The name of an approval that a loop asks for itself. */
export const loopApproval = "approval.ask";

/** @param {Wait} wait */
export function describeWait({ signals = [], input, until }) {
  const things = [...signals.map((name) => `signal “${name}”`), ...(input ? ["input"] : [])];
  const time = until && new Date(until).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  return [things.length > 0 && `for ${things.join(" or ")}`, time && `until ${time}`].filter(Boolean).join(" ");
}

/**
 * Returns the words that follow "waiting", or nothing unless the run is suspended with nothing wrong.
 * @type {(status: string, rest?: Rest) => string | undefined}
 */
export function waitingFor(status, { error, wait } = {}) {
  if (status !== "suspended") return undefined;
  if (error?.code === "approval_needed") return "for approval";
  if (error?.code === "scheduled") return "for its start time";
  if (!["input_needed", "signal_needed", "sleeping"].includes(error?.code ?? "")) return undefined;
  return describeWait(wait ?? { input: true }); // the first release stored no wait
}
