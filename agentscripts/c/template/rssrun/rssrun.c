#include "rssrun.h"

#include <stdlib.h>

__attribute__((import_module("rssrun_v1"), import_name("call"))) size_t rss_host_call(const char *request, size_t size);
__attribute__((import_module("rssrun_v1"), import_name("reply"))) void rss_host_reply(char *buffer);

#define REQUEST(op, ...) rss_request(RSS_OBJECT({"op", rss_text(op)}, __VA_ARGS__))

// Points array at the items of a JSON array, each converted by read, and sets length.
#define READ_EACH(array, length, json, read)                                        \
  do {                                                                              \
    rss_list list = rss_items(json);                                                \
    __typeof__(read(*list.items)) *items = rss_allocate(list.count, sizeof *items); \
    for (size_t i = 0; i < list.count; i++) items[i] = read(list.items[i]);         \
    (array) = items;                                                                \
    (length) = list.count;                                                          \
  } while (0)

static const char *text_at(rss_json object, const char *name) { return rss_to_text(rss_get(object, name)); }
static size_t size_at(rss_json object, const char *name) { return rss_to_size(rss_get(object, name)); }
static bool bool_at(rss_json object, const char *name) { return rss_to_bool(rss_get(object, name)); }
static rss_string string_at(rss_reply reply, const char *name) { return (rss_string){reply.error, text_at(reply.json, name)}; }

static const rss_json absent;
static rss_json count(size_t n) { return rss_number((double)n); }
static rss_json unless_zero(size_t n) { return n > 0 ? count(n) : absent; }

static const rss_error *error_in(rss_json object) {
  rss_json json = rss_get(object, "error");
  if (!rss_exists(json)) return NULL;
  rss_error *error = rss_allocate(1, sizeof *error);
  *error = (rss_error){text_at(json, "code"), text_at(json, "message"), bool_at(json, "retryable"), size_at(json, "window")};
  return error;
}

static rss_json error_json(const char *code, const char *message) {
  return RSS_OBJECT({"code", rss_text(code)}, {"message", rss_text(message)});
}

rss_reply rss_request(rss_json request) {
  char *text = rss_allocate(rss_host_call(request.raw, request.size) + 1, 1);
  rss_host_reply(text);
  rss_json reply = rss_raw(text);
  return (rss_reply){error_in(reply), reply};
}

static rss_tool read_tool(rss_json json) {
  return (rss_tool){text_at(json, "name"), text_at(json, "description"), rss_get(json, "schema"), bool_at(json, "read_only")};
}

static rss_skill read_skill(rss_json json) {
  return (rss_skill){text_at(json, "name"), text_at(json, "description"), text_at(json, "path")};
}

static rss_environment read_environment(rss_json json) {
  rss_environment found = {
      .date = text_at(json, "date"),
      .mode = text_at(json, "mode"),
      .shell = text_at(json, "shell"),
      .sandbox = text_at(json, "sandbox"),
      .network = text_at(json, "network"),
      .git_status = text_at(json, "git_status"),
      .git_branch = text_at(json, "git_branch"),
      .git_commit = text_at(json, "git_commit"),
      .git_operation = text_at(json, "git_operation"),
  };
  READ_EACH(found.allowed_paths, found.allowed_path_count, rss_get(json, "allowed_paths"), rss_to_text);
  return found;
}

rss_run rss_context(void) {
  rss_reply reply = rss_request(RSS_OBJECT({"op", rss_text("run.context")}));
  rss_check(reply.error);
  rss_json json = reply.json, limits = rss_get(json, "limits");
  rss_run run = {
      .prompt = text_at(json, "prompt"),
      .workspace = text_at(json, "workspace"),
      .platform = text_at(json, "platform"),
      .model = text_at(json, "model"),
      .instructions = text_at(json, "instructions"),
      .environment = read_environment(rss_get(json, "environment")),
      .input = rss_get(json, "input"),
      .output_schema = rss_get(json, "output_schema"),
      .can_spawn = bool_at(json, "can_spawn"),
      .limits = {size_at(limits, "max_turns"), size_at(limits, "max_tool_calls"), size_at(limits, "max_tokens"),
                 size_at(limits, "max_tool_output_bytes"), size_at(limits, "context_window")},
  };
  READ_EACH(run.tools, run.tool_count, rss_get(json, "tools"), read_tool);
  READ_EACH(run.skills, run.skill_count, rss_get(json, "skills"), read_skill);
  return run;
}

const rss_error *rss_finish(const char *text, rss_json value) {
  return REQUEST("run.finish", {"text", rss_text(text)}, {"value", value}).error;
}

void rss_fail(const char *code, const char *message) {
  REQUEST("run.finish", {"error", error_json(code, message)});
  abort();
}

void rss_check(const rss_error *error) {
  if (error) rss_fail(error->code, error->message);
}

const rss_error *rss_emit(const char *name, rss_json value) {
  return REQUEST("event.emit", {"name", rss_text(name)}, {"value", value}).error;
}

