// Code generated from host/internal/wire. DO NOT EDIT.

import { request, Result } from "./bridge";
import { Draft } from "./draft";
import { Json } from "./json";

/** runContext describes the run. */
export function runContext(): Result<Run> {
  const fields = Json.object();
  return request("run.context", fields).map<Run>((reply) => Run.read(reply));
}

/** runFinish ends the run. It returns only if it is refused, as with hook_failed when a hook of the user's wants more work. */
export function runFinish(given: FinishRequest): Result<Json> {
  const fields = given.toJson();
  return request("run.finish", fields);
}

/** providerCall sends a thread to the model, and appends the answer. */
export function providerCall(thread: string, given: Options): Result<Answer> {
  const fields = given.toJson().set("thread", thread);
  return request("provider.call", fields).map<Answer>((reply) => Answer.read(reply));
}

/** providerBatch makes many model calls side by side, each on a thread of its own. */
export function providerBatch(given: BatchRequest): Result<BatchReply> {
  const fields = given.toJson();
  return request("provider.batch", fields).map<BatchReply>((reply) => BatchReply.read(reply));
}

/** toolDispatch runs unanswered calls, and appends their results. */
export function toolDispatch(thread: string, given: DispatchRequest): Result<DispatchReply> {
  const fields = given.toJson().set("thread", thread);
  return request("tool.dispatch", fields).map<DispatchReply>((reply) => DispatchReply.read(reply));
}

/** toolAnswer gives a call the loop's own result. */
export function toolAnswer(thread: string, given: AnswerRequest): Result<ResultReply> {
  const fields = given.toJson().set("thread", thread);
  return request("tool.answer", fields).map<ResultReply>((reply) => ResultReply.read(reply));
}

/** toolCall runs a tool for the loop itself, on no thread. */
export function toolCall(given: ToolRequest): Result<ResultReply> {
  const fields = given.toJson();
  return request("tool.call", fields).map<ResultReply>((reply) => ResultReply.read(reply));
}

/** threadNew starts a side conversation, which can copy messages of the named thread. */
export function threadNew(thread: string, given: MessagesRequest): Result<ThreadReply> {
  const fields = given.toJson().set("thread", thread);
  return request("thread.new", fields).map<ThreadReply>((reply) => ThreadReply.read(reply));
}

/** threadAppend adds new messages, and no copies. */
export function threadAppend(thread: string, given: MessagesRequest): Result<LengthReply> {
  const fields = given.toJson().set("thread", thread);
  return request("thread.append", fields).map<LengthReply>((reply) => LengthReply.read(reply));
}

/** threadSplice replaces a range of messages. */
export function threadSplice(thread: string, given: SpliceRequest): Result<LengthReply> {
  const fields = given.toJson().set("thread", thread);
  return request("thread.splice", fields).map<LengthReply>((reply) => LengthReply.read(reply));
}

/** threadRead returns a range of messages. */
export function threadRead(thread: string, given: ReadRequest): Result<ReadReply> {
  const fields = given.toJson().set("thread", thread);
  return request("thread.read", fields).map<ReadReply>((reply) => ReadReply.read(reply));
}

/** threadMeasure estimates a thread's next request. */
export function threadMeasure(thread: string): Result<Size> {
  const fields = Json.object().set("thread", thread);
  return request("thread.measure", fields).map<Size>((reply) => Size.read(reply));
}

/** schemaValidate checks JSON against a JSON Schema. */
export function schemaValidate(given: ValidateRequest): Result<Verdict> {
  const fields = given.toJson();
  return request("schema.validate", fields).map<Verdict>((reply) => Verdict.read(reply));
}

/** artifactPut stores text. */
export function artifactPut(given: PutArtifactRequest): Result<ArtifactReply> {
  const fields = given.toJson();
  return request("artifact.put", fields).map<ArtifactReply>((reply) => ArtifactReply.read(reply));
}

/** artifactRead returns a page of an artifact. */
export function artifactRead(given: ReadArtifactRequest): Result<Page> {
  const fields = given.toJson();
  return request("artifact.read", fields).map<Page>((reply) => Page.read(reply));
}

/** instructionsFind lists the rules of the folders above a path, outermost first. */
export function instructionsFind(given: InstructionsRequest): Result<InstructionsReply> {
  const fields = given.toJson();
  return request("instructions.find", fields).map<InstructionsReply>((reply) => InstructionsReply.read(reply));
}

/** agentSpawn starts a child run. */
export function agentSpawn(given: Child): Result<SpawnReply> {
  const fields = given.toJson();
  return request("agent.spawn", fields).map<SpawnReply>((reply) => SpawnReply.read(reply));
}

/** agentWait waits for children. */
export function agentWait(given: WaitRequest): Result<WaitReply> {
  const fields = given.toJson();
  return request("agent.wait", fields).map<WaitReply>((reply) => WaitReply.read(reply));
}

/** agentApply brings in the changes of a child's draft, whole or not at all. */
export function agentApply(given: ApplyRequest): Result<ApplyReply> {
  const fields = given.toJson();
  return request("agent.apply", fields).map<ApplyReply>((reply) => ApplyReply.read(reply));
}

/** inputNext takes what a person has sent. */
export function inputNext(given: InputRequest): Result<InputReply> {
  const fields = given.toJson();
  return request("input.next", fields).map<InputReply>((reply) => InputReply.read(reply));
}

/** timerSleep waits for a time. A long wait suspends the run. */
export function timerSleep(given: SleepRequest): Result<Json> {
  const fields = given.toJson();
  return request("timer.sleep", fields);
}

/** signalWait takes the oldest unread signal of a name, and waits if there is none. */
export function signalWait(given: SignalRequest): Result<Signal> {
  const fields = given.toJson();
  return request("signal.wait", fields).map<Signal>((reply) => Signal.read(reply));
}

