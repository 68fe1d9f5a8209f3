// Code generated from host/internal/wire. DO NOT EDIT.

import { request, type Schema } from "./rssrun.ts";

/** runContext describes the run. */
export function runContext(): Context {
  return request("run.context");
}

/** runFinish ends the run. It returns only if it is refused, as with hook_failed when a hook of the user's wants more work. */
export function runFinish(given: FinishRequest): object {
  return request("run.finish", given);
}

/** providerCall sends a thread to the model, and appends the answer. */
export function providerCall(thread: string, given: AskOptions): Answer {
  return request("provider.call", { ...given, thread });
}

/** providerBatch makes many model calls side by side, each on a thread of its own. */
export function providerBatch(given: BatchRequest): BatchReply {
  return request("provider.batch", given);
}

/** toolDispatch runs unanswered calls, and appends their results. */
export function toolDispatch(thread: string, given: DispatchRequest): DispatchReply {
  return request("tool.dispatch", { ...given, thread });
}

/** toolAnswer gives a call the loop's own result. */
export function toolAnswer(thread: string, given: AnswerRequest): ResultReply {
  return request("tool.answer", { ...given, thread });
}

/** toolCall runs a tool for the loop itself, on no thread. */
export function toolCall(given: ToolRequest): ResultReply {
  return request("tool.call", given);
}

/** threadNew starts a side conversation, which can copy messages of the named thread. */
export function threadNew(thread: string, given: MessagesRequest): ThreadReply {
  return request("thread.new", { ...given, thread });
}

/** threadAppend adds new messages, and no copies. */
export function threadAppend(thread: string, given: MessagesRequest): LengthReply {
  return request("thread.append", { ...given, thread });
}

/** threadSplice replaces a range of messages. */
export function threadSplice(thread: string, given: SpliceRequest): LengthReply {
  return request("thread.splice", { ...given, thread });
}

/** threadRead returns a range of messages. */
export function threadRead(thread: string, given: ReadRequest): ReadReply {
  return request("thread.read", { ...given, thread });
}

/** threadMeasure estimates a thread's next request. */
export function threadMeasure(thread: string): Size {
  return request("thread.measure", { thread });
}

/** schemaValidate checks JSON against a JSON Schema. */
export function schemaValidate(given: ValidateRequest): Validation {
  return request("schema.validate", given);
}

/** artifactPut stores text. */
export function artifactPut(given: PutArtifactRequest): ArtifactReply {
  return request("artifact.put", given);
}

/** artifactRead returns a page of an artifact. */
export function artifactRead(given: ReadArtifactRequest): Page {
  return request("artifact.read", given);
}

/** instructionsFind lists the rules of the folders above a path, outermost first. */
export function instructionsFind(given: InstructionsRequest): InstructionsReply {
  return request("instructions.find", given);
}

/** agentSpawn starts a child run. */
export function agentSpawn(given: Child): SpawnReply {
  return request("agent.spawn", given);
}

/** agentWait waits for children. */
export function agentWait(given: WaitRequest): WaitReply {
  return request("agent.wait", given);
}

/** agentApply brings in the changes of a child's draft, whole or not at all. */
export function agentApply(given: ApplyRequest): ApplyReply {
  return request("agent.apply", given);
}

/** inputNext takes what a person has sent. */
export function inputNext(given: InputRequest): InputReply {
  return request("input.next", given);
}

/** timerSleep waits for a time. A long wait suspends the run. */
export function timerSleep(given: SleepRequest): object {
  return request("timer.sleep", given);
}

/** signalWait takes the oldest unread signal of a name, and waits if there is none. */
export function signalWait(given: SignalRequest): Signal {
  return request("signal.wait", given);
}

/** approvalAsk asks a person to approve something of the loop's own. */
export function approvalAsk(given: ApprovalRequest): Decision {
  return request("approval.ask", given);
}

/** httpFetch makes an HTTP request to a host that the user has allowed. */
export function httpFetch(given: FetchRequest): FetchReply {
  return request("http.fetch", given);
}

/** fileRead returns a file's exact content. */
export function fileRead(given: ReadFileRequest): FileContent {
  return request("file.read", given);
}

/** fileList lists files. */
export function fileList(given: ListFilesRequest): Listing {
  return request("file.list", given);
}

/** eventEmit adds an event of the loop's own to the journal. */
export function eventEmit(given: EmitRequest): object {
  return request("event.emit", given);
}

