import { Failure, request, Result } from "./bridge";
import { Json } from "./json";
import { Usage } from "./model";

/** A run to start beside this one. It has at most its parent's authority. */
export class Child {
  prompt: string = "";
  /** "builtin:task" (the default), another built-in, "self", or a name that the user gave one. */
  program: string | null = null;
  input: Json | null = null;
  outputSchema: Json | null = null;
  model: string | null = null;
  /** Some of the parent's tools. null is all of them. */
  tools: string[] | null = null;
  readOnly: bool = false;
  /** Confines it to parts of the workspace, and to the file tools. */
  paths: string[] | null = null;
  // Its share of the parent's budgets. 0 is half of what is left, and at most 64 turns.
  maxTurns: i32 = 0;
  maxToolCalls: i32 = 0;
  maxTokens: i32 = 0;
  maxCost: f64 = 0;
  /** Makes each default share one of so many equal parts, in place of half. */
  parts: i32 = 0;
}

/** How a child ended. */
export class Outcome {
  readonly agent: string;
  readonly text: string;
  readonly value: Json;
  /** null if it completed. */
  readonly error: Failure | null;
  readonly turns: i32;
  readonly toolCalls: i32;
  readonly usage: Usage;

  constructor(json: Json) {
    this.agent = json.get("agent").text;
    this.text = json.get("text").text;
    this.value = json.get("value");
    this.error = Failure.within(json);
    this.turns = json.get("turns").integer;
    this.toolCalls = json.get("tool_calls").integer;
    this.usage = new Usage(json.get("usage"));
  }
}

/** Starts a child, and returns its name. */
export function spawn(child: Child): Result<string> {
  const fields = Json.object()
    .set("program", child.program)
    .set("output_schema", child.outputSchema)
    .set("model", child.model)
    .set("tools", child.tools)
    .set("read_only", child.readOnly)
    .set("paths", child.paths)
    .set("max_turns", child.maxTurns)
    .set("max_tool_calls", child.maxToolCalls)
    .set("max_tokens", child.maxTokens)
    .set("max_cost", child.maxCost)
    .set("parts", child.parts)
    .set("input", child.input)
    .set("prompt", child.prompt);
  return request("agent.spawn", fields).map<string>((reply) => reply.get("agent").text);
}

/** Waits for the named children, or else for all that have not been waited for. */
export function wait(agents: string[] | null = null): Result<Outcome[]> {
  return request("agent.wait", Json.object().set("agents", agents)).map<Outcome[]>((reply) =>
    reply.get("results").items.map<Outcome>((result) => new Outcome(result)),
  );
}