rss_string rss_next_input(bool wait) { return string_at(REQUEST("input.next", {"wait", rss_bool(wait)}), "text"); }

rss_json rss_user(const char *text) { return RSS_OBJECT({"role", rss_text("user")}, {"text", rss_text(text)}); }
rss_json rss_assistant(const char *text) { return RSS_OBJECT({"role", rss_text("assistant")}, {"text", rss_text(text)}); }
rss_json rss_keep(size_t index) { return rss_rewrite(index, NULL); }
rss_json rss_rewrite(size_t index, const char *text) { return RSS_OBJECT({"copy", count(index)}, {"text", rss_text(text)}); }

rss_string rss_branch(const char *thread, rss_json messages) {
  return string_at(REQUEST("thread.new", {"thread", rss_text(thread)}, {"messages", messages}), "thread");
}

const rss_error *rss_append(const char *thread, rss_json messages) {
  return REQUEST("thread.append", {"thread", rss_text(thread)}, {"messages", messages}).error;
}

const rss_error *rss_splice(const char *thread, size_t start, size_t end, rss_json messages) {
  return REQUEST("thread.splice", {"thread", rss_text(thread)}, {"start", count(start)}, {"end", count(end)}, {"messages", messages}).error;
}

static rss_call read_call(rss_json json) {
  return (rss_call){text_at(json, "id"), text_at(json, "name"), rss_get(json, "arguments"), bool_at(json, "has_path")};
}

static rss_message read_message(rss_json json) {
  rss_message message = {
      .index = size_at(json, "index"),
      .bytes = size_at(json, "bytes"),
      .role = text_at(json, "role"),
      .text = text_at(json, "text"),
      .call_id = text_at(json, "call_id"),
      .name = text_at(json, "name"),
  };
  READ_EACH(message.calls, message.call_count, rss_get(json, "tool_calls"), read_call);
  return message;
}

static rss_messages read_messages(rss_reply reply) {
  rss_messages messages = {.error = reply.error, .length = size_at(reply.json, "length")};
  READ_EACH(messages.items, messages.count, rss_get(reply.json, "messages"), read_message);
  return messages;
}

rss_messages rss_read(const char *thread, size_t start, size_t end) {
  return read_messages(REQUEST("thread.read", {"thread", rss_text(thread)}, {"start", count(start)}, {"end", count(end)}));
}

rss_messages rss_outline(const char *thread) {
  return read_messages(REQUEST("thread.read", {"thread", rss_text(thread)}, {"content", rss_bool(false)}));
}

rss_size rss_measure(const char *thread) {
  rss_reply reply = REQUEST("thread.measure", {"thread", rss_text(thread)});
  rss_json json = reply.json;
  return (rss_size){reply.error, size_at(json, "tokens"), size_at(json, "bytes"), size_at(json, "fixed_bytes"), size_at(json, "window")};
}

static rss_usage usage_in(rss_json object) {
  rss_json usage = rss_get(object, "usage");
  return (rss_usage){size_at(usage, "input_tokens"), size_at(usage, "output_tokens")};
}

rss_answer rss_ask(const char *thread, rss_options options) {
  rss_json *define = rss_allocate(options.define_count, sizeof *define);
  for (size_t i = 0; i < options.define_count; i++) {
    rss_tool tool = options.define[i];
    define[i] = RSS_OBJECT({"name", rss_text(tool.name)}, {"description", rss_text(tool.description)}, {"schema", tool.schema});
  }
  rss_reply reply = REQUEST("provider.call",
                            {"thread", rss_text(thread)},
                            {"system", rss_text(options.system)},
                            {"model", rss_text(options.model)},
                            {"tools", rss_texts(options.tools)},
                            {"define", rss_array(define, options.define_count)},
                            {"tool_choice", rss_text(options.tool_choice)},
                            {"temperature", options.temperature ? rss_number(*options.temperature) : absent},
                            {"top_p", options.top_p ? rss_number(*options.top_p) : absent},
                            {"max_output_tokens", unless_zero(options.max_output_tokens)},
                            {"reasoning_effort", rss_text(options.reasoning_effort)},
                            {"schema", options.schema},
                            {"retries", options.retries ? rss_number(*options.retries) : absent},
                            {"handle", rss_texts(options.handle)});
  rss_answer answer = {reply.error, text_at(reply.json, "text"), text_at(reply.json, "stop_reason"), .usage = usage_in(reply.json)};
  READ_EACH(answer.calls, answer.call_count, rss_get(reply.json, "tool_calls"), read_call);
  return answer;
}

static rss_result read_result(rss_json json) {
  rss_list list = rss_items(rss_get(json, "artifacts"));
  const char **artifacts = rss_allocate(list.count + 1, sizeof *artifacts);
  for (size_t i = 0; i < list.count; i++) artifacts[i] = rss_to_text(list.items[i]);
  return (rss_result){
      .error = error_in(json),
      .id = text_at(json, "id"),
      .name = text_at(json, "name"),
      .content = text_at(json, "content"),
      .data = rss_get(json, "data"),
      .truncated = bool_at(json, "truncated"),
      .artifacts = artifacts,
      .call_digest = text_at(json, "call_digest"),
      .result_digest = text_at(json, "result_digest"),
  };
}