/** A Skill is a folder with a SKILL.md, which a model reads when it needs it. */
export interface Skill {
  /** name is what it is called. */
  name: string;
  /** description says when to use it. */
  description: string;
  /** path is where it is. */
  path: string;
}

/** Environment is what a run found at its start. */
export interface Environment {
  /** date is the host's local date, as in 2026-01-31. */
  date: string;
  /** mode is "read-only", "workspace" or "ask". */
  mode: "read-only" | "workspace" | "ask";
  /** shell is "bash" or "sh". It is empty, like the next three, if the run has no commands. */
  shell: "bash" | "sh" | "";
  /** sandbox is "on", "off", or "unavailable", which means that commands are refused. */
  sandbox: "on" | "off" | "unavailable" | "";
  /** network is what commands reach: "host", a private "loopback", or "none". */
  network: "host" | "loopback" | "none" | "";
  /** allowed_paths are those that the user has opened to the sandbox. */
  allowed_paths: string[];
  /** allowed_hosts are those that commands also reach, by HTTP or HTTPS through a proxy. "packages" is the user's package registries. */
  allowed_hosts?: string[];
  /** git_status is "clean", "changed", "unknown", or "none" without a repository. */
  git_status: "clean" | "changed" | "unknown" | "none";
  /** git_branch is the branch that is checked out or being rebased. It is untrusted text. */
  git_branch: string;
  /** git_commit is the start of HEAD's id, if it is detached. */
  git_commit: string;
  /** git_operation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect". */
  git_operation: "rebase" | "am" | "merge" | "cherry-pick" | "revert" | "bisect" | "";
}

/** A Tool is something that a model can call. */
export interface Tool {
  /** name is what the model calls it by. */
  name: string;
  /** description says what it is for. */
  description: string;
  /** schema is the JSON Schema of its arguments. */
  schema: Schema;
  /** read_only is true if one of the host's tools has no effect. */
  read_only?: boolean;
}

/** Limits bound a run. Zero is no limit, or none that is known. */
export interface Limits {
  /** max_turns bounds the model's answers. */
  max_turns: number;
  /** max_tool_calls bounds the tool calls. */
  max_tool_calls: number;
  /** max_tokens bounds the tokens of the whole run. */
  max_tokens: number;
  /** max_tool_output_bytes bounds what the model sees of one result. */
  max_tool_output_bytes: number;
  /** context_window bounds the tokens of one request. */
  context_window: number;
}

/** Context is what a run was given. */
export interface Context {
  /** prompt is what the user asked. It is already on the main thread. */
  prompt: string;
  /** input is the JSON given with the task, or null. */
  input: unknown;
  /** output_schema is what the run's value must meet, or null. */
  output_schema: Schema | null;
  /** instructions are the user's rules and the repository's, down to the workspace, with their imports. */
  instructions: string;
  /** skills are the workspace's skills. */
  skills: Skill[];
  /** can_spawn is false where agents may nest no deeper. */
  can_spawn: boolean;
  /** workspace is a path. It is empty if the run has none, and so no file or command tools. */
  workspace: string;
  /** platform is the host's operating system. */
  platform: string;
  /** environment is what the run found at its start. */
  environment: Environment;
  /** model answers by default. */
  model: string;
  /** tools are the host's tools. */
  tools: Tool[];
  /** limits are what the host enforces. */
  limits: Limits;
}

/** An Failure is a refused request, or the failure of a child, a call or the loop. */
export interface Failure {
  /** code is the kind of failure, such as "not_found". */
  code: string;
  /** message is what went wrong, for people. */
  message: string;
}

/** FinishRequest is a run's result, or its failure. */
export interface FinishRequest {
  /** text is the last answer by default. */
  text?: string;
  /** value is the structured answer. */
  value?: unknown;
  /** error fails the run. */
  error?: Partial<Failure>;
}

/** AskOptions shapes one model call. */
export interface AskOptions {
  /** system is the system prompt, for this request. */
  system?: string;
  /** model is another model of the same provider. */
  model?: string;
  /** tools names the host's tools to offer. The default is all of them. */
  tools?: readonly string[];
  /** define offers tools that the loop answers itself. */
  define?: readonly Tool[];
  /** tool_choice is "auto", "none" or "required". */
  tool_choice?: "auto" | "none" | "required";
  /** temperature is the sampling temperature. */
  temperature?: number;
  /** top_p is the share of probability to sample from. */
  top_p?: number;
  /** max_output_tokens bounds the answer. */
  max_output_tokens?: number;
  /** reasoning_effort is how hard to think, in the provider's words, such as "low". */
  reasoning_effort?: string;
  /** schema asks the server for JSON of that shape. Validate the answer all the same. */
  schema?: Schema;
  /** retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop. */
  retries?: number;
  /** handle names the codes of failures that come back to the loop, rather than suspend the run. */
  handle?: readonly string[];
}

