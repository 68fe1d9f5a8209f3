// Puts each request's history on one of the host's threads, and sends only what that thread lacks.
// So the journal grows with the conversation, and the model gets its own reasoning back with its answers.

import { request } from "../../template/rssrun-bridge.ts";
import type { Result } from "../../template/rssrun-wire.ts";
import { callsOf, resultOf, tidy } from "./history.ts";
import type { Message } from "./request.ts";

/** Half of what a run may have. */
const maxThreads = 500;
const maxCandidates = 8;
/** About what the journal spends on a copy. */
const copyBytes = 14;

/** Stands for every message that says the same. */
interface Entry {
  message: Message;
  bytes: number;
  /** The thread that it was last put on. */
  home?: Mirror;
}

/** What one of the host's threads holds. */
export interface Mirror {
  thread: string;
  entries: Entry[];
  /** The ids of the calls that wait for a result. */
  open: Set<string>;
  /** A model call is under way. */
  busy: boolean;
}

const entries = new Map<string, Entry>();
/** The one that was used longest ago is first. */
const mirrors = new Set<Mirror>();
const openCalls = new Map<string, Mirror>();
const normalArguments = new Map<string, string>();

/** Clients parse arguments and write them again, with other spacing and in another order. */
export function normalJson(text: string): string {
  let normal = normalArguments.get(text);
  if (normal !== undefined) return normal;
  try {
    normal = JSON.stringify(JSON.parse(text), (_key, value) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
    );
  } catch {
    normal = text;
  }
  normalArguments.set(text, normal);
  return normal;
}

function entryFor(message: Message): Entry {
  // Lengths keep the key unambiguous, at less cost than escaping would have.
  let key: string = message.role;
  for (const part of message.parts) {
    const fields = part.kind === "tool_call" ? [part.kind, part.call_id, part.name, normalJson(part.arguments)] : Object.values(part);
    for (const field of fields) key += ` ${String(field).length}:${field}`;
  }
  let entry = entries.get(key);
  if (!entry) entries.set(key, (entry = { message, bytes: key.length }));
  return entry;
}

/** Returns a thread that holds exactly this history. It is busy until `release`. */
export function place(messages: Message[]): Mirror {
  const history = messages.map(entryFor);
  for (const entry of history) answerIfOpen(entry);
  const mirror = arrange(history);
  mirror.entries = history;
  for (const entry of history) entry.home = mirror;
  mirror.busy = true;
  mirrors.delete(mirror);
  mirrors.add(mirror);
  return mirror;
}

/** Notes the answer that the host has added to a thread, if it has. */
export function release(mirror: Mirror, answer?: Message): void {
  mirror.busy = false;
  if (!answer) return;
  const entry = entryFor(tidy(answer));
  mirror.entries.push(entry);
  entry.home = mirror;
  for (const { call_id } of callsOf(answer)) {
    mirror.open.add(call_id);
    openCalls.set(call_id, mirror);
  }
}

/** A result goes to the call that waits for it, so that it is counted and shown as any tool's is. */
function answerIfOpen(entry: Entry): void {
  const given = resultOf(entry.message);
  const mirror = given && openCalls.get(given.call_id);
  if (!given || !mirror) return;
  const error = given.is_error ? { code: "tool_error", message: given.text } : undefined;
  const result = answer(mirror, given.call_id, { content: given.text, error });
  // One that the host has cut short, or that lacks its images, matches nothing and so will be replaced.
  const isWhole = !result.truncated && entry.message.parts.length === 1;
  mirror.entries.push(isWhole ? entry : unmatched());
  if (isWhole) entry.home = mirror;
}

function answer(mirror: Mirror, id: string, fields: object): Result {
  const { result } = request<{ result: Result }>("tool.answer", { thread: mirror.thread, id, ...fields });
  mirror.open.delete(id);
  openCalls.delete(id);
  return result;
}

const unmatched = (): Entry => ({ message: { role: "tool", parts: [] }, bytes: 0 });

/** How much of a history a thread has, and how much the thread would lose by becoming it. */
interface Fit {
  mirror: Mirror;
  shared: number;
  lost: number;
}

function bestFit(history: Entry[]): Fit | undefined {
  const candidates = new Set<Mirror>();
  for (let i = history.length - 1; i >= 0 && candidates.size < maxCandidates; i--) {
    const { home } = history[i];
    if (home) candidates.add(home);
  }
  const wanted = new Set(history);
  let best: Fit | undefined;
  for (const mirror of candidates) {
    const fit = { mirror, shared: 0, lost: 0 };
    for (const entry of new Set(mirror.entries)) fit[wanted.has(entry) ? "shared" : "lost"] += entry.bytes;
    if (fit.shared > 0 && (!best || (fit.shared - best.shared || best.lost - fit.lost) > 0)) best = fit;
  }
  return best;
}

/**
 * An edit in place costs only the change, but what it drops must be sent again if that branch goes on.
 * A new thread costs a copy of each message. Taking the cheaper keeps the total in step with what was said.
 */
function arrange(history: Entry[]): Mirror {
  const fit = bestFit(history);
  const idle = fit && !fit.mirror.busy ? fit.mirror : undefined;
  if (idle && idle.open.size === 0 && (fit as Fit).lost <= copyBytes * history.length) return rewrite(idle, history);
  if (mirrors.size < maxThreads) return branch(fit?.mirror, history);
  const reused = idle ?? [...mirrors].find((mirror) => !mirror.busy);
  return reused ? rewrite(reused, history) : branch(fit?.mirror, history);
}

/** Refers to the messages that the source has, and spells out the others. */
function drafts(wanted: Entry[], source?: Mirror): object[] {
  const places = new Map(source?.entries.map((entry, i) => [entry, i]));
  return wanted.map((entry) => {
    const { role, parts } = entry.message;
    if (places.has(entry)) return { copy: places.get(entry) };
    return parts.length === 1 && parts[0].kind === "text" ? { role, text: parts[0].text } : { role, parts };
  });
}

function branch(source: Mirror | undefined, history: Entry[]): Mirror {
  const { thread } = request<{ thread: string }>("thread.new", { thread: source?.thread, messages: drafts(history, source) });
  return { thread, entries: [], open: new Set(), busy: false };
}

/** Replaces what lies between the start and the end that the thread and the history share, and appends what follows. */
function rewrite(mirror: Mirror, history: Entry[]): Mirror {
  const { thread, entries: held } = mirror;
  for (const id of mirror.open) {
    answer(mirror, id, { error: { code: "not_executed", message: "the call was not run: the loop went on without it" } });
    held.push(unmatched());
  }
  let start = 0;
  while (start < held.length && held[start] === history[start]) start++;
  let known = start;
  if (start < held.length) {
    known = history.lastIndexOf(held[held.length - 1]) + 1;
    if (known <= start || history[known]?.message.role === "tool") known = history.length;
    let [end, upTo] = [held.length, known];
    while (end > start && upTo > start && held[end - 1] === history[upTo - 1]) [end, upTo] = [end - 1, upTo - 1];
    request("thread.splice", { thread, start, end, messages: drafts(history.slice(start, upTo), mirror) });
    mirror.entries = history.slice(0, known);
  }
  if (known < history.length) request("thread.append", { thread, messages: drafts(history.slice(known)) });
  return mirror;
}