/** approvalAsk asks a person to approve something of the loop's own. */
export function approvalAsk(given: ApprovalRequest): Result<Decision> {
  const fields = given.toJson();
  return request("approval.ask", fields).map<Decision>((reply) => Decision.read(reply));
}

/** httpFetch makes an HTTP request to a host that the user has allowed. */
export function httpFetch(given: FetchRequest): Result<FetchReply> {
  const fields = given.toJson();
  return request("http.fetch", fields).map<FetchReply>((reply) => FetchReply.read(reply));
}

/** fileRead returns a file's exact content. */
export function fileRead(given: ReadFileRequest): Result<FileContent> {
  const fields = given.toJson();
  return request("file.read", fields).map<FileContent>((reply) => FileContent.read(reply));
}

/** fileList lists files. */
export function fileList(given: ListFilesRequest): Result<Listing> {
  const fields = given.toJson();
  return request("file.list", fields).map<Listing>((reply) => Listing.read(reply));
}

/** eventEmit adds an event of the loop's own to the journal. */
export function eventEmit(given: EmitRequest): Result<Json> {
  const fields = given.toJson();
  return request("event.emit", fields);
}

/** A Skill is a folder with a SKILL.md, which a model reads when it needs it. */
export class Skill {
  /** name is what it is called. */
  readonly name: string;
  /** description says when to use it. */
  readonly description: string;
  /** path is where it is. */
  readonly path: string;

  constructor(json: Json) {
    this.name = json.get("name").text;
    this.description = json.get("description").text;
    this.path = json.get("path").text;
  }

  static read(json: Json): Skill {
    return new Skill(json);
  }
}

/** Environment is what a run found at its start. */
export class Environment {
  /** date is the host's local date, as in 2026-01-31. */
  readonly date: string;
  /** mode is "read-only", "workspace" or "ask". */
  readonly mode: string;
  /** shell is "bash" or "sh". It is empty, like the next three, if the run has no commands. */
  readonly shell: string;
  /** sandbox is "on", "off", or "unavailable", which means that commands are refused. */
  readonly sandbox: string;
  /** network is what commands reach: "host", a private "loopback", or "none". */
  readonly network: string;
  /** allowedPaths are those that the user has opened to the sandbox. */
  readonly allowedPaths: string[];
  /** allowedHosts are those that commands also reach, by HTTP or HTTPS through a proxy. "packages" is the user's package registries. */
  readonly allowedHosts: string[];
  /** gitStatus is "clean", "changed", "unknown", or "none" without a repository. */
  readonly gitStatus: string;
  /** gitBranch is the branch that is checked out or being rebased. It is untrusted text. */
  readonly gitBranch: string;
  /** gitCommit is the start of HEAD's id, if it is detached. */
  readonly gitCommit: string;
  /** gitOperation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect". */
  readonly gitOperation: string;

  constructor(json: Json) {
    this.date = json.get("date").text;
    this.mode = json.get("mode").text;
    this.shell = json.get("shell").text;
    this.sandbox = json.get("sandbox").text;
    this.network = json.get("network").text;
    this.allowedPaths = json.get("allowed_paths").items.map<string>((item) => item.text);
    this.allowedHosts = json.get("allowed_hosts").items.map<string>((item) => item.text);
    this.gitStatus = json.get("git_status").text;
    this.gitBranch = json.get("git_branch").text;
    this.gitCommit = json.get("git_commit").text;
    this.gitOperation = json.get("git_operation").text;
  }

  static read(json: Json): Environment {
    return new Environment(json);
  }
}

/** A Tool is something that a model can call. */
export class Tool {
  /** name is what the model calls it by. */
  name: string = "";
  /** description says what it is for. */
  description: string = "";
  /** schema is the JSON Schema of its arguments. */
  schema: Json = new Json();
  /** readOnly is true if one of the host's tools has no effect. */
  readOnly: bool = false;

  static read(json: Json): Tool {
    return {
      name: json.get("name").text,
      description: json.get("description").text,
      schema: json.get("schema"),
      readOnly: json.get("read_only").isTrue,
    };
  }

  toJson(): Json {
    return Json.object()
      .set("name", this.name)
      .set("description", this.description)
      .set("schema", this.schema);
  }
}

/** Limits bound a run. Zero is no limit, or none that is known. */
export class Limits {
  /** maxTurns bounds the model's answers. */
  readonly maxTurns: i32;
  /** maxToolCalls bounds the tool calls. */
  readonly maxToolCalls: i32;
  /** maxTokens bounds the tokens of the whole run. */
  readonly maxTokens: i32;
  /** maxToolOutputBytes bounds what the model sees of one result. */
  readonly maxToolOutputBytes: i32;
  /** contextWindow bounds the tokens of one request. */
  readonly contextWindow: i32;

  constructor(json: Json) {
    this.maxTurns = json.get("max_turns").integer;
    this.maxToolCalls = json.get("max_tool_calls").integer;
    this.maxTokens = json.get("max_tokens").integer;
    this.maxToolOutputBytes = json.get("max_tool_output_bytes").integer;
    this.contextWindow = json.get("context_window").integer;
  }

  static read(json: Json): Limits {
    return new Limits(json);
  }
}

