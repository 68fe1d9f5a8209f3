// The openai client, used in each of its ways. Every step takes a call to `double`, and then an answer.
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";

const client = new OpenAI();
const model = "gpt-4o";
const parameters = z.object({ n: z.number() });
const result = z.object({ answer: z.number() });
const chatTools = [zodFunction({ name: "double", parameters, function: ({ n }) => 2 * n })];
const tools = [zodResponsesFunction({ name: "double", parameters })];
const start = (content) => [{ role: "system", content: "Be brief." }, { role: "user", content }];
const outputFor = ({ output: [call] }) => ({ type: "function_call_output", call_id: call.call_id, output: `${2 * call.parsed_arguments.n}` });

const messages = start("parse");
const ask = () => client.chat.completions.parse({ model, messages, tools: chatTools, response_format: zodResponseFormat(result, "result") });
const { message } = (await ask()).choices[0];
const [call] = message.tool_calls;
messages.push(message, { role: "tool", tool_call_id: call.id, content: `${2 * call.function.parsed_arguments.n}` });
console.log("parse", (await ask()).choices[0].message.parsed.answer);

let streamed = "";
const runner = client.chat.completions.runTools({ model, messages: start("runTools"), tools: chatTools, stream: true });
await runner.on("content", (delta) => (streamed += delta)).done();
console.log("runTools", JSON.parse(streamed).answer);

const first = await client.responses.stream({ model, instructions: "Be brief.", input: "responses", tools }).finalResponse();
const text = { format: zodTextFormat(result, "result") };
const second = await client.responses.parse({ model, previous_response_id: first.id, input: [outputFor(first)], tools, text });
console.log("responses", second.output_parsed.answer);

const refused = [
  () => client.chat.completions.create({ model, messages, n: 2 }),
  () => client.chat.completions.create({ model, messages: messages.slice(0, -1) }),
  () => client.responses.create({ model, input: "a", tools: [{ type: "web_search" }] }),
  () => client.responses.create({ model, input: "a", previous_response_id: "resp_other" }),
  () => client.embeddings.create({ model, input: "a" }),
];
for (const request of refused) await request().catch((error) => console.log(error.constructor.name, error.message));