/** A Call is a model's request to use a tool. */
export interface Call {
  /** id is unique in the run. */
  id: string;
  /** name is the tool's. */
  name: string;
  /** arguments is set in an answer only for the loop's own tools, if they meet the tool's schema. Otherwise a dispatch tells the model why. */
  arguments?: Record<string, unknown>;
  /** has_path is set in an answer if the call names a path or cwd. */
  has_path?: boolean;
}

/** Usage counts the tokens of a model call, or of a child. */
export interface Usage {
  /** input_tokens were sent. */
  input_tokens: number;
  /** output_tokens were received. */
  output_tokens: number;
}

/** An Answer is what the model said. It is already on the thread. */
export interface Answer {
  /** text is the model's words. */
  text: string;
  /** stop_reason is "end", "tool_calls", "length", "refusal" or "text_call". */
  stop_reason: "end" | "tool_calls" | "length" | "refusal" | "text_call";
  /** tool_calls are the tools that it wants run. */
  tool_calls: Call[];
  /** usage counts the tokens of this call. */
  usage: Usage;
}

/** A BatchCall is a thread, with the options of a provider.call on it. */
export interface BatchCall {
  /** thread is the one to work on. */
  thread: string;
  /** system is the system prompt, for this request. */
  system?: string;
  /** model is another model of the same provider. */
  model?: string;
  /** tools names the host's tools to offer. The default is all of them. */
  tools?: readonly string[];
  /** define offers tools that the loop answers itself. */
  define?: readonly Tool[];
  /** tool_choice is "auto", "none" or "required". */
  tool_choice?: "auto" | "none" | "required";
  /** temperature is the sampling temperature. */
  temperature?: number;
  /** top_p is the share of probability to sample from. */
  top_p?: number;
  /** max_output_tokens bounds the answer. */
  max_output_tokens?: number;
  /** reasoning_effort is how hard to think, in the provider's words, such as "low". */
  reasoning_effort?: string;
  /** schema asks the server for JSON of that shape. Validate the answer all the same. */
  schema?: Schema;
  /** retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop. */
  retries?: number;
  /** handle names the codes of failures that come back to the loop, rather than suspend the run. */
  handle?: readonly string[];
}

/** BatchRequest has model calls to make side by side. */
export interface BatchRequest {
  /** calls each need a thread of their own. */
  calls: readonly BatchCall[];
  /** concurrency bounds how many are under way at once. The default is 8, and more than 100 counts as 100. */
  concurrency?: number;
}

/** A BatchResult is the reply of one provider.call: an answer, or an error. */
export interface BatchResult {
  /** text is the model's words. */
  text: string;
  /** stop_reason is "end", "tool_calls", "length", "refusal" or "text_call". */
  stop_reason: "end" | "tool_calls" | "length" | "refusal" | "text_call";
  /** tool_calls are the tools that it wants run. */
  tool_calls: Call[];
  /** usage counts the tokens of this call. */
  usage: Usage;
  /** ok is true if the model answered. */
  ok: boolean;
  /** error is why it did not. */
  error?: Failure;
}

/** BatchReply has a result for each call, in order. */
export interface BatchReply {
  /** results may each be a failure, which leaves the others as they are. */
  results: BatchResult[];
}

/** DispatchRequest picks the calls to run. */
export interface DispatchRequest {
  /** calls are ids. The default is all of the thread's unanswered calls. */
  calls?: readonly string[];
  /** content asks for the results' text too. */
  content?: boolean;
}

/** A Result is what a call came to. */
export interface Result {
  /** id is the call's. */
  id: string;
  /** name is the tool's. */
  name: string;
  /** call_digest is equal for the same tool and arguments. */
  call_digest: string;
  /** result_digest is equal for the same content. */
  result_digest: string;
  /** ok is true if the call succeeded. */
  ok: boolean;
  /** content is what the model sees. A dispatch leaves it out unless asked. */
  content?: string;
  /** data holds small facts for loops, such as an exit code. */
  data?: { path?: string, exit_code?: number, signal?: string, process_id?: string, running?: boolean };
  /** error is why it failed, if it did. */
  error?: Failure;
  /** truncated is true if the content was cut short. */
  truncated?: boolean;
  /** artifacts hold the whole output. */
  artifacts?: string[];
}

