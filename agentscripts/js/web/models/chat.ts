// OpenAI's Chat Completions API.

import type { Api, Content, Json, Message, ModelRequest, Reply } from "./request.ts";
import * as given from "./request.ts";
import { warn } from "./warn.ts";

const honoured =
  "model messages tools tool_choice parallel_tool_calls response_format stop stream stream_options " +
  "temperature top_p max_tokens max_completion_tokens reasoning_effort";

/** Fields of both of OpenAI's APIs that have no bearing on the answer. */
export const bookkeeping = "user metadata store service_tier safety_identifier prompt_cache_key prompt_cache_retention";

const defaults = {
  n: 1,
  frequency_penalty: 0,
  presence_penalty: 0,
  logprobs: false,
  top_logprobs: 0,
  logit_bias: {},
  modalities: ["text"],
  verbosity: "medium",
};

function readPart(part: Json): Content {
  if (part.type === "text" || part.type === "refusal") return given.text(part[part.type]);
  if (part.type === "image_url") return given.fileAt(part.image_url?.url);
  if (part.type === "file") return given.fileAt(part.file?.file_data, part.file?.filename);
  return given.unsupported(`content of the type ${part.type}`);
}

function readMessage(message: Json): Message {
  const role = message.role === "developer" ? "system" : message.role;
  const parts: Message["parts"] = given.contentOf(message.content ?? message.refusal, readPart);
  if (role === "tool") return given.toolMessage(message.tool_call_id, parts as Content[]);
  if (!["system", "user", "assistant"].includes(role)) given.unsupported(`a message with the role ${role}`);
  for (const field of ["name", "function_call", "audio"]) if (message[field]) given.unsupported(`a message's ${field}`);
  for (const call of given.list(message.tool_calls ?? [], "tool_calls")) {
    if (!call.function) given.unsupported(`a tool call of the type ${call.type}`);
    parts.push(given.toolCall(call.id, call.function.name, call.function.arguments));
  }
  return { role, parts };
}

function read(body: Json): ModelRequest {
  given.checkFields(body, `${honoured} ${bookkeeping} prediction seed`, defaults);
  // OpenAI promises nothing of a seed either, so no agent can rely on one.
  if (typeof body.seed === "number") warn("the option seed is not passed on to the model");
  let tools = given.list(body.tools ?? [], "tools").map(({ type, function: spec }) => {
    if (type !== "function") given.unsupported(`a tool of the type ${type}`);
    return given.toolOf(spec?.name, spec?.description, spec?.parameters, spec?.strict);
  });
  let choice = body.tool_choice ?? undefined;
  if (typeof choice === "object") {
    const { mode, tools: named } = choice.allowed_tools ?? { mode: "required", tools: [choice] };
    [choice, tools] = [mode, given.only(tools, named.map((tool: Json) => tool.function?.name))];
  }
  return {
    messages: given.list(body.messages, "messages").map(readMessage),
    tools,
    options: {
      tool_choice: choice,
      temperature: body.temperature,
      top_p: body.top_p,
      max_output_tokens: body.max_completion_tokens ?? body.max_tokens,
      reasoning_effort: body.reasoning_effort,
    },
    format: given.formatOf(body.response_format?.type, body.response_format?.json_schema),
    stop: [body.stop ?? []].flat(),
    oneCall: body.parallel_tool_calls === false,
  };
}

const finishReasons = { end: "stop", tool_calls: "tool_calls", length: "length", refusal: "content_filter" };

function write({ model, text, calls, ending, usage }: Reply): Json {
  const made = calls.map(({ call_id, name, arguments: args }) => ({ id: call_id, type: "function", function: { name, arguments: args } }));
  const message = {
    role: "assistant",
    content: text || (made.length > 0 ? null : ""),
    refusal: null,
    tool_calls: made.length > 0 ? made : undefined,
  };
  return {
    id: given.newId("chatcmpl-"),
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReasons[ending] }],
    usage: {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
      completion_tokens_details: { reasoning_tokens: usage.reasoning },
    },
  };
}

function stream({ choices: [{ message, finish_reason }], usage, ...head }: Json, body: Json): string[] {
  const chunk = (fields: object) => `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`;
  const step = (delta: object, reason = null) => ({ choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }] });
  const wantsUsage = body.stream_options?.include_usage;
  return [
    chunk(step({ role: "assistant", content: message.content && "" })),
    message.content ? chunk(step({ content: message.content })) : "",
    ...(message.tool_calls ?? []).map((call: Json, index: number) => chunk(step({ tool_calls: [{ index, ...call }] }))),
    // A client that did not ask for usage may not expect a chunk without a choice.
    chunk({ ...step({}, finish_reason), usage: wantsUsage ? undefined : usage }),
    wantsUsage ? chunk({ choices: [], usage }) : "",
    "data: [DONE]\n\n",
  ];
}

export const chat: Api = { read, write, stream };
