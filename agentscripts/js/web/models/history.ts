// Turns the messages of a request into a system prompt and a history that a thread can hold.

import { invalid, type Message, type ToolCall, type ToolResult } from "./request.ts";
import { warn } from "./warn.ts";

export const callsOf = (message: Message) => message.parts.filter((part): part is ToolCall => part.kind === "tool_call");
export const resultOf = (message: Message) => (message.role === "tool" ? (message.parts[0] as ToolResult) : undefined);

/** Drops blank texts, which servers refuse. An answer's texts become one, as clients split and join them freely. */
export function tidy({ role, parts }: Message): Message {
  if (role === "assistant") {
    const text = parts.map((part) => (part.kind === "text" ? part.text : "")).join("");
    parts = [{ kind: "text", text }, ...parts.filter((part) => part.kind !== "text")];
  }
  return { role, parts: parts.filter((part) => part.kind !== "text" || /\S/.test(part.text)) };
}

export function historyOf(given: Message[]): { system: string; history: Message[] } {
  const messages = given.map(tidy).filter((message) => message.parts.length > 0);
  // With nothing but a system prompt, its last message has to be the user's.
  const lead = messages.findIndex((message, i) => message.role !== "system" || i === messages.length - 1);
  if (lead < 0) invalid("the request has no message with any content");
  const prompts = messages.splice(0, lead).flatMap((message) => message.parts);
  for (const message of messages) {
    if (message.role !== "system") continue;
    warn("a system message that does not precede the conversation is sent in its place, as the user's");
    message.role = "user";
  }
  pairResults(messages);
  const system = prompts.map((part) => (part.kind === "text" ? part.text : invalid("a system message can hold only text")));
  return { system: system.join("\n\n"), history: messages };
}

/** Names each result after its call, and refuses a history in which one lacks the other, as the APIs do. */
function pairResults(messages: Message[]): void {
  const waiting = new Map<string, string>();
  for (const message of messages) {
    const result = resultOf(message);
    if (result) {
      result.name = waiting.get(result.call_id) ?? invalid(`the result of tool call ${result.call_id} does not follow that call`);
      waiting.delete(result.call_id);
      continue;
    }
    if (waiting.size > 0) break;
    for (const call of callsOf(message)) waiting.set(call.call_id, call.name);
  }
  if (waiting.size > 0) invalid(`no result follows the tool call ${[...waiting.keys()].join(", ")}`);
}