/** DispatchReply has a result for each call, in order. */
export interface DispatchReply {
  /** results are already on the thread. */
  results: Result[];
}

/** AnswerRequest is the loop's own result for a call. */
export interface AnswerRequest {
  /** id is the call's. */
  id: string;
  /** content is what the model sees. The default is the error's message. */
  content?: string;
  /** error makes the call fail. */
  error?: Failure;
}

/** ResultReply has one call's result. */
export interface ResultReply {
  /** result may be the tool's failure. */
  result: Result;
}

/** ToolRequest is a call of the loop's own. */
export interface ToolRequest {
  /** name is the tool's. */
  name: string;
  /** arguments must meet its schema. */
  arguments?: unknown;
}

/** A Draft is a message as a loop gives it: a role and a text, or the index of a message to copy. A copy with a text has its text replaced. */
export interface Draft {
  /** role is "user" or "assistant". */
  role?: "user" | "assistant";
  /** text is what it says. */
  text?: string;
  /** copy is the index of the message to copy. */
  copy?: number;
}

/** MessagesRequest has messages to put on a thread. */
export interface MessagesRequest {
  /** messages are added in order. */
  messages: readonly Draft[];
}

/** ThreadReply names a new thread. */
export interface ThreadReply {
  /** thread is a name such as "t1". */
  thread: string;
}

/** LengthReply has the thread's new length. */
export interface LengthReply {
  /** length counts its messages. */
  length: number;
}

/** SpliceRequest replaces the messages from start up to end. */
export interface SpliceRequest {
  /** start is the first index. */
  start: number;
  /** end is the thread's length by default. */
  end?: number;
  /** messages take the range's place. Every call must keep its result. */
  messages: readonly Draft[];
}

/** ReadRequest picks the messages from start up to end. */
export interface ReadRequest {
  /** start is the first index. */
  start?: number;
  /** end is the thread's length by default. */
  end?: number;
  /** content is true by default. False leaves out text and arguments. */
  content?: boolean;
}

/** A Message is an entry of a thread. */
export interface Message {
  /** index is its place, from 0. */
  index: number;
  /** role is "user", "assistant" or "tool". */
  role: "user" | "assistant" | "tool";
  /** bytes is the size of the whole message. */
  bytes: number;
  /** media_bytes is the part of that which stands for images and PDFs. A copy with a text has none. */
  media_bytes?: number;
  /** text is what it says. */
  text?: string;
  /** tool_calls are those of an assistant message. */
  tool_calls?: Call[];
  /** call_id names the call that a tool message answers. */
  call_id?: string;
  /** name is the tool of a tool message. */
  name?: string;
}

/** ReadReply has the messages, and the length of the whole thread. */
export interface ReadReply {
  /** length counts the messages of the whole thread. */
  length: number;
  /** messages are those of the range. */
  messages: Message[];
}

/** A Size is the host's estimate of a thread's next request. */
export interface Size {
  /** tokens is all of it, in tokens. */
  tokens: number;
  /** bytes is all of it, in bytes. */
  bytes: number;
  /** fixed_bytes is the part that was system prompt and tools in the last request. */
  fixed_bytes: number;
  /** window is the model's context window in tokens, if it is known. */
  window: number;
}

/** ValidateRequest has a schema, and the value or text to check. */
export interface ValidateRequest {
  /** schema is a JSON Schema. */
  schema: Schema;
  /** value is the JSON to check. */
  value?: unknown;
  /** text is text to check, in place of a value. */
  text?: string;
  /** extract takes the final JSON value of a text, in a fence or amid prose, and never an earlier one in its place. */
  extract?: boolean;
}

/** A Validation has the problem, or any extracted value. */
export interface Validation {
  /** valid is true if the JSON meets the schema. */
  valid: boolean;
  /** problem is why it does not. */
  problem?: string;
  /** value is the JSON that was extracted. */
  value?: unknown;
}

/** PutArtifactRequest has the text to store. */
export interface PutArtifactRequest {
  /** text is the artifact's content. */
  text: string;
}