/** Run is what a run was given. */
export class Run {
  /** prompt is what the user asked. It is already on the main thread. */
  readonly prompt: string;
  /** input is the JSON given with the task, or null. */
  readonly input: Json;
  /** outputSchema is what the run's value must meet, or null. */
  readonly outputSchema: Json;
  /** instructions are the user's rules and the repository's, down to the workspace, with their imports. */
  readonly instructions: string;
  /** skills are the workspace's skills. */
  readonly skills: Skill[];
  /** canSpawn is false where agents may nest no deeper. */
  readonly canSpawn: bool;
  /** workspace is a path. It is empty if the run has none, and so no file or command tools. */
  readonly workspace: string;
  /** platform is the host's operating system. */
  readonly platform: string;
  /** environment is what the run found at its start. */
  readonly environment: Environment;
  /** model answers by default. */
  readonly model: string;
  /** tools are the host's tools. */
  readonly tools: Tool[];
  /** limits are what the host enforces. */
  readonly limits: Limits;

  constructor(json: Json) {
    this.prompt = json.get("prompt").text;
    this.input = json.get("input");
    this.outputSchema = json.get("output_schema");
    this.instructions = json.get("instructions").text;
    this.skills = json.get("skills").items.map<Skill>((item) => Skill.read(item));
    this.canSpawn = json.get("can_spawn").isTrue;
    this.workspace = json.get("workspace").text;
    this.platform = json.get("platform").text;
    this.environment = new Environment(json.get("environment"));
    this.model = json.get("model").text;
    this.tools = json.get("tools").items.map<Tool>((item) => Tool.read(item));
    this.limits = new Limits(json.get("limits"));
  }

  static read(json: Json): Run {
    return new Run(json);
  }
}

/** An Failure is a refused request, or the failure of a child, a call or the loop. */
export class Failure {
  /** code is the kind of failure, such as "not_found". */
  code: string = "";
  /** message is what went wrong, for people. */
  message: string = "";
  /** retryable is true if the same request may work later. */
  retryable: bool = false;
  /** window is the model's context window, when an overflow gave it away. */
  window: i32 = 0;

  static read(json: Json): Failure {
    return {
      code: json.get("code").text,
      message: json.get("message").text,
      retryable: json.get("retryable").isTrue,
      window: json.get("window").integer,
    };
  }

  /** Reads the `error` of a reply or a result. */
  static within(object: Json): Failure | null {
    const error = object.get("error");
    return error.exists ? Failure.read(error) : null;
  }

  toJson(): Json {
    return Json.object()
      .set("code", this.code)
      .set("message", this.message);
  }
}

/** FinishRequest is a run's result, or its failure. */
export class FinishRequest {
  /** text is the last answer by default. */
  text: string | null = null;
  /** value is the structured answer. */
  value: Json | null = null;
  /** error fails the run. */
  error: Failure | null = null;

  toJson(): Json {
    return Json.object()
      .set("text", this.text)
      .set("value", this.value)
      .set("error", this.error ? this.error!.toJson() : new Json());
  }
}

/** Options shapes one model call. */
export class Options {
  /** system is the system prompt, for this request. */
  system: string | null = null;
  /** model is another model of the same provider. */
  model: string | null = null;
  /** tools names the host's tools to offer. The default is all of them. */
  tools: string[] | null = null;
  /** define offers tools that the loop answers itself. */
  define: Tool[] = [];
  /** toolChoice is "auto", "none" or "required". */
  toolChoice: string | null = null;
  /** temperature is the sampling temperature. */
  temperature: f64 = NaN;
  /** topP is the share of probability to sample from. */
  topP: f64 = NaN;
  /** maxOutputTokens bounds the answer. */
  maxOutputTokens: i32 = 0;
  /** reasoningEffort is how hard to think, in the provider's words, such as "low". */
  reasoningEffort: string | null = null;
  /** schema asks the server for JSON of that shape. Validate the answer all the same. */
  schema: Json | null = null;
  /** retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop. */
  retries: i32 = -1;
  /** handle names the codes of failures that come back to the loop, rather than suspend the run. */
  handle: string[] | null = null;

  toJson(): Json {
    return Json.object()
      .set("system", this.system)
      .set("model", this.model)
      .set("tools", this.tools)
      .set("define", this.define.map<Json>((item) => item.toJson()))
      .set("tool_choice", this.toolChoice)
      .set("temperature", this.temperature)
      .set("top_p", this.topP)
      .set("max_output_tokens", this.maxOutputTokens)
      .set("reasoning_effort", this.reasoningEffort)
      .set("schema", this.schema)
      .set("retries", this.retries < 0 ? new Json() : Json.of(this.retries))
      .set("handle", this.handle);
  }
}

/** A Call is a model's request to use a tool. */
export class Call {
  /** id is unique in the run. */
  readonly id: string;
  /** name is the tool's. */
  readonly name: string;
  /** arguments is set in an answer only for the loop's own tools, if they meet the tool's schema. Otherwise a dispatch tells the model why. */
  readonly arguments: Json;
  /** hasPath is set in an answer if the call names a path or cwd. */
  readonly hasPath: bool;

  constructor(json: Json) {
    this.id = json.get("id").text;
    this.name = json.get("name").text;
    this.arguments = json.get("arguments");
    this.hasPath = json.get("has_path").isTrue;
  }

  static read(json: Json): Call {
    return new Call(json);
  }
}

/** Usage counts the tokens of a model call, or of a child. */
export class Usage {
  /** inputTokens were sent. */
  readonly inputTokens: i32;
  /** outputTokens were received. */
  readonly outputTokens: i32;

  constructor(json: Json) {
    this.inputTokens = json.get("input_tokens").integer;
    this.outputTokens = json.get("output_tokens").integer;
  }

  static read(json: Json): Usage {
    return new Usage(json);
  }
}

/** An Answer is what the model said. It is already on the thread. */
export class Answer {
  /** text is the model's words. */
  readonly text: string;
  /** stopReason is "end", "tool_calls", "length", "refusal" or "text_call". */
  readonly stopReason: string;
  /** calls are the tools that it wants run. */
  readonly calls: Call[];
  /** usage counts the tokens of this call. */
  readonly usage: Usage;

