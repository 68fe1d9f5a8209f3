// The rssrun SDK, version 1 of the guest interface. `import ... from "rssrun"`
// gets the copy inside rssrun; this one gives your editor and tsc its types.
//
// Calls block until the host answers, so none needs an await. For work in
// parallel, spawn children. Fields have the names of the guest interface.

/** A JSON Schema. */
export type Schema = object | boolean;

/** Why a request, a tool or a child failed. */
export interface Failure {
  code: string;
  message: string;
}

/** A request that the host refused. If nothing catches it, the run fails with its code. */
export class HostError extends Error implements Failure {
  override name = "HostError";
  readonly code: string;
  readonly retryable: boolean;
  /** The model's context window, when an overflow gave it away. */
  readonly window: number | undefined;

  constructor(failure: Failure & { retryable?: boolean; window?: number }) {
    super(failure.message);
    this.code = failure.code;
    this.retryable = failure.retryable ?? false;
    this.window = failure.window;
  }
}

declare const __rssrun: { call(request: string): { ok: boolean; error: Failure } };

/** Sends one request to the host. The rest of the SDK is built on it. */
export function request<Reply = Record<string, unknown>>(op: string, fields: object = {}): Reply {
  const reply = __rssrun.call(JSON.stringify({ op, ...fields }, wellFormed));
  if (!reply.ok) throw new HostError(reply.error);
  return reply as Reply;
}

// Slicing a string can leave half of a surrogate pair, which UTF-8 cannot carry.
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

// The run

/** The job that the loop was started for. */
export interface Context<Input = unknown> {
  prompt: string;
  input: Input | null;
  output_schema: Schema | null;
  /** The user's rules and the repository's, down to the workspace, with their imports. */
  instructions: string;
  skills: { name: string; description: string; path: string }[];
  can_spawn: boolean;
  workspace: string;
  platform: string;
  environment: Environment;
  model: string;
  tools: (Tool & { read_only?: boolean })[];
  /** Zero means no limit, or not known. */
  limits: {
    max_turns: number;
    max_tool_calls: number;
    max_tokens: number;
    max_tool_output_bytes: number;
    context_window: number;
  };
}

/** What the run found at its start. It never changes. */
export interface Environment {
  /** The local date, as in 2026-01-31. */
  date: string;
  mode: "read-only" | "workspace" | "ask";
  /** Empty, like the next three, if the run has no commands. */
  shell: "bash" | "sh" | "";
  /** Where it is unavailable, commands are refused. */
  sandbox: "on" | "off" | "unavailable" | "";
  /** What commands reach. */
  network: "host" | "loopback" | "none" | "";
  /** The paths that the user has opened to the sandbox. */
  allowed_paths: string[];
  /** It is "none" without a repository. */
  git_status: "clean" | "changed" | "unknown" | "none";
  /** The branch, which is untrusted text. */
  git_branch: string;
  /** Set if HEAD is detached. */
  git_commit: string;
  /** The one that is unfinished, if any. */
  git_operation: "rebase" | "am" | "merge" | "cherry-pick" | "revert" | "bisect" | "";
}

/** Describes the run. */
export function context<Input = unknown>(): Context<Input> {
  return request("run.context");
}

/** Completes the run. The text defaults to the last answer on `main`. */
export function finish(text?: string, value?: unknown): never {
  return request<never>("run.finish", { text, value });
}

/** Fails the run. */
export function fail(message: string, code?: string): never {
  return request<never>("run.finish", { error: { code, message } });
}

/** Adds an event of the loop's own to the journal. */
export function emit(name: string, value?: unknown): void {
  request("event.emit", { name, value });
}

/** Waits for a person's message. With nobody there, the run is suspended meanwhile. */
export function waitForInput(): string {
  return request<{ text: string }>("input.next").text;
}

/** Takes what a person has sent since the last look, or "". */
export function pollInput(): string {
  return request<{ text: string }>("input.next", { wait: false }).text;
}

/** Resolves after a time. Replay does not wait. */
export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

