// The rssrun SDK, version 1 of the guest interface. `import ... from "rssrun"`
// gets the copy inside rssrun; this one gives your editor and tsc its types.
//
// Most calls block until the host answers. Those that return a promise need an await: ask, Thread.run,
// Thread.askAsync and the waits. Fields have the names of the guest interface.

import { converse, type Output, type RunOptions } from "./rssrun-agent.ts";
import { askTogether } from "./rssrun-batch.ts";
import { HostError } from "./rssrun-bridge.ts";
import type { Answer, AskOptions, Call, Child, Draft, Instructions, Message, Page, Result, Size } from "./rssrun-wire.ts";
import * as wire from "./rssrun-wire.ts";

export { ask, type LoopTool, type Output, type RunOptions, tool } from "./rssrun-agent.ts";
export * from "./rssrun-bridge.ts";
export { type Infer, type StandardSchema, withJsonSchema } from "./rssrun-schema.ts";
export * from "./rssrun-wait.ts";
export * from "./rssrun-wire.ts";

/** A JSON Schema. */
export type Schema = object | boolean;

// The run

/** The job that the loop was started for. */
export interface Context<Input = unknown> extends wire.Context {
  input: Input | null;
}

/** Describes the run. */
export function context<Input = unknown>(): Context<Input> {
  return wire.runContext() as Context<Input>;
}

/** Completes the run. The text defaults to the last answer on `main`. */
export function finish(text?: string, value?: unknown): never {
  return wire.runFinish({ text, value }) as never;
}

/** Is `finish`, but if a hook of the user's wants more work, it tells the model why on `main`, and returns. */
export function tryFinish(text?: string, value?: unknown): void {
  try {
    finish(text, value);
  } catch (error) {
    if (!(error instanceof HostError) || error.code !== "hook_failed") throw error;
    main.append(
      `The work is not done yet, because ${error.message}\n\nFix the cause, without changing or getting round the check, and then give your result again.`,
    );
  }
}

/** Fails the run. */
export function fail(message: string, code?: string): never {
  return wire.runFinish({ error: { code, message } }) as never;
}

/** Adds an event of the loop's own to the journal. */
export function emit(name: string, value?: unknown): void {
  wire.eventEmit({ name, value });
}

/** Takes the oldest unread message from a person, or "". */
export function pollInput(): string {
  return wire.inputNext({ wait: false }).text;
}

/** Shows a person a title and a payload, and waits for their decision. A refusal by them is no error. */
export function askApproval(title: string, payload?: unknown): wire.Decision {
  const { approved, reason } = wire.approvalAsk({ title, payload });
  return { approved, reason };
}

// Files and the network

/** Returns the exact text of a file in the workspace. It throws not_text for other bytes, which `fileRead` gives in base64. */
export function readFile(path: string): string {
  const { text, base64 } = wire.fileRead({ path });
  if (base64) throw new HostError({ code: "not_text", message: `${path} is not text` });
  return text;
}

/** Returns the paths of all the files below a folder, or of those that match a glob, in order. */
export function listFiles(folder?: string, glob?: string): string[] {
  const paths: string[] = [];
  let after: string | undefined;
  do {
    const page = wire.fileList({ path: folder, glob, after });
    for (const file of page.files) paths.push(file.path);
    after = page.next;
  } while (after);
  return paths;
}

/** Makes an HTTP request to a host that the user has allowed. A response of any status is no error. */
export function fetch(url: string, options: Omit<wire.FetchRequest, "url"> = {}): wire.FetchReply & { ok: boolean } {
  const reply = wire.httpFetch({ url, ...options });
  return { ...reply, ok: reply.status >= 200 && reply.status < 300 }; // as on the web
}

// Tools

/** Runs a tool for the loop itself. No model sees it. */
export function callTool(name: string, args: object = {}): Result {
  return wire.toolCall({ name, arguments: args }).result;
}

// Threads

/** A new message. A string is one from the user. */
export type NewMessage = string | { role: "user" | "assistant"; text: string };

/** The message at an index of the thread. A user or tool message may get a new text. */
export interface Copy {
  copy: number;
  text?: string;
}

/** A conversation. The host holds its messages. */
export class Thread {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  /** Sends the thread to the model, and appends the answer. */
  ask(options: AskOptions = {}): Answer {
    return wire.providerCall(this.name, options);
  }

  /** Is `ask` as a promise. Calls that are started together, as under `Promise.all`, run together. */
  askAsync(options: AskOptions = {}): Promise<Answer> {
    return askTogether({ ...options, thread: this.name });
  }

  /**
   * Asks the model and runs its calls until it answers without any. It resolves with that answer's text, or with the
   * value of `output`. It rejects with a HostError: `incomplete` or `refusal` for an answer that is not whole,
   * `invalid_output` for one that keeps missing `output`, and as `ask` throws. Runs on several threads share their batches.
   */
  run<Options extends RunOptions = Omit<RunOptions, "output">>(options?: Options): Promise<Output<Options>> {
    return converse(this, options ?? {}) as Promise<Output<Options>>;
  }