  constructor(json: Json) {
    this.text = json.get("text").text;
    this.stopReason = json.get("stop_reason").text;
    this.calls = json.get("tool_calls").items.map<Call>((item) => Call.read(item));
    this.usage = new Usage(json.get("usage"));
  }

  static read(json: Json): Answer {
    return new Answer(json);
  }
}

/** A BatchCall is a thread, with the options of a provider.call on it. */
export class BatchCall {
  /** thread is the one to work on. */
  thread: string = "";
  /** system is the system prompt, for this request. */
  system: string | null = null;
  /** model is another model of the same provider. */
  model: string | null = null;
  /** tools names the host's tools to offer. The default is all of them. */
  tools: string[] | null = null;
  /** define offers tools that the loop answers itself. */
  define: Tool[] = [];
  /** toolChoice is "auto", "none" or "required". */
  toolChoice: string | null = null;
  /** temperature is the sampling temperature. */
  temperature: f64 = NaN;
  /** topP is the share of probability to sample from. */
  topP: f64 = NaN;
  /** maxOutputTokens bounds the answer. */
  maxOutputTokens: i32 = 0;
  /** reasoningEffort is how hard to think, in the provider's words, such as "low". */
  reasoningEffort: string | null = null;
  /** schema asks the server for JSON of that shape. Validate the answer all the same. */
  schema: Json | null = null;
  /** retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop. */
  retries: i32 = -1;
  /** handle names the codes of failures that come back to the loop, rather than suspend the run. */
  handle: string[] | null = null;

  toJson(): Json {
    return Json.object()
      .set("thread", this.thread)
      .set("system", this.system)
      .set("model", this.model)
      .set("tools", this.tools)
      .set("define", this.define.map<Json>((item) => item.toJson()))
      .set("tool_choice", this.toolChoice)
      .set("temperature", this.temperature)
      .set("top_p", this.topP)
      .set("max_output_tokens", this.maxOutputTokens)
      .set("reasoning_effort", this.reasoningEffort)
      .set("schema", this.schema)
      .set("retries", this.retries < 0 ? new Json() : Json.of(this.retries))
      .set("handle", this.handle);
  }
}

/** BatchRequest has model calls to make side by side. */
export class BatchRequest {
  /** calls each need a thread of their own. */
  calls: BatchCall[] = [];
  /** concurrency bounds how many are under way at once. The default is 8, and more than 100 counts as 100. */
  concurrency: i32 = 0;

  toJson(): Json {
    return Json.object()
      .set("calls", this.calls.map<Json>((item) => item.toJson()))
      .set("concurrency", this.concurrency);
  }
}

/** A BatchResult is the reply of one provider.call: an answer, or an error. */
export class BatchResult {
  /** text is the model's words. */
  readonly text: string;
  /** stopReason is "end", "tool_calls", "length", "refusal" or "text_call". */
  readonly stopReason: string;
  /** calls are the tools that it wants run. */
  readonly calls: Call[];
  /** usage counts the tokens of this call. */
  readonly usage: Usage;
  /** ok is true if the model answered. */
  readonly ok: bool;
  /** error is why it did not. */
  readonly error: Failure | null;

  constructor(json: Json) {
    this.text = json.get("text").text;
    this.stopReason = json.get("stop_reason").text;
    this.calls = json.get("tool_calls").items.map<Call>((item) => Call.read(item));
    this.usage = new Usage(json.get("usage"));
    this.ok = json.get("ok").isTrue;
    this.error = json.get("error").exists ? Failure.read(json.get("error")) : null;
  }

  static read(json: Json): BatchResult {
    return new BatchResult(json);
  }
}

/** BatchReply has a result for each call, in order. */
export class BatchReply {
  /** results may each be a failure, which leaves the others as they are. */
  readonly results: BatchResult[];

  constructor(json: Json) {
    this.results = json.get("results").items.map<BatchResult>((item) => BatchResult.read(item));
  }

  static read(json: Json): BatchReply {
    return new BatchReply(json);
  }
}

/** DispatchRequest picks the calls to run. */
export class DispatchRequest {
  /** calls are ids. The default is all of the thread's unanswered calls. */
  calls: string[] | null = null;
  /** content asks for the results' text too. */
  content: bool = false;

  toJson(): Json {
    return Json.object()
      .set("calls", this.calls)
      .set("content", this.content ? Json.of(true) : new Json());
  }
}

/** A ToolResult is what a call came to. */
export class ToolResult {
  /** id is the call's. */
  readonly id: string;
  /** name is the tool's. */
  readonly name: string;
  /** callDigest is equal for the same tool and arguments. */
  readonly callDigest: string;
  /** resultDigest is equal for the same content. */
  readonly resultDigest: string;
  /** ok is true if the call succeeded. */
  readonly ok: bool;
  /** content is what the model sees. A dispatch leaves it out unless asked. */
  readonly content: string;
  /** data holds small facts for loops, such as an exit code. */
  readonly data: Json;
  /** error is why it failed, if it did. */
  readonly error: Failure | null;
  /** truncated is true if the content was cut short. */
  readonly truncated: bool;
  /** artifacts hold the whole output. */
  readonly artifacts: string[];

  constructor(json: Json) {
    this.id = json.get("id").text;
    this.name = json.get("name").text;
    this.callDigest = json.get("call_digest").text;
    this.resultDigest = json.get("result_digest").text;
    this.ok = json.get("ok").isTrue;
    this.content = json.get("content").text;
    this.data = json.get("data");
    this.error = json.get("error").exists ? Failure.read(json.get("error")) : null;
    this.truncated = json.get("truncated").isTrue;
    this.artifacts = json.get("artifacts").items.map<string>((item) => item.text);
  }