rss_results rss_dispatch(const char *thread, const char *const *ids) {
  rss_reply reply = REQUEST("tool.dispatch", {"thread", rss_text(thread)}, {"calls", rss_texts(ids)});
  rss_results results = {.error = reply.error};
  READ_EACH(results.items, results.count, rss_get(reply.json, "results"), read_result);
  return results;
}

const rss_error *rss_answer_call(const char *thread, const char *id, const char *content) {
  return REQUEST("tool.answer", {"thread", rss_text(thread)}, {"id", rss_text(id)}, {"content", rss_text(content)}).error;
}

const rss_error *rss_refuse_call(const char *thread, const char *id, const char *code, const char *message) {
  return REQUEST("tool.answer", {"thread", rss_text(thread)}, {"id", rss_text(id)}, {"error", error_json(code, message)}).error;
}

rss_result rss_call_tool(const char *name, rss_json arguments) {
  rss_reply reply = REQUEST("tool.call", {"name", rss_text(name)}, {"arguments", arguments});
  rss_result result = read_result(rss_get(reply.json, "result"));
  if (reply.error) result.error = reply.error;
  return result;
}

static rss_verdict validate(rss_json schema, const char *text, bool extract) {
  rss_reply reply = REQUEST("schema.validate", {"schema", schema}, {"text", rss_text(text)}, {"extract", rss_bool(extract)});
  const char *problem = reply.error ? reply.error->message : text_at(reply.json, "problem");
  return (rss_verdict){reply.error, bool_at(reply.json, "valid") ? NULL : problem, rss_get(reply.json, "value")};
}

rss_verdict rss_validate(rss_json schema, const char *text) { return validate(schema, text, false); }
rss_verdict rss_extract(rss_json schema, const char *text) { return validate(schema, text, true); }

rss_string rss_put_artifact(const char *text) { return string_at(REQUEST("artifact.put", {"text", rss_text(text)}), "artifact"); }

rss_page rss_read_artifact(const char *artifact, size_t offset, size_t limit) {
  rss_reply reply = REQUEST("artifact.read", {"artifact", rss_text(artifact)}, {"offset", count(offset)}, {"limit", unless_zero(limit)});
  return (rss_page){reply.error, text_at(reply.json, "text"), size_at(reply.json, "next"), size_at(reply.json, "size")};
}

static rss_guide read_guide(rss_json json) { return (rss_guide){text_at(json, "path"), text_at(json, "text")}; }

static rss_guides find_instructions(const char *by, const char *target, const char *const *skip) {
  rss_reply reply = REQUEST("instructions.find", {by, rss_text(target)}, {"skip", rss_texts(skip)});
  rss_guides guides = {.error = reply.error};
  READ_EACH(guides.items, guides.count, rss_get(reply.json, "instructions"), read_guide);
  return guides;
}

rss_guides rss_instructions_at(const char *path, const char *const *skip) { return find_instructions("path", path, skip); }
rss_guides rss_instructions_for(const char *id, const char *const *skip) { return find_instructions("call", id, skip); }

rss_string rss_spawn(rss_child child) {
  rss_reply reply = REQUEST("agent.spawn",
                            {"prompt", rss_text(child.prompt)},
                            {"program", rss_text(child.program)},
                            {"input", child.input},
                            {"output_schema", child.output_schema},
                            {"model", rss_text(child.model)},
                            {"tools", rss_texts(child.tools)},
                            {"paths", rss_texts(child.paths)},
                            {"read_only", rss_bool(child.read_only)},
                            {"max_turns", unless_zero(child.max_turns)},
                            {"max_tool_calls", unless_zero(child.max_tool_calls)},
                            {"max_tokens", unless_zero(child.max_tokens)},
                            {"max_cost", child.max_cost != 0 ? rss_number(child.max_cost) : absent},
                            {"parts", unless_zero(child.parts)});
  return string_at(reply, "agent");
}

static rss_outcome read_outcome(rss_json json) {
  return (rss_outcome){
      .error = error_in(json),
      .agent = text_at(json, "agent"),
      .text = text_at(json, "text"),
      .value = rss_get(json, "value"),
      .turns = size_at(json, "turns"),
      .tool_calls = size_at(json, "tool_calls"),
      .usage = usage_in(json),
  };
}

rss_outcomes rss_wait(const char *const *agents) {
  rss_reply reply = REQUEST("agent.wait", {"agents", rss_texts(agents)});
  rss_outcomes outcomes = {.error = reply.error};
  READ_EACH(outcomes.items, outcomes.count, rss_get(reply.json, "results"), read_outcome);
  return outcomes;
}
