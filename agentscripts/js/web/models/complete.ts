// Gets a request its answer from the host's provider.

import { askTogether } from "../../template/rssrun-batch.ts";
import { request as askHost } from "../../template/rssrun-bridge.ts";
import { withPlainPatterns } from "../../template/rssrun-schema.ts";
import type { Answer, Context, ReadReply, Usage, Validation } from "../../template/rssrun-wire.ts";
import { historyOf } from "./history.ts";
import { assistantMessage, type Json, type ModelRequest, Refusal, type Reply, toolCall } from "./request.ts";
import { type Mirror, normalJson, place, release } from "./threads.ts";
import { warn } from "./warn.ts";

/** OpenAI constrains its model to a strict schema. Here the answer is checked, and asked for again. */
const strictAttempts = 3;

let context: Context | undefined;

/**
 * The user chose the run's model, and an agent's names are often another vendor's. The run's input can map them.
 * Any other call names no model, since a resume may change the run's.
 */
function modelFor(named: unknown): { asked?: string; shown: string } {
  context ??= askHost<Context>("run.context");
  const mapped = (context.input as Json)?.models?.[String(named)];
  if (typeof mapped === "string") return { asked: mapped, shown: mapped };
  if (named && named !== context.model) warn(`the agent asks for ${named}, and the run's model ${context.model} answers`);
  return { shown: context.model };
}

/** Output caps that are above their model's own limit, and so bound nothing. Clients take them from the model that the agent names. */
const idleCaps = new Set<string>();

function refusesCap(error: unknown, cap: number): boolean {
  const { code, message } = error as { code?: string; message: string };
  const isAboutCap = code === "bad_request" && /max_\w*tokens/.test(message) && message.includes(`${cap}`);
  return isAboutCap && /too large|at most|maximum allowed/.test(message);
}

export async function complete(request: ModelRequest, named: unknown, signal: { throwIfAborted(): void }): Promise<Reply> {
  const model = modelFor(named);
  const { system, history } = historyOf(request.messages);
  const schema = request.format && withPlainPatterns(request.format.schema);
  const options = {
    ...request.options,
    model: model.asked,
    system,
    schema,
    tools: [],
    define: request.tools.map(({ name, description, schema }) => ({ name, description, schema: withPlainPatterns(schema) })),
    // Any other failure is retried by the host, and then suspends the run, which the agent never notices.
    handle: ["bad_request", "too_large", "refusal"],
    as_result: true,
  };
  const capKey = `${model.asked} ${options.max_output_tokens}`;
  for (let attempt = 1; ; ) {
    if (idleCaps.has(capKey)) options.max_output_tokens = undefined;
    let mirror: Mirror | undefined;
    let answer: Answer;
    try {
      answer = await askTogether(() => {
        signal.throwIfAborted();
        mirror = place(history);
        return { ...options, thread: mirror.thread };
      });
    } catch (error) {
      if (mirror) release(mirror);
      if (!options.max_output_tokens || !refusesCap(error, options.max_output_tokens)) throw error;
      warn(`the model takes no output cap as high as ${options.max_output_tokens}, so none is sent`);
      idleCaps.add(capKey);
      continue;
    }
    const reply = replyOf(answer, mirror as Mirror, model.shown);
    applyLimits(reply, request);
    const problem = holdToSchemas(reply, answer, request, schema);
    if (!problem) return reply;
    if (attempt++ === strictAttempts) throw new Refusal("invalid_output", `${problem}, in ${strictAttempts} attempts`);
  }
}

function replyOf({ text, stop_reason, tool_calls, usage }: Answer, mirror: Mirror, model: string): Reply {
  const range = { thread: mirror.thread, start: mirror.entries.length, verbatim: true };
  const written = tool_calls.length > 0 ? askHost<ReadReply>("thread.read", range).messages[0].tool_calls : [];
  const calls = (written ?? []).map((call) => toolCall(call.id, call.name, call.arguments));
  const counts: Usage & { cached_tokens?: number; reasoning_tokens?: number } = usage;
  const isWhole = stop_reason !== "length" && stop_reason !== "refusal";
  const reply: Reply = {
    model,
    text,
    calls,
    ending: isWhole ? (calls.length > 0 ? "tool_calls" : "end") : stop_reason,
    usage: { input: counts.input_tokens, output: counts.output_tokens, cached: counts.cached_tokens ?? 0, reasoning: counts.reasoning_tokens ?? 0 },
  };
  release(mirror, assistantMessage(reply));
  return reply;
}

/** Ends the answer where the agent's own server would have: at a stop sequence, or after one call. */
function applyLimits(reply: Reply, { stop, oneCall }: ModelRequest): void {
  for (const sequence of stop) {
    const at = sequence ? reply.text.indexOf(sequence) : -1;
    if (at >= 0) Object.assign(reply, { text: reply.text.slice(0, at), calls: [], ending: "end", stoppedAt: sequence });
  }
  if (oneCall) reply.calls = reply.calls.slice(0, 1);
}

/** Mends what it can, such as JSON in a fence or a number in quotes, and returns any breach of a strict schema. */
function holdToSchemas(reply: Reply, answer: Answer, { tools, format }: ModelRequest, schema: unknown): string | undefined {
  if (reply.ending === "length" || reply.ending === "refusal") return undefined;
  for (const [i, call] of reply.calls.entries()) {
    if (!tools.find((tool) => tool.name === call.name)?.strict) continue;
    const meant = JSON.stringify(answer.tool_calls[i].arguments);
    if (meant === undefined) return `the model's arguments for the strict tool ${call.name} missed its schema`;
    if (normalJson(meant) !== normalJson(call.arguments)) reply.calls[i] = { ...call, arguments: meant };
  }
  if (!format || reply.calls.length > 0) return undefined;
  const found = askHost<Validation>("schema.validate", { schema, text: reply.text, extract: true });
  if (!found.valid) return format.strict ? `the model's answer missed the strict response format (${found.problem})` : undefined;
  const json = JSON.stringify(found.value ?? null);
  if (normalJson(json) !== normalJson(reply.text)) reply.text = json;
  return undefined;
}