  static read(json: Json): ToolResult {
    return new ToolResult(json);
  }
}

/** DispatchReply has a result for each call, in order. */
export class DispatchReply {
  /** results are already on the thread. */
  readonly results: ToolResult[];

  constructor(json: Json) {
    this.results = json.get("results").items.map<ToolResult>((item) => ToolResult.read(item));
  }

  static read(json: Json): DispatchReply {
    return new DispatchReply(json);
  }
}

/** AnswerRequest is the loop's own result for a call. */
export class AnswerRequest {
  /** id is the call's. */
  id: string = "";
  /** content is what the model sees. The default is the error's message. */
  content: string | null = null;
  /** error makes the call fail. */
  error: Failure | null = null;

  toJson(): Json {
    return Json.object()
      .set("id", this.id)
      .set("content", this.content)
      .set("error", this.error ? this.error!.toJson() : new Json());
  }
}

/** ResultReply has one call's result. */
export class ResultReply {
  /** result may be the tool's failure. */
  readonly result: ToolResult;

  constructor(json: Json) {
    this.result = new ToolResult(json.get("result"));
  }

  static read(json: Json): ResultReply {
    return new ResultReply(json);
  }
}

/** ToolRequest is a call of the loop's own. */
export class ToolRequest {
  /** name is the tool's. */
  name: string = "";
  /** arguments must meet its schema. */
  arguments: Json | null = null;

  toJson(): Json {
    return Json.object()
      .set("name", this.name)
      .set("arguments", this.arguments);
  }
}

/** MessagesRequest has messages to put on a thread. */
export class MessagesRequest {
  /** messages are added in order. */
  messages: Draft[] = [];

  toJson(): Json {
    return Json.object()
      .set("messages", this.messages.map<Json>((draft) => draft.json));
  }
}

/** ThreadReply names a new thread. */
export class ThreadReply {
  /** thread is a name such as "t1". */
  readonly thread: string;

  constructor(json: Json) {
    this.thread = json.get("thread").text;
  }

  static read(json: Json): ThreadReply {
    return new ThreadReply(json);
  }
}

/** LengthReply has the thread's new length. */
export class LengthReply {
  /** length counts its messages. */
  readonly length: i32;

  constructor(json: Json) {
    this.length = json.get("length").integer;
  }

  static read(json: Json): LengthReply {
    return new LengthReply(json);
  }
}

/** SpliceRequest replaces the messages from start up to end. */
export class SpliceRequest {
  /** start is the first index. */
  start: i32 = 0;
  /** end is the thread's length by default. */
  end: i32 = i32.MIN_VALUE;
  /** messages take the range's place. Every call must keep its result. */
  messages: Draft[] = [];

  toJson(): Json {
    return Json.object()
      .set("start", this.start)
      .set("end", this.end == i32.MIN_VALUE ? new Json() : Json.of(this.end))
      .set("messages", this.messages.map<Json>((draft) => draft.json));
  }
}

/** ReadRequest picks the messages from start up to end. */
export class ReadRequest {
  /** start is the first index. */
  start: i32 = i32.MIN_VALUE;
  /** end is the thread's length by default. */
  end: i32 = i32.MIN_VALUE;
  /** content is true by default. False leaves out text and arguments. */
  content: bool = true;

  toJson(): Json {
    return Json.object()
      .set("start", this.start == i32.MIN_VALUE ? new Json() : Json.of(this.start))
      .set("end", this.end == i32.MIN_VALUE ? new Json() : Json.of(this.end))
      .set("content", this.content ? new Json() : Json.of(false));
  }
}

/** A Message is an entry of a thread. */
export class Message {
  /** index is its place, from 0. */
  readonly index: i32;
  /** role is "user", "assistant" or "tool". */
  readonly role: string;
  /** bytes is the size of the whole message. */
  readonly bytes: i32;
  /** mediaBytes is the part of that which stands for images and PDFs. A copy with a text has none. */
  readonly mediaBytes: i32;
  /** text is what it says. */
  readonly text: string;
  /** calls are those of an assistant message. */
  readonly calls: Call[];
  /** callId names the call that a tool message answers. */
  readonly callId: string;
  /** name is the tool of a tool message. */
  readonly name: string;

  constructor(json: Json) {
    this.index = json.get("index").integer;
    this.role = json.get("role").text;
    this.bytes = json.get("bytes").integer;
    this.mediaBytes = json.get("media_bytes").integer;
    this.text = json.get("text").text;
    this.calls = json.get("tool_calls").items.map<Call>((item) => Call.read(item));
    this.callId = json.get("call_id").text;
    this.name = json.get("name").text;
  }

  static read(json: Json): Message {
    return new Message(json);
  }
}

/** ReadReply has the messages, and the length of the whole thread. */
export class ReadReply {
  /** length counts the messages of the whole thread. */
  readonly length: i32;
  /** messages are those of the range. */
  readonly messages: Message[];

  constructor(json: Json) {
    this.length = json.get("length").integer;
    this.messages = json.get("messages").items.map<Message>((item) => Message.read(item));
  }

  static read(json: Json): ReadReply {
    return new ReadReply(json);
  }
}

/** A Size is the host's estimate of a thread's next request. */
export class Size {
  /** tokens is all of it, in tokens. */
  readonly tokens: i32;
  /** bytes is all of it, in bytes. */
  readonly bytes: i32;
  /** fixedBytes is the part that was system prompt and tools in the last request. */
  readonly fixedBytes: i32;
  /** window is the model's context window in tokens, if it is known. */
  readonly window: i32;