// Tools

/** Something that a model can call. */
export interface Tool {
  name: string;
  description: string;
  schema: Schema;
}

/** A model's request to use a tool. */
export interface Call {
  id: string;
  name: string;
  /** Set for the loop's own tools, unless they break the schema: `dispatch` then tells the model why. */
  arguments?: Record<string, unknown>;
  /** Whether it names a path or cwd, so that `findInstructions` may find some. */
  has_path?: boolean;
}

/** What a call came to. A tool's failure is a result, and is not thrown. */
export interface Result {
  id: string;
  name: string;
  ok: boolean;
  content?: string;
  data?: { path?: string; exit_code?: number; signal?: string; process_id?: string; running?: boolean };
  error?: Failure;
  truncated?: boolean;
  artifacts?: string[];
  /** Equal digests mean the same tool and arguments, and the same content. */
  call_digest: string;
  result_digest: string;
}

/** Runs a tool for the loop itself. No model sees it. */
export function callTool(name: string, args: object = {}): Result {
  return request<{ result: Result }>("tool.call", { name, arguments: args }).result;
}

// Threads

/** The options of one model call. */
export interface AskOptions {
  system?: string;
  model?: string;
  /** Names of the host's tools to offer. The default is all of them. */
  tools?: readonly string[];
  /** Tools that the loop answers itself. */
  define?: readonly Tool[];
  tool_choice?: "auto" | "none" | "required";
  temperature?: number;
  top_p?: number;
  max_output_tokens?: number;
  reasoning_effort?: string;
  /** Asks the server for JSON of that shape. Check it with `extract` all the same. */
  schema?: Schema;
  /** Caps the host's retries. With 0, every failure is thrown. */
  retries?: number;
  /** Codes of failures that are thrown, rather than suspend the run. */
  handle?: readonly string[];
}

/** Tokens used. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
}

/** What the model said. It is already on the thread. */
export interface Answer {
  text: string;
  stop_reason: "end" | "tool_calls" | "length" | "refusal" | "text_call";
  tool_calls: Call[];
  usage: Usage;
}

/** A new message. A string is one from the user. */
export type NewMessage = string | { role: "user" | "assistant"; text: string };

/** The message at an index of the thread. A user or tool message may get a new text. */
export interface Copy {
  copy: number;
  text?: string;
}

/** An entry of a thread. */
export interface Message {
  index: number;
  role: "user" | "assistant" | "tool";
  bytes: number;
  text?: string;
  tool_calls?: Call[];
  call_id?: string;
  name?: string;
}

/** A conversation. The host holds its messages. */
export class Thread {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  /** Sends the thread to the model, and appends the answer. */
  ask(options: AskOptions = {}): Answer {
    return this.request("provider.call", options);
  }

  /** Runs the given calls, or all unanswered ones. Results carry their text only with `content`. */
  dispatch({ calls, content }: { calls?: readonly Call[]; content?: boolean } = {}): Result[] {
    if (calls?.length === 0) return [];
    const fields = { calls: calls?.map((call) => call.id), content };
    return this.request<{ results: Result[] }>("tool.dispatch", fields).results;
  }

  /** Gives a call its result, in place of the host. */
  answer(call: Call, content: string): Result {
    return this.request<{ result: Result }>("tool.answer", { id: call.id, content }).result;
  }

  /** Answers a call with an error, in place of the host. */
  refuse(call: Call, code: string, message: string): Result {
    return this.request<{ result: Result }>("tool.answer", { id: call.id, error: { code, message } }).result;
  }

  /** Adds messages. Calls that are still unanswered are not executed. */
  append(...messages: NewMessage[]): void {
    this.request("thread.append", { messages: messages.map(expand) });
  }

  /** Replaces the messages from `start` up to `end`. Every call must keep its result. */
  splice(start: number, end: number, ...messages: (NewMessage | Copy)[]): void {
    this.request("thread.splice", { start, end, messages: messages.map(expand) });
  }

