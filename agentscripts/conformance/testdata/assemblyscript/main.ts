// The tour that the suite's README describes.
import * as rssrun from "./rssrun";
import { BatchCall, Draft, Json, MAIN, Run, Thread } from "./rssrun";

function emit(name: string, values: Json): void {
  rssrun.emit(name, values).unwrap();
}

function list<T>(first: T): Json {
  return Json.array().add<T>(first);
}

function mirror(document: Json): Json {
  const items = document.get("items").items.map<Json>((item) => mirror(item));
  return list(document.get("text").text).add(document.get("number").number).add(document.get("flag").isTrue).add(items);
}

function tour(run: Run, text: string): void {
  const schema = Json.object().set("type", "object").set("required", ["text"]);
  const names = list(run.prompt).add(run.instructions).add(run.model).add(run.skills[0].name).add(run.tools[0].name);
  emit("context", names.add(run.canSpawn).add(run.limits.maxTurns).add(run.environment.mode).add(run.environment.gitStatus));

  const answer = MAIN.ask({
    system: run.prompt,
    model: "other",
    tools: ["write_file"],
    define: [{ name: "echo", description: "Say it back", schema }],
    toolChoice: "auto",
    temperature: 0,
    topP: 0.25,
    maxOutputTokens: 100,
    reasoningEffort: "low",
    retries: 0,
    handle: ["bad_request"],
  }).unwrap();
  const calls = answer.calls;
  const said = list(answer.text).add(answer.stopReason).add(calls[0].name).add(calls[0].arguments);
  emit("answer", said.add(answer.usage.inputTokens).add(answer.usage.outputTokens));

  const found = rssrun.instructionsFor(calls[2]).unwrap()[0];
  const others = rssrun.instructionsAt("sub/x", [found.path]).unwrap();
  emit("instructions", list(calls[2].hasPath).add(found.path).add(found.text).add(others.length));

  MAIN.answer(calls[0], calls[0].arguments.get("text").text).unwrap();
  MAIN.refuse(calls[1], "denied", "not twice").unwrap();
  const written = MAIN.dispatch([calls[2]]).unwrap()[0];
  emit("dispatched", list(written.name).add(written.ok).add(written.data));

  const missing = rssrun.callTool("read_file", Json.object().set("path", "missing")).unwrap();
  emit("called", list(missing.ok).add(missing.error!.code));

  const side = MAIN.branch([Draft.keep(0), Draft.assistant("noted")]).unwrap();
  side.append([Draft.user(text)]).unwrap();
  side.splice(0, 1, [Draft.keep(0, "short")]).unwrap();
  const read = side.read(0, 3).unwrap();
  const same = read[2].text == text;
  const large = side.measure().unwrap().bytes > 1_000_000;
  emit("thread", list(read[0].text).add(read[1].role).add(same).add(side.length().unwrap()).add(large));

  const value = rssrun.extract(schema, side.ask({ tools: [], schema }).unwrap().text).unwrap().value;
  emit("schema", list(value).add(rssrun.validate(schema, "[]").unwrap().problem != ""));

  const artifact = rssrun.putArtifact(text).unwrap();
  let page = rssrun.readArtifact(artifact, 0, 300_000).unwrap();
  let copied = page.text;
  while (page.next < page.size) {
    page = rssrun.readArtifact(artifact, page.next, 300_000).unwrap();
    copied += page.text;
  }

  const agent = rssrun.spawn({ prompt: run.prompt, readOnly: true, tools: ["read_file"], maxTurns: 2, parts: 4 }).unwrap();
  const child = rssrun.wait([agent]).unwrap()[0];
  emit("child", list(child.agent).add(child.text).add(child.turns));

  emit("rest", list(rssrun.nextInput(false).unwrap()).add(new Thread("nowhere").measure().error!.code));
  rssrun.finish(copied, value).unwrap();
}

function workflow(url: string): void {
  const paths = rssrun.listFiles("tickets", "*.txt").unwrap();
  const text = rssrun.readFile(paths[0]).unwrap();
  emit("files", list(paths.length).add(paths[paths.length - 1]).add(text).add(rssrun.readFile("tickets/scan.bin").error!.code));

  const threads = [MAIN.branch([Draft.user("one")]).unwrap(), MAIN.branch([Draft.user("two")]).unwrap()];
  const calls = threads.map<BatchCall>((thread) => ({ thread: thread.name, model: "other", handle: ["bad_request"] }));
  const results = rssrun.providerBatch({ calls, concurrency: 1 }).unwrap().results;
  emit("batch", list(results[0].text).add(results[1].error!.code));

  const response = rssrun.httpFetch({ url, method: "POST", headers: Json.object().set("x-tour", "out"), body: text }).unwrap();
  emit("fetched", list(response.status).add(response.headers.get("x-tour")).add(response.body));

  rssrun.sleep(1).unwrap();
  emit("timed out", list(rssrun.waitForSignal("never", -1000).unwrap().timedOut).add(rssrun.waitForInputWithin(1).unwrap()));

  const decision = rssrun.askApproval("Go on?", Json.object().set("count", 2)).unwrap();
  const paid = rssrun.waitForSignal("paid", i64(300) * 86_400_000).unwrap();
  emit("waited", list(decision.approved).add(paid.value).add(rssrun.waitForSignal("note").unwrap().value));
}

const run = rssrun.context();
const end = run.input.get("end").text;
if (end == "fail") rssrun.fail("gave_up", run.prompt);
if (end == "panic") throw new Error(run.prompt);
if (run.input.get("text").exists) tour(run, run.input.get("text").text);
if (run.input.get("url").exists) workflow(run.input.get("url").text);
run.input.get("documents").items.forEach((document) => emit("mirror", mirror(new Json(document.text))));
