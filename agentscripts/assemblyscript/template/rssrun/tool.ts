import { Result } from "./bridge";
import { Json } from "./json";
import { toolCall, ToolResult } from "./wire";

/** Runs a tool for the loop itself. No model sees it. */
export function callTool(name: string, args: Json): Result<ToolResult> {
  return toolCall({ name, arguments: args }).map<ToolResult>((reply) => reply.result);
}
