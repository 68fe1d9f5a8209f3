#include "rssrun.h"

#include <stdlib.h>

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