  /** Starts a side conversation, which can copy messages of this one. */
  branch(...messages: (NewMessage | Copy)[]): Thread {
    return new Thread(this.request<{ thread: string }>("thread.new", { messages: messages.map(expand) }).thread);
  }

  /** Returns messages. `content: false` leaves out their text and arguments. */
  read(range: { start?: number; end?: number; content?: boolean } = {}): Message[] {
    return this.request<{ messages: Message[] }>("thread.read", range).messages;
  }

  /** Counts the messages. */
  length(): number {
    return this.request<{ length: number }>("thread.read", { end: 0 }).length;
  }

  /** Estimates the next request. `window` is 0 if it is not known. */
  measure(): { tokens: number; bytes: number; fixed_bytes: number; window: number } {
    return this.request("thread.measure", {});
  }

  private request<Reply>(op: string, fields: object): Reply {
    return request(op, { ...fields, thread: this.name });
  }
}

function expand(message: NewMessage | Copy): object {
  return typeof message === "string" ? { role: "user", text: message } : message;
}

/** The thread that starts with the prompt. Its last answer is the run's result. */
export const main = new Thread("main");

/** Starts a side conversation. */
export function newThread(...messages: NewMessage[]): Thread {
  return main.branch(...messages);
}

// Children

/** A run to start beside this one, with at most its authority. */
export interface Child {
  prompt: string;
  /** "builtin:task" (the default), another built-in, "self", or a name given with --agent. */
  program?: string;
  input?: unknown;
  output_schema?: Schema;
  model?: string;
  tools?: readonly string[];
  read_only?: boolean;
  /** Confines the child to parts of the workspace, and to the file tools. */
  paths?: readonly string[];
  max_turns?: number;
  max_tool_calls?: number;
  max_tokens?: number;
  max_cost?: number;
  /** A budget that is not given is one of so many equal parts of what is left. The default is 2. */
  parts?: number;
}

/** How a child ended. */
export interface Outcome<Value = unknown> {
  agent: string;
  ok: boolean;
  text: string;
  value: Value | null;
  error: Failure | null;
  turns: number;
  tool_calls: number;
  usage: Usage;
}

/** Starts a child, and returns its name. */
export function spawn(child: Child): string {
  return request<{ agent: string }>("agent.spawn", child).agent;
}

/** Waits for the named children, or for all that have not been waited for. */
export function wait<Value = unknown>(agents?: readonly string[]): Outcome<Value>[] {
  if (agents?.length === 0) return [];
  return request<{ results: Outcome<Value>[] }>("agent.wait", { agents }).results;
}

// Schemas, instructions and artifacts

/** Returns why a value fails a schema, or undefined if it passes. */
export function validate(schema: Schema, value: unknown): string | undefined {
  return request<{ problem?: string }>("schema.validate", { schema, value }).problem;
}

/** Finds the JSON in an answer, fenced or amid prose, and checks it against a schema. */
export function extract<Value = unknown>(
  schema: Schema,
  text: string,
): { valid: true; value: Value } | { valid: false; problem: string } {
  return request("schema.validate", { schema, text, extract: true });
}

/** The AGENTS.md, or else the CLAUDE.md, of a folder inside the workspace. */
export interface Instructions {
  path: string;
  text: string;
}

/** Returns those above a path, or above the path of an unanswered call, but for the files in `skip`. */
export function findInstructions(at: string | Call, skip: readonly string[] = []): Instructions[] {
  const where = typeof at === "string" ? { path: at } : { call: at.id };
  return request<{ instructions: Instructions[] }>("instructions.find", { ...where, skip }).instructions;
}

/** Stores text, and returns an artifact://ID that tools can read. */
export function putArtifact(text: string): string {
  return request<{ artifact: string }>("artifact.put", { text }).artifact;
}

/** Reads a page, in bytes. The next one starts at `next`, until that is `size`. */
export function readArtifact(
  artifact: string,
  page: { offset?: number; limit?: number } = {},
): { text: string; next: number; size: number } {
  return request("artifact.read", { artifact, ...page });
}