  constructor(json: Json) {
    this.tokens = json.get("tokens").integer;
    this.bytes = json.get("bytes").integer;
    this.fixedBytes = json.get("fixed_bytes").integer;
    this.window = json.get("window").integer;
  }

  static read(json: Json): Size {
    return new Size(json);
  }
}

/** ValidateRequest has a schema, and the value or text to check. */
export class ValidateRequest {
  /** schema is a JSON Schema. */
  schema: Json | null = null;
  /** value is the JSON to check. */
  value: Json | null = null;
  /** text is text to check, in place of a value. */
  text: string | null = null;
  /** extract takes the final JSON value of a text, in a fence or amid prose, and never an earlier one in its place. */
  extract: bool = false;

  toJson(): Json {
    return Json.object()
      .set("schema", this.schema)
      .set("value", this.value)
      .set("text", this.text)
      .set("extract", this.extract ? Json.of(true) : new Json());
  }
}

/** A Verdict has the problem, or any extracted value. */
export class Verdict {
  /** valid is true if the JSON meets the schema. */
  readonly valid: bool;
  /** problem is why it does not. */
  readonly problem: string;
  /** value is the JSON that was extracted. */
  readonly value: Json;

  constructor(json: Json) {
    this.valid = json.get("valid").isTrue;
    this.problem = json.get("problem").text;
    this.value = json.get("value");
  }

  static read(json: Json): Verdict {
    return new Verdict(json);
  }
}

/** PutArtifactRequest has the text to store. */
export class PutArtifactRequest {
  /** text is the artifact's content. */
  text: string = "";

  toJson(): Json {
    return Json.object()
      .set("text", this.text);
  }
}

/** ArtifactReply has an artifact://ID that tools can read. */
export class ArtifactReply {
  /** artifact names the stored text. */
  readonly artifact: string;

  constructor(json: Json) {
    this.artifact = json.get("artifact").text;
  }

  static read(json: Json): ArtifactReply {
    return new ArtifactReply(json);
  }
}

/** ReadArtifactRequest picks a page, in bytes. */
export class ReadArtifactRequest {
  /** artifact is an artifact://ID. */
  artifact: string = "";
  /** offset is where the page starts. */
  offset: i32 = 0;
  /** limit is 64 KiB by default, and at most 1 MiB. */
  limit: i32 = 0;

  toJson(): Json {
    return Json.object()
      .set("artifact", this.artifact)
      .set("offset", this.offset)
      .set("limit", this.limit);
  }
}

/** A Page is part of an artifact. The next one starts at next, until that is size. */
export class Page {
  /** text holds whole characters. */
  readonly text: string;
  /** next is where the next page starts. */
  readonly next: i32;
  /** size counts the bytes of the whole artifact. */
  readonly size: i32;

  constructor(json: Json) {
    this.text = json.get("text").text;
    this.next = json.get("next").integer;
    this.size = json.get("size").integer;
  }

  static read(json: Json): Page {
    return new Page(json);
  }
}

/** InstructionsRequest names a path, or an unanswered call for its path or cwd. */
export class InstructionsRequest {
  /** path is in the workspace. */
  path: string | null = null;
  /** call is a call's id, in place of a path. */
  call: string | null = null;
  /** skip lists files that have been seen already. */
  skip: string[] | null = null;

  toJson(): Json {
    return Json.object()
      .set("path", this.path)
      .set("call", this.call)
      .set("skip", this.skip);
  }
}

/** Instructions are a folder's rules. */
export class Instructions {
  /** path is the file. */
  readonly path: string;
  /** text includes its imports, but for the files that the run's context gave. */
  readonly text: string;

  constructor(json: Json) {
    this.path = json.get("path").text;
    this.text = json.get("text").text;
  }

  static read(json: Json): Instructions {
    return new Instructions(json);
  }
}

/** InstructionsReply lists rule files. */
export class InstructionsReply {
  /** instructions are each folder's AGENTS.md, or else its CLAUDE.md. */
  readonly instructions: Instructions[];

  constructor(json: Json) {
    this.instructions = json.get("instructions").items.map<Instructions>((item) => Instructions.read(item));
  }

  static read(json: Json): InstructionsReply {
    return new InstructionsReply(json);
  }
}

/** Child describes a child, which has at most its parent's authority. */
export class Child {
  /** prompt is the child's job. */
  prompt: string = "";
  /** program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one. */
  program: string | null = null;
  /** input is JSON for its loop. */
  input: Json | null = null;
  /** outputSchema is what its value must meet. */
  outputSchema: Json | null = null;
  /** model is another model of the same provider. */
  model: string | null = null;
  /** tools names some of the parent's. The default is all of them. */
  tools: string[] | null = null;
  /** readOnly leaves out every tool with an effect. */
  readOnly: bool = false;
  /** paths confines the child to parts of the workspace, and to the file tools. */
  paths: string[] | null = null;
  /** maxTurns bounds its turns. The default is 64. */
  maxTurns: i32 = 0;
  /** maxToolCalls bounds its tool calls. */
  maxToolCalls: i32 = 0;
  /** maxTokens bounds its tokens. */
  maxTokens: i32 = 0;
  /** maxCost bounds what it costs. */
  maxCost: f64 = 0;
  /** parts sets one of so many equal parts of what is left of the budgets aside for it. By default it shares them with its parent. */
  parts: i32 = 0;
  /** draft has it work on a private copy of the workspace, whose changes agent.apply brings in. */
  draft: bool = false;

  toJson(): Json {
    return Json.object()
      .set("prompt", this.prompt)
      .set("program", this.program)
      .set("input", this.input)
      .set("output_schema", this.outputSchema)
      .set("model", this.model)
      .set("tools", this.tools)
      .set("read_only", this.readOnly)
      .set("paths", this.paths)
      .set("max_turns", this.maxTurns)
      .set("max_tool_calls", this.maxToolCalls)
      .set("max_tokens", this.maxTokens)
      .set("max_cost", this.maxCost)
      .set("parts", this.parts)
      .set("draft", this.draft ? Json.of(true) : new Json());
  }
}

