// Typed tools and structured answers, and the loop that serves them.

import { askTogether } from "./rssrun-batch.ts";
import { type Infer, jsonSchemaOf, refine } from "./rssrun-schema.ts";
import type { Answer, AskOptions, Call, Tool } from "./rssrun-wire.ts";
import { extract, HostError, newThread, type Schema, type Thread } from "./rssrun.ts";

/** A tool that the loop answers itself. Make one with `tool`. */
export interface LoopTool {
  /** What the model is shown. */
  readonly definition: Tool;
  /** Checks a call's arguments, runs the tool, and returns what to tell the model. */
  invoke(args: unknown): Promise<{ content: string; code?: string }>;
}

/**
 * Makes a tool from a function. `input` is a Standard Schema, such as zod's, or a JSON Schema, of an object.
 * Arguments that miss it, and whatever `run` throws, go back to the model. A result that is not a string is sent as JSON.
 */
export function tool<S extends Schema = object>(spec: {
  name: string;
  description: string;
  input?: S;
  run(args: Infer<S, Record<string, unknown>>): unknown;
}): LoopTool {
  const { name, description, input = { type: "object", properties: {} } } = spec;
  return {
    definition: { name, description, schema: jsonSchemaOf(input) },
    async invoke(args) {
      try {
        const { value, problem } = await refine(input, args);
        if (problem) return { code: "invalid_arguments", content: `${name} was not run, because of its arguments: ${problem}` };
        const result = await spec.run(value as Infer<S, Record<string, unknown>>);
        return { content: typeof result === "string" ? result : (JSON.stringify(result) ?? "") };
      } catch (error) {
        return { code: "tool_error", content: error instanceof Error ? error.message : String(error) };
      }
    },
  };
}

/** Shapes `Thread.run` and `ask`. */
export interface RunOptions extends Omit<AskOptions, "tools" | "define" | "schema"> {
  /** The loop's own tools, and the names of the host's. `Thread.run` defaults to all of the host's, and `ask` to none. */
  tools?: readonly (LoopTool | string)[];
  /** A Standard Schema or a JSON Schema that the answer must meet. The result is then its value, and not its text. */
  output?: Schema;
  /** How many times the model may miss `output` and try again. The default is 2. */
  corrections?: number;
}

/** What `Thread.run` and `ask` resolve with: the value of `output`, or else the answer's text. */
export type Output<Options> = Options extends { output: infer S } ? Infer<S> : string;

/** Is `Thread.run`. A function gives the thread once the first call is about to be made. */
export async function converse(start: Thread | (() => Thread), options: RunOptions): Promise<unknown> {
  const { tools, output, corrections = 2, ...rest } = options;
  const own = tools?.filter((each) => typeof each !== "string") ?? [];
  const schema = output === undefined ? undefined : jsonSchemaOf(output);
  const asked: AskOptions = {
    ...rest,
    tools: tools?.filter((each) => typeof each === "string"),
    define: own.length > 0 ? own.map((each) => each.definition) : undefined,
  };
  if (schema !== undefined) {
    const demand = `Give your final answer as only JSON that meets this schema: ${JSON.stringify(schema)}`;
    asked.system = asked.system ? `${asked.system}\n\n${demand}` : demand;
    // Some servers cannot call tools under a schema, and most take only that of an object.
    if (tools?.length === 0 && (schema as { type?: unknown }).type === "object") asked.schema = schema;
  }

  let thread!: Thread;
  const callOn = (chosen: Thread) => ({ ...asked, thread: (thread = chosen).name });
  let answer = await askTogether(typeof start === "function" ? () => callOn(start()) : callOn(start));
  for (let misses = 0; ; answer = await askTogether(callOn(thread))) {
    if (answer.tool_calls.length > 0) {
      await answerCalls(thread, answer.tool_calls, own);
      if (asked.tool_choice === "required") asked.tool_choice = "auto"; // or the model could never end
      continue;
    }
    checkWhole(answer);
    if (output === undefined || schema === undefined) return answer.text;
    const found = extract(schema, answer.text);
    const { value, problem } = found.valid ? await refine(output, found.value) : { value: undefined, problem: found.problem };
    if (!problem) return value;
    if (++misses > corrections) {
      throw new HostError({ code: "invalid_output", message: `the answer does not meet the output schema: ${problem}` });
    }
    thread.append(`That does not meet the output schema: ${problem}\nAnswer again, with only the corrected JSON.`);
  }
}

function checkWhole({ stop_reason }: Answer): void {
  switch (stop_reason) {
    case "length":
      throw new HostError({ code: "incomplete", message: "the model's last answer was cut off by the output cap" });
    case "text_call":
      throw new HostError({ code: "incomplete", message: "the model wrote its last tool call as text, so it did not run" });
    case "refusal":
      throw new HostError({ code: "refusal", message: "the model refused to answer" });
  }
}

/** Keeps the model's order between the host's calls and the loop's. Neighbours of one kind run together. */
async function answerCalls(thread: Thread, calls: readonly Call[], own: readonly LoopTool[]): Promise<void> {
  // A call without arguments is the host's, or one that the host will explain to the model.
  const toolFor = (call: Call) => call.arguments && own.find((each) => each.definition.name === call.name);
  for (let start = 0, end = 0; start < calls.length; start = end) {
    const isOwn = Boolean(toolFor(calls[start]));
    while (end < calls.length && Boolean(toolFor(calls[end])) === isOwn) end++;
    const group = calls.slice(start, end);
    if (!isOwn) {
      thread.dispatch({ calls: group });
      continue;
    }
    const results = await Promise.all(group.map((call) => (toolFor(call) as LoopTool).invoke(call.arguments)));
    results.forEach(({ code, content }, i) => (code ? thread.refuse(group[i], code, content) : thread.answer(group[i], content)));
  }
}

/** A run has 1,000 threads at most, so `ask` uses its own again. */
const spareThreads: Thread[] = [];

/**
 * Puts one question to the model in a conversation of its own, and resolves with the answer's text, or with the value
 * of `output`. Questions that are started together, as under `Promise.all`, run together. It rejects as `Thread.run` does.
 */
export async function ask<Options extends RunOptions = Omit<RunOptions, "output">>(
  prompt: string,
  options?: Options,
): Promise<Output<Options>> {
  let thread: Thread | undefined;
  const start = () => {
    thread = spareThreads.pop();
    thread?.splice(0, thread.length(), prompt);
    return (thread ??= newThread(prompt));
  };
  try {
    return (await converse(start, { ...options, tools: options?.tools ?? [] })) as Output<Options>;
  } finally {
    if (thread) spareThreads.push(thread);
  }
}