/** ArtifactReply has an artifact://ID that tools can read. */
export interface ArtifactReply {
  /** artifact names the stored text. */
  artifact: string;
}

/** ReadArtifactRequest picks a page, in bytes. */
export interface ReadArtifactRequest {
  /** artifact is an artifact://ID. */
  artifact: string;
  /** offset is where the page starts. */
  offset?: number;
  /** limit is 64 KiB by default, and at most 1 MiB. */
  limit?: number;
}

/** A Page is part of an artifact. The next one starts at next, until that is size. */
export interface Page {
  /** text holds whole characters. */
  text: string;
  /** next is where the next page starts. */
  next: number;
  /** size counts the bytes of the whole artifact. */
  size: number;
}

/** InstructionsRequest names a path, or an unanswered call for its path or cwd. */
export interface InstructionsRequest {
  /** path is in the workspace. */
  path?: string;
  /** call is a call's id, in place of a path. */
  call?: string;
  /** skip lists files that have been seen already. */
  skip?: readonly string[];
}

/** Instructions are a folder's rules. */
export interface Instructions {
  /** path is the file. */
  path: string;
  /** text includes its imports, but for the files that the run's context gave. */
  text: string;
}

/** InstructionsReply lists rule files. */
export interface InstructionsReply {
  /** instructions are each folder's AGENTS.md, or else its CLAUDE.md. */
  instructions: Instructions[];
}

/** Child describes a child, which has at most its parent's authority. */
export interface Child {
  /** prompt is the child's job. */
  prompt: string;
  /** program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one. */
  program?: string;
  /** input is JSON for its loop. */
  input?: unknown;
  /** output_schema is what its value must meet. */
  output_schema?: Schema;
  /** model is another model of the same provider. */
  model?: string;
  /** tools names some of the parent's. The default is all of them. */
  tools?: readonly string[];
  /** read_only leaves out every tool with an effect. */
  read_only?: boolean;
  /** paths confines the child to parts of the workspace, and to the file tools. */
  paths?: readonly string[];
  /** max_turns bounds its turns. The default is 64. */
  max_turns?: number;
  /** max_tool_calls bounds its tool calls. */
  max_tool_calls?: number;
  /** max_tokens bounds its tokens. */
  max_tokens?: number;
  /** max_cost bounds what it costs. */
  max_cost?: number;
  /** parts sets one of so many equal parts of what is left of the budgets aside for it. By default it shares them with its parent. */
  parts?: number;
  /** draft has it work on a private copy of the workspace, whose changes agent.apply brings in. */
  draft?: boolean;
}

/** SpawnReply has the child's name, such as "a1". */
export interface SpawnReply {
  /** agent names the child. */
  agent: string;
}

/** WaitRequest names children. The default is all that have not been waited for. */
export interface WaitRequest {
  /** agents are the children's names. */
  agents?: readonly string[];
}

/** An Outcome is how a child ended. */
export interface Outcome {
  /** agent names the child. */
  agent: string;
  /** ok is true if it completed. */
  ok: boolean;
  /** text is its answer. */
  text: string;
  /** value is its structured answer, if it gave one. */
  value: unknown;
  /** error is why it failed, if it did. */
  error: Failure | null;
  /** turns counts the model answers that it used. */
  turns: number;
  /** tool_calls counts the tool calls that it used. */
  tool_calls: number;
  /** usage counts the tokens that it used. */
  usage: Usage;
}

/** WaitReply has an outcome for each child, in order. */
export interface WaitReply {
  /** results are how they ended. */
  results: Outcome[];
}

/** ApplyRequest names a child that had a draft, and has been waited for. */
export interface ApplyRequest {
  /** agent names the child. */
  agent: string;
}

/** ApplyReply says what became of the draft's changes. */
export interface ApplyReply {
  /** applied is true if they are in the workspace. Otherwise none is. */
  applied: boolean;
  /** conflicts are the paths that have changed in the workspace too, in ways that do not merge. */
  conflicts: string[];
  /** left_out are paths whose changes stay in the draft, such as installed packages. */
  left_out: string[];
}

/** InputRequest asks for what a person has sent. */
export interface InputRequest {
  /** wait is true by default. With nobody there, waiting suspends the run. */
  wait?: boolean;
  /** timeout_ms bounds the wait, which by default lasts for ever. */
  timeout_ms?: number;
}

