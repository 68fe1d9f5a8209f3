// The tour that ../../README.md describes.

import * as rssrun from "rssrun";
import { main } from "rssrun";

interface Document {
  text?: string;
  number?: number;
  flag?: boolean;
  items?: Document[];
}

const schema = { type: "object", required: ["text"] };
const run = rssrun.context<{ end?: string; text?: string; url?: string; documents?: string[] }>();
const { end, text, url, documents = [] } = run.input ?? {};

if (end === "fail") rssrun.fail(run.prompt, "gave_up");
if (end === "panic") throw new Error(run.prompt);
if (text !== undefined) tour(text);
if (url !== undefined) await workflow(url);
for (const document of documents) emit("mirror", ...mirror(parse(document)));

function parse(document: string): Document | null {
  try {
    return JSON.parse(document);
  } catch {
    return null;
  }
}

function mirror(document: Document | null): unknown[] {
  const { text = "", number = 0, flag = false, items } = document ?? {};
  return [text, number, flag, Array.isArray(items) ? items.map(mirror) : []];
}

function tour(text: string): never {
  const { prompt, skills, tools, limits } = run;
  const rest = [run.can_spawn, limits.max_turns, run.environment.mode, run.environment.git_status];
  emit("context", prompt, run.instructions, run.model, skills[0].name, tools[0].name, ...rest);

  const answer = main.ask({
    system: prompt,
    model: "other",
    tools: ["write_file"],
    define: [{ name: "echo", description: "Say it back", schema }],
    tool_choice: "auto",
    temperature: 0,
    top_p: 0.25,
    max_output_tokens: 100,
    reasoning_effort: "low",
    retries: 0,
    handle: ["bad_request"],
  });
  const [first, second, third] = answer.tool_calls;
  const { input_tokens, output_tokens } = answer.usage;
  emit("answer", answer.text, answer.stop_reason, first.name, first.arguments, input_tokens, output_tokens);

  const [found] = rssrun.findInstructions(third);
  emit("instructions", third.has_path, found.path, found.text, rssrun.findInstructions("sub/x", [found.path]).length);

  main.answer(first, String(first.arguments?.text));
  main.refuse(second, "denied", "not twice");
  const [written] = main.dispatch({ calls: [third] });
  emit("dispatched", written.name, written.ok, written.data);

  const missing = rssrun.callTool("read_file", { path: "missing" });
  emit("called", missing.ok, missing.error?.code);

  const side = main.branch({ copy: 0 }, { role: "assistant", text: "noted" });
  side.append(text);
  side.splice(0, 1, { copy: 0, text: "short" });
  const read = side.read({ start: 0, end: 3 });
  emit("thread", read[0].text, read[1].role, read[2].text === text, side.length(), side.measure().bytes > 1_000_000);

  const extracted = rssrun.extract(schema, side.ask({ tools: [], schema }).text);
  if (!extracted.valid) rssrun.fail(extracted.problem);
  emit("schema", extracted.value, rssrun.validate(schema, []) !== undefined);

  const artifact = rssrun.putArtifact(text);
  let copied = "";
  for (let page = { text: "", next: 0, size: 1 }; page.next < page.size; copied += page.text) {
    page = rssrun.readArtifact(artifact, { offset: page.next, limit: 300_000 });
  }

  const [child] = rssrun.wait([rssrun.spawn({ prompt, read_only: true, tools: ["read_file"], max_turns: 2, parts: 4 })]);
  emit("child", child.agent, child.text, child.turns);

  try {
    new rssrun.Thread("nowhere").measure();
  } catch (error) {
    emit("rest", rssrun.pollInput(), error instanceof rssrun.HostError && error.code);
  }
  return rssrun.finish(copied, extracted.value);
}

async function workflow(url: string): Promise<void> {
  const paths = rssrun.listFiles("tickets", "*.txt");
  const text = rssrun.readFile(paths[0]);
  try {
    rssrun.readFile("tickets/scan.bin");
  } catch (error) {
    emit("files", paths.length, paths.at(-1), text, error instanceof rssrun.HostError && error.code);
  }

  const threads = [rssrun.newThread("one"), rssrun.newThread("two")];
  const results = rssrun.askAll(threads, { model: "other", handle: ["bad_request"], concurrency: 1 });
  emit("batch", results[0].text, results[1].error?.code);

  const response = rssrun.fetch(url, { method: "POST", headers: { "x-tour": "out" }, body: text });
  emit("fetched", response.status, response.headers["x-tour"], response.body);

  await rssrun.sleep(1);
  const never = await Promise.race([rssrun.nextSignal("never"), rssrun.sleep(-1000)]);
  emit("timed out", never === undefined, (await Promise.race([rssrun.nextInput(), rssrun.sleep(1)])) ?? "");

  const decision = rssrun.askApproval("Go on?", { count: 2 });
  const paid = await Promise.race([rssrun.nextSignal("paid"), rssrun.sleep(300 * 86_400_000)]);
  emit("waited", decision.approved, paid, await rssrun.nextSignal("note"));
}

function emit(name: string, ...values: unknown[]): void {
  rssrun.emit(name, values);
}