  /** Runs the given calls, or all unanswered ones. Results carry their text only with `content`. */
  dispatch({ calls, content }: { calls?: readonly Call[]; content?: boolean } = {}): Result[] {
    if (calls?.length === 0) return [];
    const fields = { calls: calls?.map((call) => call.id), content };
    return wire.toolDispatch(this.name, fields).results;
  }

  /** Gives a call its result, in place of the host. */
  answer(call: Call, content: string): Result {
    return wire.toolAnswer(this.name, { id: call.id, content }).result;
  }

  /** Answers a call with an error, in place of the host. */
  refuse(call: Call, code: string, message: string): Result {
    return wire.toolAnswer(this.name, { id: call.id, error: { code, message } }).result;
  }

  /** Adds messages. Calls that are still unanswered are not executed. */
  append(...messages: NewMessage[]): void {
    wire.threadAppend(this.name, { messages: messages.map(expand) });
  }

  /** Replaces the messages from `start` up to `end`. Every call must keep its result. */
  splice(start: number, end: number, ...messages: (NewMessage | Copy)[]): void {
    wire.threadSplice(this.name, { start, end, messages: messages.map(expand) });
  }

  /** Starts a side conversation, which can copy messages of this one. */
  branch(...messages: (NewMessage | Copy)[]): Thread {
    return new Thread(wire.threadNew(this.name, { messages: messages.map(expand) }).thread);
  }

  /** Returns messages. `content: false` leaves out their text and arguments. */
  read(range: { start?: number; end?: number; content?: boolean } = {}): Message[] {
    return wire.threadRead(this.name, range).messages;
  }

  /** Counts the messages. */
  length(): number {
    return wire.threadRead(this.name, { end: 0 }).length;
  }

  /** Estimates the next request. `window` is 0 if it is not known. */
  measure(): Size {
    return wire.threadMeasure(this.name);
  }
}

function expand(message: NewMessage | Copy): Draft {
  return typeof message === "string" ? { role: "user", text: message } : message;
}

/** The thread that starts with the prompt. Its last answer is the run's result. */
export const main = new Thread("main");

/** Starts a side conversation. */
export function newThread(...messages: NewMessage[]): Thread {
  return main.branch(...messages);
}

/** Is `ask` for many threads at once. A call that fails has its `error` in its result. For different options, use `providerBatch`. */
export function askAll(threads: readonly Thread[], options: AskOptions & { concurrency?: number } = {}): wire.BatchResult[] {
  if (threads.length === 0) return [];
  const { concurrency, ...shared } = options;
  return wire.providerBatch({ calls: threads.map(({ name }) => ({ ...shared, thread: name })), concurrency }).results;
}

// Children

/** How a child ended. */
export interface Outcome<Value = unknown> extends wire.Outcome {
  value: Value | null;
}

/** Starts a child, and returns its name. */
export function spawn(child: Child): string {
  return wire.agentSpawn(child).agent;
}

/** Waits for the named children, or for all that have not been waited for. */
export function wait<Value = unknown>(agents?: readonly string[]): Outcome<Value>[] {
  if (agents?.length === 0) return [];
  return wire.agentWait({ agents }).results as Outcome<Value>[];
}

/** Brings in the changes of a child that had a draft, whole or not at all. */
export function apply(agent: string): wire.ApplyReply {
  return wire.agentApply({ agent });
}

// Schemas, instructions and artifacts

/** Returns why a value fails a schema, or undefined if it passes. */
export function validate(schema: Schema, value: unknown): string | undefined {
  return wire.schemaValidate({ schema, value }).problem;
}

/** Finds the JSON in an answer, fenced or amid prose, and checks it against a schema. */
export function extract<Value = unknown>(
  schema: Schema,
  text: string,
): { valid: true; value: Value } | { valid: false; problem: string } {
  return wire.schemaValidate({ schema, text, extract: true }) as ReturnType<typeof extract<Value>>;
}

/** Returns the rules above a path, or above the path of an unanswered call, but for the files in `skip`. */
export function findInstructions(at: string | Call, skip: readonly string[] = []): Instructions[] {
  const where = typeof at === "string" ? { path: at } : { call: at.id };
  return wire.instructionsFind({ ...where, skip }).instructions;
}

/** Stores text, and returns an artifact://ID that tools can read. */
export function putArtifact(text: string): string {
  return wire.artifactPut({ text }).artifact;
}

/** Reads a page, in bytes. The next one starts at `next`, until that is `size`. */
export function readArtifact(artifact: string, page: { offset?: number; limit?: number } = {}): Page {
  return wire.artifactRead({ artifact, ...page });
}
