// A model request and its answer in one form, which each API is translated to and from.

import type { AskOptions, Tool } from "../../template/rssrun-wire.ts";

/** A body as a client sent it, or a piece of one. */
// oxlint-disable-next-line no-explicit-any -- each API's reader checks what it uses
export type Json = any;

export interface ToolCall {
  kind: "tool_call";
  call_id: string;
  name: string;
  arguments: string;
}

export interface ToolResult {
  kind: "tool_result";
  call_id: string;
  name?: string;
  text: string;
  is_error?: boolean;
}

export type Content = { kind: "text"; text: string } | { kind: "file"; base64: string; name?: string };

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  parts: (Content | ToolCall | ToolResult)[];
}

export interface StrictTool extends Tool {
  strict: boolean;
}

export interface ModelRequest {
  messages: Message[];
  tools: StrictTool[];
  options: Pick<AskOptions, "tool_choice" | "temperature" | "top_p" | "max_output_tokens" | "reasoning_effort">;
  /** The answer is JSON. With `strict`, it must meet the schema. */
  format?: { schema: object; strict: boolean };
  stop: string[];
  oneCall: boolean;
}

export interface Reply {
  model: string;
  text: string;
  calls: ToolCall[];
  ending: "end" | "tool_calls" | "length" | "refusal";
  /** The stop sequence at which the text was cut. */
  stoppedAt?: string;
  usage: { input: number; output: number; cached: number; reasoning: number };
}

/** One of the APIs that clients speak. */
export interface Api {
  read(body: Json): ModelRequest;
  write(reply: Reply, body: Json): Json;
  /** Turns what `write` returned into server-sent events. */
  stream(written: Json, body: Json): string[];
}

/** A request that gets an error in place of an answer. */
export class Refusal extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export function unsupported(what: string): never {
  throw new Refusal("unsupported_parameter", `${what} is not supported`);
}

export function invalid(why: string): never {
  throw new Refusal("invalid_request", why);
}

/** Refuses any field but those that are known, and those that are set to what they default to. */
export function checkFields(given: Json, known: string, defaults: Record<string, unknown> = {}, prefix = ""): void {
  const names = known.split(" ");
  for (const [name, value] of Object.entries(given ?? {})) {
    if (value === null || names.includes(name) || JSON.stringify(value) === JSON.stringify(defaults[name])) continue;
    unsupported(`the option ${prefix}${name}`);
  }
}

export function list(value: Json, name: string): Json[] {
  return Array.isArray(value) ? value : invalid(`${name} must be an array`);
}

export function string(value: Json, name: string): string {
  return typeof value === "string" ? value : invalid(`${name} must be a string`);
}

export const text = (value: Json): Content => ({ kind: "text", text: string(value, "a message's text") });

/** Reads content that is a string or a list of parts. */
export function contentOf<Part>(content: Json, readPart: (part: Json) => Part): (Part | Content)[] {
  return typeof content === "string" ? [text(content)] : list(content ?? [], "a message's content").map(readPart);
}

export function fileAt(url: Json, name?: string): Content {
  const head = /^data:[^,]*;base64,/.exec(url ?? "");
  if (!head) unsupported("an image or a file that is not given as a base64 data: URL");
  return { kind: "file", base64: url.slice(head[0].length), name };
}

export function toolCall(id: Json, name: Json, args: Json): ToolCall {
  return {
    kind: "tool_call",
    call_id: string(id, "a tool call's id"),
    name: string(name, "a tool call's name"),
    arguments: string(args, "a tool call's arguments"),
  };
}

export function toolMessage(id: Json, content: Content[], isError?: boolean): Message {
  const words = content.flatMap((part) => (part.kind === "text" ? [part.text] : [])).join("\n");
  const result: ToolResult = {
    kind: "tool_result",
    call_id: string(id, "the id of a tool result's call"),
    text: words.trim() ? words : "(no output)", // some servers refuse a blank one
    is_error: isError || undefined,
  };
  return { role: "tool", parts: [result, ...content.filter((part) => part.kind === "file")] };
}

export function toolOf(name: Json, description: Json, schema: Json, strict: Json): StrictTool {
  return {
    name: string(name, "a tool's name"),
    description: description ?? "",
    schema: schema ?? { type: "object", properties: {} },
    strict: strict === true,
  };
}

/** Keeps the tools that a tool_choice names. The host cannot force one tool, but it can offer only that one. */
export function only(tools: StrictTool[], names: string[]): StrictTool[] {
  return names.map((name) => tools.find((tool) => tool.name === name) ?? invalid(`tool_choice names ${name}, which is not in tools`));
}

/** Reads a format of OpenAI's. Its two APIs keep the schema's fields in different places. */
export function formatOf(type: Json, fields: Json): ModelRequest["format"] {
  if (type === undefined || type === "text") return undefined;
  if (type === "json_object") return { schema: { type: "object" }, strict: false };
  if (type !== "json_schema") unsupported(`the response format ${type}`);
  const { schema = { type: "object" }, description, strict } = fields ?? {};
  return { schema: description ? { description, ...schema } : schema, strict: strict === true };
}

export function assistantMessage({ text: words, calls }: Reply): Message {
  return { role: "assistant", parts: [text(words), ...calls] };
}

let lastId = 0;
// So that an id which an agent kept from another run names nothing in this one.
const runTag = Math.random().toString(36).slice(2, 10);

export const newId = (prefix: string) => `${prefix}${runTag}${++lastId}`;

export const event = (data: Json) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
