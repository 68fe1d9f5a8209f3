import { Failure, request, Result } from "./bridge";
import { Json } from "./json";

/** Something that a model can call. */
export class Tool {
  name: string = "";
  description: string = "";
  schema: Json = new Json();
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
    return Json.object().set("name", this.name).set("description", this.description).set("schema", this.schema);
  }
}

/** A model's request to use a tool. */
export class Call {
  readonly id: string;
  readonly name: string;
  /** Exists for the loop's own tools, unless they break the tool's schema: `dispatch` then tells the model why. */
  readonly arguments: Json;
  /** Whether it names a path or cwd, so that `instructionsFor` may find some. */
  readonly hasPath: bool;

  constructor(json: Json) {
    this.id = json.get("id").text;
    this.name = json.get("name").text;
    this.arguments = json.get("arguments");
    this.hasPath = json.get("has_path").isTrue;
  }
}

/** What a call came to. */
export class ToolResult {
  readonly id: string;
  readonly name: string;
  /** Only `callTool` returns it: otherwise see `Thread.read`. */
  readonly content: string;
  /** Facts for loops, such as `exit_code`. */
  readonly data: Json;
  readonly ok: bool;
  readonly error: Failure | null;
  readonly truncated: bool;
  readonly artifacts: string[];
  /** Equal for the same tool and arguments. */
  readonly callDigest: string;
  /** Equal for the same content. */
  readonly resultDigest: string;

  constructor(json: Json) {
    this.id = json.get("id").text;
    this.name = json.get("name").text;
    this.content = json.get("content").text;
    this.data = json.get("data");
    this.ok = json.get("ok").isTrue;
    this.error = Failure.within(json);
    this.truncated = json.get("truncated").isTrue;
    this.artifacts = json.get("artifacts").items.map<string>((item) => item.text);
    this.callDigest = json.get("call_digest").text;
    this.resultDigest = json.get("result_digest").text;
  }
}

/** Runs a tool for the loop itself. No model sees it. */
export function callTool(name: string, args: Json): Result<ToolResult> {
  const fields = Json.object().set("name", name).set("arguments", args);
  return request("tool.call", fields).map<ToolResult>((reply) => new ToolResult(reply.get("result")));
}
