// Vercel's ai package, over each API. Every step takes a call to `double`, and then an answer.
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const compatible = createOpenAICompatible({ name: "local", baseURL: "http://models.invalid/v1", supportsStructuredOutputs: true });
const models = { responses: openai("gpt-4o"), compatible: compatible("llama"), anthropic: anthropic("claude-sonnet-4-5") };
const tools = { double: tool({ inputSchema: z.object({ n: z.number() }), execute: ({ n }) => 2 * n }) };
const shared = { system: "Be brief.", tools, stopWhen: stepCountIs(5) };

for (const [name, model] of Object.entries(models)) {
  const output = Output.object({ schema: z.object({ answer: z.number() }) });
  const generated = await generateText({ ...shared, model, prompt: `generate ${name}`, output });
  console.log("generateText", name, generated.output.answer, generated.totalUsage.outputTokens);

  const stream = streamText({ ...shared, model, prompt: `stream ${name}` });
  let text = "";
  for await (const delta of stream.textStream) text += delta;
  console.log("streamText", name, JSON.parse(text).answer, (await stream.totalUsage).outputTokens);
}
