// OpenAI's Responses API, with what its server would remember between requests.

import { bookkeeping } from "./chat.ts";
import type { Api, Content, Json, Message, ModelRequest, Reply } from "./request.ts";
import * as given from "./request.ts";

const honoured =
  "model input instructions previous_response_id tools tool_choice parallel_tool_calls text reasoning include " +
  "stream stream_options temperature top_p max_output_tokens";

interface Stored {
  previous: Stored | undefined;
  items: Json[];
}

const responsesById = new Map<string, Stored>();
const itemsById = new Map<string, Json>();

function previousOf({ previous_response_id: id }: Json): Stored | undefined {
  if (!id) return undefined;
  return responsesById.get(id) ?? given.invalid(`previous_response_id ${id} names no response that this run has stored`);
}

function inputOf({ input }: Json): Json[] {
  if (typeof input === "string") return [{ role: "user", content: input }];
  return given.list(input ?? [], "input").map((item) => {
    if ((item.type ?? (item.role ? "message" : "item_reference")) !== "item_reference") return item;
    return itemsById.get(item.id) ?? given.invalid(`the item ${item.id} is not one that this run has stored`);
  });
}

function readPart(part: Json): Content {
  if (part.type === "input_text" || part.type === "output_text") return given.text(part.text);
  if (part.type === "refusal") return given.text(part.refusal);
  if (part.type === "input_image") return given.fileAt(part.image_url);
  if (part.type === "input_file") return given.fileAt(part.file_data, part.filename);
  return given.unsupported(`content of the type ${part.type}`);
}

/** An answer's text and calls are separate items here, and one message on a thread. */
function messagesOf(items: Json[]): Message[] {
  const messages: Message[] = [];
  for (const item of items) {
    const answer = messages.at(-1)?.role === "assistant" ? messages.at(-1) : undefined;
    const type = item.type ?? "message";
    if (type === "function_call") {
      const call = given.toolCall(item.call_id, item.name, item.arguments);
      if (answer) answer.parts.push(call);
      else messages.push({ role: "assistant", parts: [call] });
    } else if (type === "function_call_output") {
      messages.push(given.toolMessage(item.call_id, given.contentOf(item.output, readPart)));
    } else if (type === "message") {
      const role = item.role === "developer" ? "system" : item.role;
      if (!["system", "user", "assistant"].includes(role)) given.unsupported(`a message with the role ${role}`);
      const parts = given.contentOf(item.content, readPart);
      if (role === "assistant" && answer?.parts.at(-1)?.kind === "tool_call") answer.parts.push(...parts);
      else messages.push({ role, parts });
    } else if (type !== "reasoning") {
      // Reasoning can only be another server's. The host keeps its own model's on the thread.
      given.unsupported(`an input item of the type ${type}`);
    }
  }
  return messages;
}

function read(body: Json): ModelRequest {
  given.checkFields(body, `${honoured} ${bookkeeping}`, { truncation: "disabled", background: false, top_logprobs: 0 });
  given.checkFields(body.text, "format", { verbosity: "medium" }, "text.");
  given.checkFields(body.reasoning, "effort summary", {}, "reasoning.");
  for (const extra of body.include ?? []) if (extra !== "reasoning.encrypted_content") given.unsupported(`include: ${extra}`);

  let tools = given.list(body.tools ?? [], "tools").map((tool) => {
    if (tool.type !== "function") given.unsupported(`a tool of the type ${tool.type}`);
    return given.toolOf(tool.name, tool.description, tool.parameters, tool.strict);
  });
  let choice = body.tool_choice ?? undefined;
  if (typeof choice === "object") {
    const { mode = "required", tools: named = [choice] } = choice;
    [choice, tools] = [mode, given.only(tools, named.map((tool: Json) => tool.name ?? tool.type))];
  }
  const turns = [inputOf(body)];
  for (let stored = previousOf(body); stored; stored = stored.previous) turns.push(stored.items);
  if (body.instructions) turns.push([{ role: "system", content: body.instructions }]);
  return {
    messages: messagesOf(turns.reverse().flat()),
    tools,
    options: {
      tool_choice: choice,
      temperature: body.temperature,
      top_p: body.top_p,
      max_output_tokens: body.max_output_tokens,
      reasoning_effort: body.reasoning?.effort,
    },
    format: given.formatOf(body.text?.format?.type, body.text?.format),
    stop: [],
    oneCall: body.parallel_tool_calls === false,
  };
}

const shortfalls: Partial<Record<Reply["ending"], string>> = { length: "max_output_tokens", refusal: "content_filter" };

function write({ model, text, calls, ending, usage }: Reply, body: Json): Json {
  const id = given.newId("resp_");
  const reason = shortfalls[ending];
  const status = reason ? "incomplete" : "completed";
  const output: Json[] = calls.map(({ call_id, name, arguments: args }) => {
    return { type: "function_call", id: given.newId("fc_"), status, call_id, name, arguments: args };
  });
  if (text || calls.length === 0) {
    const content = [{ type: "output_text", text, annotations: [], logprobs: [] }];
    output.unshift({ type: "message", id: given.newId("msg_"), status, role: "assistant", content });
  }
  if (body.store !== false) {
    responsesById.set(id, { previous: previousOf(body), items: [...inputOf(body), ...output] });
    for (const item of output) itemsById.set(item.id, item);
  }
  return {
    id,
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model,
    status,
    error: null,
    incomplete_details: reason ? { reason } : null,
    output,
    instructions: body.instructions ?? null,
    metadata: body.metadata ?? {},
    previous_response_id: body.previous_response_id ?? null,
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens_details: { reasoning_tokens: usage.reasoning },
    },
  };
}

function stream(response: Json): string[] {
  const events: string[] = [];
  const send = (type: string, fields: object) => {
    events.push(given.event({ type: `response.${type}`, sequence_number: events.length, ...fields }));
  };
  const begun = { ...response, status: "in_progress", incomplete_details: null, output: [], usage: null };
  send("created", { response: begun });
  send("in_progress", { response: begun });
  response.output.forEach((item: Json, output_index: number) => {
    const isCall = item.type === "function_call";
    const at = { item_id: item.id, output_index, content_index: isCall ? undefined : 0 };
    send("output_item.added", { output_index, item: { ...item, status: "in_progress", ...(isCall ? { arguments: "" } : { content: [] }) } });
    if (isCall) {
      send("function_call_arguments.delta", { ...at, delta: item.arguments });
      send("function_call_arguments.done", { ...at, name: item.name, arguments: item.arguments });
    } else {
      const [part] = item.content;
      send("content_part.added", { ...at, part: { ...part, text: "" } });
      send("output_text.delta", { ...at, delta: part.text, logprobs: [] });
      send("output_text.done", { ...at, text: part.text, logprobs: [] });
      send("content_part.done", { ...at, part });
    }
    send("output_item.done", { output_index, item });
  });
  send(response.status, { response });
  return events;
}

export const responses: Api = { read, write, stream };
