import { Json } from "./json";
import { Call, Tool } from "./tool";

/** Shapes one model call. By default it uses the run's model and all its tools. */
export class Options {
  system: string | null = null;
  /** Another model of the same provider. */
  model: string | null = null;
  /** The host's tools to offer. null is all of them. */
  tools: string[] | null = null;
  /** Tools that the loop answers itself, with `Thread.answer`. */
  define: Tool[] = [];
  /** "auto", "none" or "required". */
  toolChoice: string | null = null;
  temperature: f64 = NaN;
  topP: f64 = NaN;
  maxOutputTokens: i32 = 0;
  reasoningEffort: string | null = null;
  /** Asks the server for JSON of that shape. Check it with `extract` all the same. */
  schema: Json | null = null;
  /** Caps the host's retries. With 0, every failure comes back to the loop. */
  retries: i32 = -1;
  /** Codes of failures that come back to the loop, rather than suspend the run. */
  handle: string[] | null = null;

  toJson(): Json {
    const define = this.define.map<Json>((tool) => tool.toJson());
    const fields = Json.object()
      .set("model", this.model)
      .set("tools", this.tools)
      .set("define", define)
      .set("tool_choice", this.toolChoice)
      .set("temperature", this.temperature)
      .set("top_p", this.topP)
      .set("max_output_tokens", this.maxOutputTokens)
      .set("reasoning_effort", this.reasoningEffort)
      .set("schema", this.schema)
      .set("handle", this.handle)
      .set("system", this.system);
    return this.retries < 0 ? fields : fields.set("retries", this.retries);
  }
}

/** What the model said. It is already on the thread. */
export class Answer {
  readonly text: string;
  /** "end", "tool_calls", "length" or "refusal". */
  readonly stopReason: string;
  readonly calls: Call[];
  readonly usage: Usage;

  constructor(json: Json) {
    this.text = json.get("text").text;
    this.stopReason = json.get("stop_reason").text;
    this.calls = json.get("tool_calls").items.map<Call>((call) => new Call(call));
    this.usage = new Usage(json.get("usage"));
  }
}

/** The tokens of a model call, or of a child. */
export class Usage {
  readonly inputTokens: i32;
  readonly outputTokens: i32;

  constructor(json: Json) {
    this.inputTokens = json.get("input_tokens").integer;
    this.outputTokens = json.get("output_tokens").integer;
  }
}
