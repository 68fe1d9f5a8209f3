// Anthropic's Messages API.

import type { Api, Content, Json, Message, ModelRequest, Reply } from "./request.ts";
import * as given from "./request.ts";

const honoured = "model messages system tools tool_choice stop_sequences stream temperature top_p max_tokens output_config output_format";
const bookkeeping = "metadata service_tier cache_control";

function readBlock(block: Json): Content {
  if (block.type === "text") return given.text(block.text);
  if (block.type !== "image" && block.type !== "document") given.unsupported(`content of the type ${block.type}`);
  if (block.citations?.enabled) given.unsupported("the option citations");
  if (block.source?.type === "text") return given.text(block.source.data);
  if (block.source?.type !== "base64") given.unsupported(`an image or a document from a source of the type ${block.source?.type}`);
  return { kind: "file", base64: block.source.data, name: block.title ?? undefined };
}

/** Results are blocks of a user's message here, and messages of their own on a thread. */
function readMessage({ role, content }: Json): Message[] {
  if (!["system", "user", "assistant"].includes(role)) given.unsupported(`a message with the role ${role}`);
  const results: Message[] = [];
  const parts: Message["parts"] = [];
  for (const block of typeof content === "string" ? [{ type: "text", text: content }] : given.list(content, "a message's content")) {
    if (block.type === "tool_result") {
      results.push(given.toolMessage(block.tool_use_id, given.contentOf(block.content, readBlock), block.is_error));
    } else if (block.type === "tool_use") {
      parts.push(given.toolCall(block.id, block.name, JSON.stringify(block.input)));
    } else if (block.type !== "thinking" && block.type !== "redacted_thinking") {
      // Thinking can only be another server's. The host keeps its own model's on the thread.
      parts.push(readBlock(block));
    }
  }
  return results.length > 0 && parts.length === 0 ? results : [...results, { role, parts }];
}

function read(body: Json): ModelRequest {
  given.checkFields(body, `${honoured} ${bookkeeping}`, { thinking: { type: "disabled" } });
  given.checkFields(body.output_config, "format effort", {}, "output_config.");
  const tools = given.list(body.tools ?? [], "tools").map((tool) => {
    if ((tool.type ?? "custom") !== "custom") given.unsupported(`a tool of the type ${tool.type}`);
    return given.toolOf(tool.name, tool.description, tool.input_schema, tool.strict);
  });
  const { type: choice, name, disable_parallel_tool_use } = body.tool_choice ?? {};
  const format = body.output_config?.format ?? body.output_format;
  const system: Message = { role: "system", parts: given.contentOf(body.system, readBlock) };
  return {
    messages: [system, ...given.list(body.messages, "messages").flatMap(readMessage)],
    tools: choice === "tool" ? given.only(tools, [name]) : tools,
    options: {
      tool_choice: choice === "any" || choice === "tool" ? "required" : choice,
      temperature: body.temperature,
      top_p: body.top_p,
      max_output_tokens: body.max_tokens,
      reasoning_effort: body.output_config?.effort,
    },
    format: format ? { schema: format.schema, strict: true } : undefined,
    stop: body.stop_sequences ?? [],
    oneCall: disable_parallel_tool_use === true,
  };
}

const stopReasons = { end: "end_turn", tool_calls: "tool_use", length: "max_tokens", refusal: "refusal" };

function inputOf(name: string, args: string, ending: Reply["ending"]): Json {
  try {
    return JSON.parse(args);
  } catch {
    if (ending === "length") return {}; // as Anthropic gives a call that was cut off
    throw new given.Refusal("invalid_answer", `the model's arguments for ${name} are not JSON`);
  }
}

function write({ model, text, calls, ending, stoppedAt, usage }: Reply): Json {
  const uses = calls.map(({ call_id, name, arguments: args }) => ({ type: "tool_use", id: call_id, name, input: inputOf(name, args, ending) }));
  return {
    id: given.newId("msg_"),
    type: "message",
    role: "assistant",
    model,
    content: text ? [{ type: "text", text }, ...uses] : uses,
    stop_reason: stoppedAt ? "stop_sequence" : stopReasons[ending],
    stop_sequence: stoppedAt ?? null,
    usage: { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached, output_tokens: usage.output },
  };
}

function stream(message: Json): string[] {
  const { content, stop_reason, stop_sequence, usage } = message;
  const blocks = content.flatMap((block: Json, index: number) => {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
  });
  return [
    { type: "message_start", message: { ...message, content: [], stop_reason: null, stop_sequence: null } },
    ...blocks,
    { type: "message_delta", delta: { stop_reason, stop_sequence }, usage },
    { type: "message_stop" },
  ].map(given.event);
}

export const messages: Api = { read, write, stream };