/** SpawnReply has the child's name, such as "a1". */
export class SpawnReply {
  /** agent names the child. */
  readonly agent: string;

  constructor(json: Json) {
    this.agent = json.get("agent").text;
  }

  static read(json: Json): SpawnReply {
    return new SpawnReply(json);
  }
}

/** WaitRequest names children. The default is all that have not been waited for. */
export class WaitRequest {
  /** agents are the children's names. */
  agents: string[] | null = null;

  toJson(): Json {
    return Json.object()
      .set("agents", this.agents);
  }
}

/** An Outcome is how a child ended. */
export class Outcome {
  /** agent names the child. */
  readonly agent: string;
  /** ok is true if it completed. */
  readonly ok: bool;
  /** text is its answer. */
  readonly text: string;
  /** value is its structured answer, if it gave one. */
  readonly value: Json;
  /** error is why it failed, if it did. */
  readonly error: Failure | null;
  /** turns counts the model answers that it used. */
  readonly turns: i32;
  /** toolCalls counts the tool calls that it used. */
  readonly toolCalls: i32;
  /** usage counts the tokens that it used. */
  readonly usage: Usage;

  constructor(json: Json) {
    this.agent = json.get("agent").text;
    this.ok = json.get("ok").isTrue;
    this.text = json.get("text").text;
    this.value = json.get("value");
    this.error = json.get("error").exists ? Failure.read(json.get("error")) : null;
    this.turns = json.get("turns").integer;
    this.toolCalls = json.get("tool_calls").integer;
    this.usage = new Usage(json.get("usage"));
  }

  static read(json: Json): Outcome {
    return new Outcome(json);
  }
}

/** WaitReply has an outcome for each child, in order. */
export class WaitReply {
  /** results are how they ended. */
  readonly results: Outcome[];

  constructor(json: Json) {
    this.results = json.get("results").items.map<Outcome>((item) => Outcome.read(item));
  }

  static read(json: Json): WaitReply {
    return new WaitReply(json);
  }
}

/** ApplyRequest names a child that had a draft, and has been waited for. */
export class ApplyRequest {
  /** agent names the child. */
  agent: string = "";

  toJson(): Json {
    return Json.object()
      .set("agent", this.agent);
  }
}

/** ApplyReply says what became of the draft's changes. */
export class ApplyReply {
  /** applied is true if they are in the workspace. Otherwise none is. */
  readonly applied: bool;
  /** conflicts are the paths that have changed in the workspace too, in ways that do not merge. */
  readonly conflicts: string[];
  /** leftOut are paths whose changes stay in the draft, such as installed packages. */
  readonly leftOut: string[];

  constructor(json: Json) {
    this.applied = json.get("applied").isTrue;
    this.conflicts = json.get("conflicts").items.map<string>((item) => item.text);
    this.leftOut = json.get("left_out").items.map<string>((item) => item.text);
  }

  static read(json: Json): ApplyReply {
    return new ApplyReply(json);
  }
}

/** InputRequest asks for what a person has sent. */
export class InputRequest {
  /** wait is true by default. With nobody there, waiting suspends the run. */
  wait: bool = true;
  /** timeoutMs bounds the wait, which by default lasts for ever. */
  timeoutMs: i64 = -1;

  toJson(): Json {
    return Json.object()
      .set("wait", this.wait)
      .set("timeout_ms", this.timeoutMs < 0 ? new Json() : Json.of(this.timeoutMs));
  }
}

/** InputReply is the oldest message that has not been read. */
export class InputReply {
  /** text is empty if nothing was sent. */
  readonly text: string;
  /** timedOut is true if none came in time. */
  readonly timedOut: bool;

  constructor(json: Json) {
    this.text = json.get("text").text;
    this.timedOut = json.get("timed_out").isTrue;
  }

  static read(json: Json): InputReply {
    return new InputReply(json);
  }
}

/** SleepRequest says how long to wait. */
export class SleepRequest {
  /** ms is the time in milliseconds. What passes while the run is stopped counts. */
  ms: i64 = 0;

  toJson(): Json {
    return Json.object()
      .set("ms", Json.of(this.ms));
  }
}

/** SignalRequest names the signal to wait for. */
export class SignalRequest {
  /** name is the signal's. */
  name: string = "";
  /** orNames are other signals that end the wait too. The oldest of any of the names is taken. */
  orNames: string[] | null = null;
  /** orInput also ends the wait when there is input, which it leaves for input.next. */
  orInput: bool = false;
  /** timeoutMs bounds the wait, which by default lasts for ever. With 0, only a signal that is already there is taken. */
  timeoutMs: i64 = -1;

  toJson(): Json {
    return Json.object()
      .set("name", this.name)
      .set("or_names", this.orNames)
      .set("or_input", this.orInput ? Json.of(true) : new Json())
      .set("timeout_ms", this.timeoutMs < 0 ? new Json() : Json.of(this.timeoutMs));
  }
}

/** A Signal is the oldest unread message of a name, or the reason why there is none. */
export class Signal {
  /** name is that of the signal that was taken. */
  readonly name: string;
  /** value is the JSON that was sent with it. */
  readonly value: Json;
  /** timedOut is true if none came in time. */
  readonly timedOut: bool;
  /** hasInput is true if input ended the wait instead. */
  readonly hasInput: bool;

  constructor(json: Json) {
    this.name = json.get("name").text;
    this.value = json.get("value");
    this.timedOut = json.get("timed_out").isTrue;
    this.hasInput = json.get("has_input").isTrue;
  }

