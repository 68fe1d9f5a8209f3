import { Result } from "./bridge";
import { Json } from "./json";
import { approvalAsk, Decision, inputNext, Signal, signalWait, timerSleep } from "./wire";

/** The time-out of a wait that has none. */
export const FOREVER: i64 = i64.MAX_VALUE;

/** Waits for a time in milliseconds. A long wait suspends the run. */
export function sleep(ms: i64): Result<Json> {
  return timerSleep({ ms: max(ms, 0) });
}

/** Takes the oldest unread signal of a name, and waits for up to the time-out if there is none. */
export function waitForSignal(name: string, timeoutMs: i64 = FOREVER): Result<Signal> {
  return signalWait({ name, timeoutMs: bounded(timeoutMs) });
}

/** Waits for a person's message, and gives "" if none comes in time. */
export function waitForInputWithin(timeoutMs: i64): Result<string> {
  return inputNext({ timeoutMs: bounded(timeoutMs) }).map<string>((reply) => reply.text);
}

/** Shows a person a title and a payload, and waits for their decision. A refusal by them is no error. */
export function askApproval(title: string, payload: Json | null = null): Result<Decision> {
  return approvalAsk({ title, payload });
}

// A request leaves out a negative time-out, but one that has passed must end the wait.
function bounded(timeoutMs: i64): i64 {
  return timeoutMs == FOREVER ? -1 : max(timeoutMs, 0);
}
