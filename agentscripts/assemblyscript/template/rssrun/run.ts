import { request, Result } from "./bridge";
import { Json } from "./json";
import { Call, Tool } from "./tool";

/** The job that the loop was started for. */
export class Run {
  readonly prompt: string;
  readonly input: Json;
  /** If it exists, what the run's value must meet. */
  readonly outputSchema: Json;
  /** The user's rules and the repository's, down to the workspace, with their imports. */
  readonly instructions: string;
  readonly workspace: string;
  /** The host's operating system. */
  readonly platform: string;
  readonly environment: Environment;
  readonly model: string;
  readonly tools: Tool[];
  readonly skills: Skill[];
  /** False where agents may nest no deeper. */
  readonly canSpawn: bool;
  readonly limits: Limits;

  constructor(json: Json) {
    this.prompt = json.get("prompt").text;
    this.input = json.get("input");
    this.outputSchema = json.get("output_schema");
    this.instructions = json.get("instructions").text;
    this.workspace = json.get("workspace").text;
    this.platform = json.get("platform").text;
    this.environment = new Environment(json.get("environment"));
    this.model = json.get("model").text;
    this.tools = json.get("tools").items.map<Tool>((tool) => Tool.read(tool));
    this.skills = json.get("skills").items.map<Skill>((skill) => new Skill(skill));
    this.canSpawn = json.get("can_spawn").isTrue;
    this.limits = new Limits(json.get("limits"));
  }
}

/** What the run found at its start. It never changes. */
export class Environment {
  /** The local date, as in 2026-01-31. */
  readonly date: string;
  /** "read-only", "workspace" or "ask". */
  readonly mode: string;
  /** "bash" or "sh". Empty, like the next three, if the run has no commands. */
  readonly shell: string;
  /** "on", "off", or "unavailable", which means that commands are refused. */
  readonly sandbox: string;
  /** What commands reach: "host", "loopback" or "none". */
  readonly network: string;
  /** The paths that the user has opened to the sandbox. */
  readonly allowedPaths: string[];
  /** "clean", "changed", "unknown", or "none" without a repository. */
  readonly gitStatus: string;
  /** The branch, which is untrusted text. */
  readonly gitBranch: string;
  /** Set if HEAD is detached. */
  readonly gitCommit: string;
  /** An unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect". */
  readonly gitOperation: string;

  constructor(json: Json) {
    this.date = json.get("date").text;
    this.mode = json.get("mode").text;
    this.shell = json.get("shell").text;
    this.sandbox = json.get("sandbox").text;
    this.network = json.get("network").text;
    this.allowedPaths = json.get("allowed_paths").items.map<string>((path) => path.text);
    this.gitStatus = json.get("git_status").text;
    this.gitBranch = json.get("git_branch").text;
    this.gitCommit = json.get("git_commit").text;
    this.gitOperation = json.get("git_operation").text;
  }
}

/** A SKILL.md in the workspace, for the model to read when it needs it. */
export class Skill {
  readonly name: string;
  readonly description: string;
  readonly path: string;

  constructor(json: Json) {
    this.name = json.get("name").text;
    this.description = json.get("description").text;
    this.path = json.get("path").text;
  }
}

/** What the host enforces. 0 means no limit, or not known. */
export class Limits {
  readonly maxTurns: i32;
  readonly maxToolCalls: i32;
  readonly maxTokens: i32;
  readonly maxToolOutputBytes: i32;
  readonly contextWindow: i32;

  constructor(json: Json) {
    this.maxTurns = json.get("max_turns").integer;
    this.maxToolCalls = json.get("max_tool_calls").integer;
    this.maxTokens = json.get("max_tokens").integer;
    this.maxToolOutputBytes = json.get("max_tool_output_bytes").integer;
    this.contextWindow = json.get("context_window").integer;
  }
}

/** Describes the job that the loop was started for. */
export function context(): Run {
  return new Run(request("run.context").unwrap());
}

/** Completes the run with a text and perhaps a structured value. It returns only if the host refuses them. */
export function finish(text: string, value: Json | null = null): Result<Json> {
  return request("run.finish", Json.object().set("value", value).set("text", text));
}

/** Adds an event of the loop's own to the journal. */
export function emit(name: string, value: Json): Result<Json> {
  return request("event.emit", Json.object().set("name", name).set("value", value));
}

/** Takes what a person has sent since the last look, or "". To wait with nobody there suspends the run. */
export function nextInput(wait: bool): Result<string> {
  return request("input.next", Json.object().set("wait", wait)).map<string>((reply) => reply.get("text").text);
}

/** Whether text meets a schema. */
export class Verdict {
  readonly valid: bool;
  readonly problem: string;
  /** From `extract`. */
  readonly value: Json;

  constructor(json: Json) {
    this.valid = json.get("valid").isTrue;
    this.problem = json.get("problem").text;
    this.value = json.get("value");
  }
}

/** Checks JSON text against a JSON Schema. The error is for a schema that cannot be used. */
export function validate(schema: Json, text: string): Result<Verdict> {
  return judge(Json.object().set("schema", schema).set("text", text));
}

/** Is `validate` for an answer whose JSON may be fenced or amid prose. */
export function extract(schema: Json, text: string): Result<Verdict> {
  return judge(Json.object().set("extract", true).set("schema", schema).set("text", text));
}

function judge(fields: Json): Result<Verdict> {
  return request("schema.validate", fields).map<Verdict>((reply) => new Verdict(reply));
}

/** Part of an artifact. The next one starts at `next`, until that is `size`. */
export class Page {
  readonly text: string;
  readonly next: i32;
  readonly size: i32;

  constructor(json: Json) {
    this.text = json.get("text").text;
    this.next = json.get("next").integer;
    this.size = json.get("size").integer;
  }
}

/** Stores text, and returns an artifact://ID that tools can read. */
export function putArtifact(text: string): Result<string> {
  return request("artifact.put", Json.object().set("text", text)).map<string>((reply) => reply.get("artifact").text);
}

/** Returns about `limit` bytes from `offset`. A limit of 0 is the host's default. */
export function readArtifact(artifact: string, offset: i32 = 0, limit: i32 = 0): Result<Page> {
  const fields = Json.object().set("artifact", artifact).set("offset", offset).set("limit", limit);
  return request("artifact.read", fields).map<Page>((reply) => new Page(reply));
}

/** The AGENTS.md, or else the CLAUDE.md, of a folder inside the workspace. */
export class Instructions {
  readonly path: string;
  readonly text: string;

  constructor(json: Json) {
    this.path = json.get("path").text;
    this.text = json.get("text").text;
  }
}

/** Returns those of the folders above a path, outermost first, but for the files in `skip`. */
export function instructionsAt(path: string, skip: string[] = []): Result<Instructions[]> {
  return findInstructions(Json.object().set("path", path).set("skip", skip));
}

/** Is `instructionsAt` for the path or cwd of an unanswered call. */
export function instructionsFor(call: Call, skip: string[] = []): Result<Instructions[]> {
  return findInstructions(Json.object().set("call", call.id).set("skip", skip));
}

function findInstructions(fields: Json): Result<Instructions[]> {
  return request("instructions.find", fields).map<Instructions[]>((reply) =>
    reply.get("instructions").items.map<Instructions>((file) => new Instructions(file)),
  );
}