  static read(json: Json): Signal {
    return new Signal(json);
  }
}

/** ApprovalRequest is something of the loop's own for a person to approve. */
export class ApprovalRequest {
  /** title says in a line what would be done. */
  title: string = "";
  /** payload is any JSON that the person should see. */
  payload: Json | null = null;

  toJson(): Json {
    return Json.object()
      .set("title", this.title)
      .set("payload", this.payload);
  }
}

/** A Decision is a person's answer to a request for approval. */
export class Decision {
  /** approved is true if they agreed. */
  readonly approved: bool;
  /** reason is why not, if one was given. */
  readonly reason: string;

  constructor(json: Json) {
    this.approved = json.get("approved").isTrue;
    this.reason = json.get("reason").text;
  }

  static read(json: Json): Decision {
    return new Decision(json);
  }
}

/** FetchRequest is an HTTP request to a host that the user has allowed. */
export class FetchRequest {
  /** url starts with http:// or https://. */
  url: string = "";
  /** method is GET by default. */
  method: string | null = null;
  /** headers is an object of strings. */
  headers: Json | null = null;
  /** body is text to send. */
  body: string | null = null;
  /** base64 is bytes to send, in place of a body. */
  base64: string | null = null;
  /** timeoutMs bounds the whole exchange. */
  timeoutMs: i64 = 0;
  /** maxBytes bounds the response's body. */
  maxBytes: i32 = 0;
  /** exact asks for the response's own bytes, as base64 if its text would differ from them. */
  exact: bool = false;
  /** noRedirects returns a redirect instead of following it. */
  noRedirects: bool = false;

  toJson(): Json {
    return Json.object()
      .set("url", this.url)
      .set("method", this.method)
      .set("headers", this.headers)
      .set("body", this.body)
      .set("base64", this.base64)
      .set("timeout_ms", this.timeoutMs ? Json.of(this.timeoutMs) : new Json())
      .set("max_bytes", this.maxBytes)
      .set("exact", this.exact ? Json.of(true) : new Json())
      .set("no_redirects", this.noRedirects ? Json.of(true) : new Json());
  }
}

/** A FetchReply is an HTTP response, of any status. */
export class FetchReply {
  /** status is a code such as 200. */
  readonly status: i32;
  /** headers is an object of strings, with names in lower case. */
  readonly headers: Json;
  /** body is the response's text. */
  readonly body: string;
  /** base64 has the bytes instead, if they are not text. */
  readonly base64: string;
  /** url is where redirects led, if any were followed. */
  readonly url: string;

  constructor(json: Json) {
    this.status = json.get("status").integer;
    this.headers = json.get("headers");
    this.body = json.get("body").text;
    this.base64 = json.get("base64").text;
    this.url = json.get("url").text;
  }

  static read(json: Json): FetchReply {
    return new FetchReply(json);
  }
}

/** ReadFileRequest names a file of the workspace, or a part of one. */
export class ReadFileRequest {
  /** path is the file. */
  path: string = "";
  /** offset is where to start, in bytes. */
  offset: i32 = 0;
  /** limit bounds the bytes to read. By default the rest is read, or refused with too_large if it does not fit in a reply. */
  limit: i32 = 0;

  toJson(): Json {
    return Json.object()
      .set("path", this.path)
      .set("offset", this.offset)
      .set("limit", this.limit);
  }
}

/** FileContent is what a file holds, without numbering or cuts. */
export class FileContent {
  /** text holds whole characters. */
  readonly text: string;
  /** base64 has the bytes instead, if they are not text. */
  readonly base64: string;
  /** next is where the next part starts. At the end it equals size. */
  readonly next: i32;
  /** size counts the bytes of the whole file. */
  readonly size: i32;

  constructor(json: Json) {
    this.text = json.get("text").text;
    this.base64 = json.get("base64").text;
    this.next = json.get("next").integer;
    this.size = json.get("size").integer;
  }

  static read(json: Json): FileContent {
    return new FileContent(json);
  }
}

/** ListFilesRequest picks files of the workspace. */
export class ListFilesRequest {
  /** path is the folder to look in, at any depth. The default is the workspace. */
  path: string | null = null;
  /** glob keeps the files that match it, as in search_files. */
  glob: string | null = null;
  /** after is the next of the page before. */
  after: string | null = null;
  /** limit bounds the files of one page. */
  limit: i32 = 0;

  toJson(): Json {
    return Json.object()
      .set("path", this.path)
      .set("glob", this.glob)
      .set("after", this.after)
      .set("limit", this.limit);
  }
}

/** A FileEntry is a file in a list. */
export class FileEntry {
  /** path is relative to the workspace, with forward slashes. */
  readonly path: string;
  /** size counts its bytes. */
  readonly size: i32;

  constructor(json: Json) {
    this.path = json.get("path").text;
    this.size = json.get("size").integer;
  }

  static read(json: Json): FileEntry {
    return new FileEntry(json);
  }
}

/** A Listing is a page of files. */
export class Listing {
  /** files are sorted by path. */
  readonly files: FileEntry[];
  /** next asks for the next page, as after. It is empty on the last. */
  readonly next: string;

  constructor(json: Json) {
    this.files = json.get("files").items.map<FileEntry>((item) => FileEntry.read(item));
    this.next = json.get("next").text;
  }

  static read(json: Json): Listing {
    return new Listing(json);
  }
}

/** EmitRequest is an event of the loop's own. */
export class EmitRequest {
  /** name says what kind of event it is. */
  name: string = "";
  /** value is any JSON. */
  value: Json | null = null;

  toJson(): Json {
    return Json.object()
      .set("name", this.name)
      .set("value", this.value);
  }
}
