#include "rssrun.h"

#include <stdlib.h>
#include <string.h>

#include "codec.h"

__attribute__((import_module("rssrun_v1"), import_name("call"))) size_t rss_host_call(const char *request, size_t size);
__attribute__((import_module("rssrun_v1"), import_name("reply"))) void rss_host_reply(char *buffer);

rss_reply rss_request(rss_json request) {
  char *text = rss_allocate(rss_host_call(request.raw, request.size) + 1, 1);
  rss_host_reply(text);
  rss_json reply = rss_raw(text);
  return (rss_reply){rss_error_in(reply), reply};
}

rss_run rss_context(void) {
  rss_run run = rss_run_context();
  rss_check(run.error);
  return run;
}

const rss_error *rss_finish(const char *text, rss_json value) {
  return rss_run_finish((rss_finish_request){.text = text, .value = value});
}

void rss_fail(const char *code, const char *message) {
  rss_run_finish((rss_finish_request){.error = &(rss_error){.code = code, .message = message}});
  abort();
}

void rss_check(const rss_error *error) {
  if (error) rss_fail(error->code, error->message);
}

const rss_error *rss_emit(const char *name, rss_json value) {
  return rss_event_emit((rss_emit_request){.name = name, .value = value});
}

rss_string rss_next_input(bool wait) {
  rss_input_reply reply = rss_input_next((rss_input_request){.wait = &wait});
  return (rss_string){reply.error, reply.text};
}

static uint64_t time_left(int64_t ms) { return ms > 0 ? (uint64_t)ms : 0; }

const rss_error *rss_sleep(int64_t ms) { return rss_timer_sleep((rss_sleep_request){.ms = time_left(ms)}); }

rss_received rss_wait_for_signal(const char *name, int64_t timeout_ms) {
  uint64_t left = time_left(timeout_ms);
  return rss_signal_wait((rss_signal_request){.name = name, .timeout_ms = timeout_ms == RSS_FOREVER ? NULL : &left});
}

rss_string rss_wait_for_input_within(int64_t timeout_ms) {
  uint64_t left = time_left(timeout_ms);
  rss_input_reply reply = rss_input_next((rss_input_request){.timeout_ms = timeout_ms == RSS_FOREVER ? NULL : &left});
  return (rss_string){reply.error, reply.text};
}

rss_decision rss_ask_approval(const char *title, rss_json payload) {
  return rss_approval_ask((rss_approval_request){.title = title, .payload = payload});
}

rss_string rss_read_file(const char *path) {
  rss_file_content content = rss_file_read((rss_read_file_request){.path = path});
  if (!*content.base64) return (rss_string){content.error, content.text};
  rss_error *error = rss_allocate(1, sizeof *error);
  *error = (rss_error){.code = "not_text", .message = rss_format("%s is not text", path)};
  return (rss_string){error, ""};
}

rss_listing rss_list_files(const char *folder, const char *glob) {
  rss_listing all = rss_file_list((rss_list_files_request){.path = folder, .glob = glob});
  rss_file_entry *items = NULL;
  for (size_t room = 0; *all.next;) {
    rss_listing page = rss_file_list((rss_list_files_request){.path = folder, .glob = glob, .after = all.next});
    if (page.error) return page;
    if (!items || all.count + page.count > room) {
      room = 2 * (all.count + page.count);
      items = memcpy(rss_allocate(room, sizeof *items), all.items, all.count * sizeof *items);
    }
    memcpy(items + all.count, page.items, page.count * sizeof *items);
    all = (rss_listing){.items = items, .count = all.count + page.count, .next = page.next};
  }
  return all;
}

rss_json rss_user(const char *text) { return RSS_OBJECT({"role", rss_text("user")}, {"text", rss_text(text)}); }
rss_json rss_assistant(const char *text) { return RSS_OBJECT({"role", rss_text("assistant")}, {"text", rss_text(text)}); }
rss_json rss_keep(size_t index) { return rss_rewrite(index, NULL); }
rss_json rss_rewrite(size_t index, const char *text) { return RSS_OBJECT({"copy", rss_number((double)index)}, {"text", rss_text(text)}); }

rss_string rss_branch(const char *thread, rss_json messages) {
  rss_thread_reply reply = rss_thread_new(thread, (rss_messages_request){.messages = messages});
  return (rss_string){reply.error, reply.thread};
}

const rss_error *rss_append(const char *thread, rss_json messages) {
  return rss_thread_append(thread, (rss_messages_request){.messages = messages}).error;
}

const rss_error *rss_splice(const char *thread, size_t start, size_t end, rss_json messages) {
  return rss_thread_splice(thread, (rss_splice_request){.start = start, .end = &end, .messages = messages}).error;
}

rss_messages rss_read(const char *thread, size_t start, size_t end) {
  return rss_thread_read(thread, (rss_read_request){.start = &start, .end = &end});
}

rss_messages rss_outline(const char *thread) { return rss_thread_read(thread, (rss_read_request){.content = &(bool){false}}); }

rss_size rss_measure(const char *thread) { return rss_thread_measure(thread); }

rss_answer rss_ask(const char *thread, rss_options options) { return rss_provider_call(thread, options); }

rss_results rss_dispatch(const char *thread, const char *const *ids) {
  return rss_tool_dispatch(thread, (rss_dispatch_request){.calls = ids});
}

const rss_error *rss_answer_call(const char *thread, const char *id, const char *content) {
  return rss_tool_answer(thread, (rss_answer_request){.id = id, .content = content}).error;
}

const rss_error *rss_refuse_call(const char *thread, const char *id, const char *code, const char *message) {
  return rss_tool_answer(thread, (rss_answer_request){.id = id, .error = &(rss_error){.code = code, .message = message}}).error;
}

rss_result rss_call_tool(const char *name, rss_json arguments) {
  rss_result_reply reply = rss_tool_call((rss_tool_request){.name = name, .arguments = arguments});
  if (reply.error) reply.result.error = reply.error;
  return reply.result;
}

static rss_verdict validate(rss_json schema, const char *text, bool extract) {
  rss_verdict verdict = rss_schema_validate((rss_validate_request){.schema = schema, .text = text, .extract = extract});
  if (verdict.error) verdict.problem = verdict.error->message;
  if (verdict.valid) verdict.problem = NULL;
  return verdict;
}

rss_verdict rss_validate(rss_json schema, const char *text) { return validate(schema, text, false); }
rss_verdict rss_extract(rss_json schema, const char *text) { return validate(schema, text, true); }

rss_string rss_put_artifact(const char *text) {
  rss_artifact_reply reply = rss_artifact_put((rss_put_artifact_request){.text = text});
  return (rss_string){reply.error, reply.artifact};
}

rss_page rss_read_artifact(const char *artifact, size_t offset, size_t limit) {
  return rss_artifact_read((rss_read_artifact_request){.artifact = artifact, .offset = offset, .limit = limit});
}

rss_guides rss_instructions_at(const char *path, const char *const *skip) {
  return rss_instructions_find((rss_instructions_request){.path = path, .skip = skip});
}

rss_guides rss_instructions_for(const char *id, const char *const *skip) {
  return rss_instructions_find((rss_instructions_request){.call = id, .skip = skip});
}

rss_string rss_spawn(rss_child child) {
  rss_spawn_reply reply = rss_agent_spawn(child);
  return (rss_string){reply.error, reply.agent};
}

rss_outcomes rss_wait(const char *const *agents) { return rss_agent_wait((rss_wait_request){.agents = agents}); }

rss_apply_reply rss_apply(const char *agent) { return rss_agent_apply((rss_apply_request){.agent = agent}); }