/** InputReply is the oldest message that has not been read. */
export interface InputReply {
  /** text is empty if nothing was sent. */
  text: string;
  /** timed_out is true if none came in time. */
  timed_out?: boolean;
}

/** SleepRequest says how long to wait. */
export interface SleepRequest {
  /** ms is the time in milliseconds. What passes while the run is stopped counts. */
  ms: number;
}

/** SignalRequest names the signal to wait for. */
export interface SignalRequest {
  /** name is the signal's. */
  name: string;
  /** or_names are other signals that end the wait too. The oldest of any of the names is taken. */
  or_names?: readonly string[];
  /** or_input also ends the wait when there is input, which it leaves for input.next. */
  or_input?: boolean;
  /** timeout_ms bounds the wait, which by default lasts for ever. With 0, only a signal that is already there is taken. */
  timeout_ms?: number;
}

/** A Signal is the oldest unread message of a name, or the reason why there is none. */
export interface Signal {
  /** name is that of the signal that was taken. */
  name?: string;
  /** value is the JSON that was sent with it. */
  value?: unknown;
  /** timed_out is true if none came in time. */
  timed_out?: boolean;
  /** has_input is true if input ended the wait instead. */
  has_input?: boolean;
}

/** ApprovalRequest is something of the loop's own for a person to approve. */
export interface ApprovalRequest {
  /** title says in a line what would be done. */
  title: string;
  /** payload is any JSON that the person should see. */
  payload?: unknown;
}

/** A Decision is a person's answer to a request for approval. */
export interface Decision {
  /** approved is true if they agreed. */
  approved: boolean;
  /** reason is why not, if one was given. */
  reason?: string;
}

/** FetchRequest is an HTTP request to a host that the user has allowed. */
export interface FetchRequest {
  /** url starts with http:// or https://. */
  url: string;
  /** method is GET by default. */
  method?: string;
  /** headers is an object of strings. */
  headers?: Readonly<Record<string, string>>;
  /** body is text to send. */
  body?: string;
  /** base64 is bytes to send, in place of a body. */
  base64?: string;
  /** timeout_ms bounds the whole exchange. */
  timeout_ms?: number;
  /** max_bytes bounds the response's body. */
  max_bytes?: number;
  /** exact asks for the response's own bytes, as base64 if its text would differ from them. */
  exact?: boolean;
  /** no_redirects returns a redirect instead of following it. */
  no_redirects?: boolean;
}

/** A FetchReply is an HTTP response, of any status. */
export interface FetchReply {
  /** status is a code such as 200. */
  status: number;
  /** headers is an object of strings, with names in lower case. */
  headers: Record<string, string>;
  /** body is the response's text. */
  body: string;
  /** base64 has the bytes instead, if they are not text. */
  base64?: string;
  /** url is where redirects led, if any were followed. */
  url?: string;
}

/** ReadFileRequest names a file of the workspace, or a part of one. */
export interface ReadFileRequest {
  /** path is the file. */
  path: string;
  /** offset is where to start, in bytes. */
  offset?: number;
  /** limit bounds the bytes to read. By default the rest is read, or refused with too_large if it does not fit in a reply. */
  limit?: number;
}

/** FileContent is what a file holds, without numbering or cuts. */
export interface FileContent {
  /** text holds whole characters. */
  text: string;
  /** base64 has the bytes instead, if they are not text. */
  base64?: string;
  /** next is where the next part starts. At the end it equals size. */
  next: number;
  /** size counts the bytes of the whole file. */
  size: number;
}

/** ListFilesRequest picks files of the workspace. */
export interface ListFilesRequest {
  /** path is the folder to look in, at any depth. The default is the workspace. */
  path?: string;
  /** glob keeps the files that match it, as in search_files. */
  glob?: string;
  /** after is the next of the page before. */
  after?: string;
  /** limit bounds the files of one page. */
  limit?: number;
}

/** A FileEntry is a file in a list. */
export interface FileEntry {
  /** path is relative to the workspace, with forward slashes. */
  path: string;
  /** size counts its bytes. */
  size: number;
}

/** A Listing is a page of files. */
export interface Listing {
  /** files are sorted by path. */
  files: FileEntry[];
  /** next asks for the next page, as after. It is empty on the last. */
  next?: string;
}

/** EmitRequest is an event of the loop's own. */
export interface EmitRequest {
  /** name says what kind of event it is. */
  name: string;
  /** value is any JSON. */
  value?: unknown;
}
