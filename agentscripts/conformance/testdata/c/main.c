// The tour that the suite's README describes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rssrun/rssrun.h"

#define EMIT(name, ...) rss_check(rss_emit(name, RSS_ARRAY(__VA_ARGS__)))

static rss_json mirror(rss_json document) {
  rss_list list = rss_items(rss_get(document, "items"));
  rss_json *items = rss_allocate(list.count, sizeof *items);
  for (size_t i = 0; i < list.count; i++) items[i] = mirror(list.items[i]);
  return RSS_ARRAY(rss_text(rss_to_text(rss_get(document, "text"))), rss_number(rss_to_number(rss_get(document, "number"))),
                   rss_bool(rss_to_bool(rss_get(document, "flag"))), rss_array(items, list.count));
}

static void tour(rss_run run, const char *text) {
  rss_json schema = RSS_OBJECT({"type", rss_text("object")}, {"required", rss_texts(RSS_NAMES("text"))});
  EMIT("context", rss_text(run.prompt), rss_text(run.instructions), rss_text(run.model), rss_text(run.skills[0].name),
       rss_text(run.tools[0].name), rss_bool(run.can_spawn), rss_number(run.limits.max_turns),
       rss_text(run.environment.mode), rss_text(run.environment.git_status));

  rss_options options = {
      .system = run.prompt,
      .model = "other",
      .tools = RSS_NAMES("write_file"),
      .define = &(rss_tool){.name = "echo", .description = "Say it back", .schema = schema},
      .define_count = 1,
      .tool_choice = "auto",
      .temperature = &(double){0},
      .top_p = &(double){0.25},
      .max_output_tokens = 100,
      .reasoning_effort = "low",
      .retries = &(int){0},
      .handle = RSS_NAMES("bad_request"),
  };
  rss_answer answer = rss_ask(RSS_MAIN, options);
  rss_check(answer.error);
  const rss_call *calls = answer.calls;
  EMIT("answer", rss_text(answer.text), rss_text(answer.stop_reason), rss_text(calls[0].name), calls[0].arguments,
       rss_number(answer.usage.input_tokens), rss_number(answer.usage.output_tokens));

  rss_guide found = rss_instructions_for(calls[2].id, NULL).items[0];
  EMIT("instructions", rss_bool(calls[2].has_path), rss_text(found.path), rss_text(found.text),
       rss_number(rss_instructions_at("sub/x", RSS_NAMES(found.path)).count));

  rss_check(rss_answer_call(RSS_MAIN, calls[0].id, rss_to_text(rss_get(calls[0].arguments, "text"))));
  rss_check(rss_refuse_call(RSS_MAIN, calls[1].id, "denied", "not twice"));
  rss_result written = rss_dispatch(RSS_MAIN, RSS_NAMES(calls[2].id)).items[0];
  EMIT("dispatched", rss_text(written.name), rss_bool(!written.error), written.data);

  rss_result missing = rss_call_tool("read_file", RSS_OBJECT({"path", rss_text("missing")}));
  EMIT("called", rss_bool(!missing.error), rss_text(missing.error ? missing.error->code : NULL));

  const char *side = rss_branch(RSS_MAIN, RSS_ARRAY(rss_keep(0), rss_assistant("noted"))).text;
  rss_check(rss_append(side, RSS_ARRAY(rss_user(text))));
  rss_check(rss_splice(side, 0, 1, RSS_ARRAY(rss_rewrite(0, "short"))));
  const rss_message *read = rss_read(side, 0, 3).items;
  EMIT("thread", rss_text(read[0].text), rss_text(read[1].role), rss_bool(strcmp(read[2].text, text) == 0),
       rss_number(rss_outline(side).length), rss_bool(rss_measure(side).bytes > 1000000));

  answer = rss_ask(side, (rss_options){.tools = RSS_NAMES(NULL), .schema = schema});
  rss_json value = rss_extract(schema, answer.text).value;
  EMIT("schema", value, rss_bool(rss_validate(schema, "[]").problem != NULL));

  const char *artifact = rss_put_artifact(text).text, *copied = "";
  for (rss_page page = {.size = 1}; page.next < page.size; copied = rss_format("%s%s", copied, page.text)) {
    page = rss_read_artifact(artifact, page.next, 300000);
  }

  const char *agent = rss_spawn((rss_child){.prompt = run.prompt, .read_only = true, .tools = RSS_NAMES("read_file"), .max_turns = 2, .parts = 4}).text;
  rss_outcome child = rss_wait(RSS_NAMES(agent)).items[0];
  EMIT("child", rss_text(child.agent), rss_text(child.text), rss_number(child.turns));

  EMIT("rest", rss_text(rss_next_input(false).text), rss_text(rss_measure("nowhere").error->code));
  rss_check(rss_finish(copied, value));
}

static void workflow(const char *url) {
  rss_listing files = rss_list_files("tickets", "*.txt");
  rss_check(files.error);
  const char *text = rss_read_file(files.items[0].path).text;
  EMIT("files", rss_number(files.count), rss_text(files.items[files.count - 1].path), rss_text(text),
       rss_text(rss_read_file("tickets/scan.bin").error->code));

  const char *const *handle = RSS_NAMES("bad_request");
  const char *one = rss_branch(RSS_MAIN, RSS_ARRAY(rss_user("one"))).text;
  const char *two = rss_branch(RSS_MAIN, RSS_ARRAY(rss_user("two"))).text;
  rss_batch_call calls[] = {{.thread = one, .model = "other", .handle = handle}, {.thread = two, .model = "other", .handle = handle}};
  rss_answers answers = rss_provider_batch((rss_batch_request){.calls = calls, .call_count = 2, .concurrency = 1});
  rss_check(answers.error);
  EMIT("batch", rss_text(answers.items[0].text), rss_text(answers.items[1].error->code));

  rss_fetch_reply response =
      rss_http_fetch((rss_fetch_request){.url = url, .method = "POST", .headers = RSS_OBJECT({"x-tour", rss_text("out")}), .body = text});
  rss_check(response.error);
  EMIT("fetched", rss_number(response.status), rss_get(response.headers, "x-tour"), rss_text(response.body));

  rss_check(rss_sleep(1));
  bool timed_out = rss_wait_for_signal("never", -1000).timed_out;
  EMIT("timed out", rss_bool(timed_out), rss_text(rss_wait_for_input_within(1).text));

  rss_decision decision = rss_ask_approval("Go on?", RSS_OBJECT({"count", rss_number(2)}));
  rss_json paid = rss_wait_for_signal("paid", 300 * 86400000LL).value;
  EMIT("waited", rss_bool(decision.approved), paid, rss_wait_for_signal("note", RSS_FOREVER).value);
}

int main(void) {
  rss_run run = rss_context();
  const char *end = rss_to_text(rss_get(run.input, "end"));
  if (strcmp(end, "fail") == 0) rss_fail("gave_up", run.prompt);
  if (strcmp(end, "panic") == 0) {
    fprintf(stderr, "%s\n", run.prompt);
    abort();
  }
  rss_json text = rss_get(run.input, "text");
  if (rss_exists(text)) tour(run, rss_to_text(text));
  rss_json url = rss_get(run.input, "url");
  if (rss_exists(url)) workflow(rss_to_text(url));
  rss_list documents = rss_items(rss_get(run.input, "documents"));
  for (size_t i = 0; i < documents.count; i++) {
    rss_mark mark = rss_memory_mark();
    rss_check(rss_emit("mirror", mirror(rss_raw(rss_to_text(documents.items[i])))));
    rss_memory_release(mark);
  }
  return 0;
}
