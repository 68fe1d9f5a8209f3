// Code generated from host/internal/wire. DO NOT EDIT.

#include "codec.h"

static rss_skill read_rss_skill(rss_json json) {
  rss_skill got = {0};
  got.name = rss_to_text(rss_get(json, "name"));
  got.description = rss_to_text(rss_get(json, "description"));
  got.path = rss_to_text(rss_get(json, "path"));
  return got;
}

static rss_environment read_rss_environment(rss_json json) {
  rss_environment got = {0};
  got.date = rss_to_text(rss_get(json, "date"));
  got.mode = rss_to_text(rss_get(json, "mode"));
  got.shell = rss_to_text(rss_get(json, "shell"));
  got.sandbox = rss_to_text(rss_get(json, "sandbox"));
  got.network = rss_to_text(rss_get(json, "network"));
  READ_EACH(got.allowed_paths, rss_get(json, "allowed_paths"), rss_to_text);
  got.allowed_path_count = rss_items(rss_get(json, "allowed_paths")).count;
  READ_EACH(got.allowed_hosts, rss_get(json, "allowed_hosts"), rss_to_text);
  got.allowed_host_count = rss_items(rss_get(json, "allowed_hosts")).count;
  got.git_status = rss_to_text(rss_get(json, "git_status"));
  got.git_branch = rss_to_text(rss_get(json, "git_branch"));
  got.git_commit = rss_to_text(rss_get(json, "git_commit"));
  got.git_operation = rss_to_text(rss_get(json, "git_operation"));
  return got;
}

static rss_tool read_rss_tool(rss_json json) {
  rss_tool got = {0};
  got.name = rss_to_text(rss_get(json, "name"));
  got.description = rss_to_text(rss_get(json, "description"));
  got.schema = rss_get(json, "schema");
  got.read_only = rss_to_bool(rss_get(json, "read_only"));
  return got;
}

static rss_json write_rss_tool(rss_tool given) {
  rss_field fields[] = {
      {"name", rss_text(given.name)},
      {"description", rss_text(given.description)},
      {"schema", given.schema},
  };
  return rss_object(fields, sizeof fields / sizeof *fields);
}

static rss_json write_each_rss_tool(const rss_tool *given, size_t count) {
  rss_json *items = rss_allocate(count, sizeof *items);
  for (size_t i = 0; i < count; i++) items[i] = write_rss_tool(given[i]);
  return rss_array(items, count);
}

static rss_limits read_rss_limits(rss_json json) {
  rss_limits got = {0};
  got.max_turns = rss_to_size(rss_get(json, "max_turns"));
  got.max_tool_calls = rss_to_size(rss_get(json, "max_tool_calls"));
  got.max_tokens = rss_to_size(rss_get(json, "max_tokens"));
  got.max_tool_output_bytes = rss_to_size(rss_get(json, "max_tool_output_bytes"));
  got.context_window = rss_to_size(rss_get(json, "context_window"));
  return got;
}

static rss_run read_rss_run(rss_json json) {
  rss_run got = {0};
  got.prompt = rss_to_text(rss_get(json, "prompt"));
  got.input = rss_get(json, "input");
  got.output_schema = rss_get(json, "output_schema");
  got.instructions = rss_to_text(rss_get(json, "instructions"));
  READ_EACH(got.skills, rss_get(json, "skills"), read_rss_skill);
  got.skill_count = rss_items(rss_get(json, "skills")).count;
  got.can_spawn = rss_to_bool(rss_get(json, "can_spawn"));
  got.workspace = rss_to_text(rss_get(json, "workspace"));
  got.platform = rss_to_text(rss_get(json, "platform"));
  got.environment = read_rss_environment(rss_get(json, "environment"));
  got.model = rss_to_text(rss_get(json, "model"));
  READ_EACH(got.tools, rss_get(json, "tools"), read_rss_tool);
  got.tool_count = rss_items(rss_get(json, "tools")).count;
  got.limits = read_rss_limits(rss_get(json, "limits"));
  return got;
}

static rss_error read_rss_error(rss_json json) {
  rss_error got = {0};
  got.code = rss_to_text(rss_get(json, "code"));
  got.message = rss_to_text(rss_get(json, "message"));
  got.retryable = rss_to_bool(rss_get(json, "retryable"));
  got.window = rss_to_size(rss_get(json, "window"));
  return got;
}

static rss_json write_rss_error(rss_error given) {
  rss_field fields[] = {
      {"code", rss_text(given.code)},
      {"message", rss_text(given.message)},
  };
  return rss_object(fields, sizeof fields / sizeof *fields);
}

static rss_call read_rss_call(rss_json json) {
  rss_call got = {0};
  got.id = rss_to_text(rss_get(json, "id"));
  got.name = rss_to_text(rss_get(json, "name"));
  got.arguments = rss_get(json, "arguments");
  got.has_path = rss_to_bool(rss_get(json, "has_path"));
  return got;
}

static rss_usage read_rss_usage(rss_json json) {
  rss_usage got = {0};
  got.input_tokens = rss_to_size(rss_get(json, "input_tokens"));
  got.output_tokens = rss_to_size(rss_get(json, "output_tokens"));
  return got;
}

static rss_answer read_rss_answer(rss_json json) {
  rss_answer got = {0};
  got.text = rss_to_text(rss_get(json, "text"));
  got.stop_reason = rss_to_text(rss_get(json, "stop_reason"));
  READ_EACH(got.calls, rss_get(json, "tool_calls"), read_rss_call);
  got.call_count = rss_items(rss_get(json, "tool_calls")).count;
  got.usage = read_rss_usage(rss_get(json, "usage"));
  return got;
}

static rss_json write_rss_batch_call(rss_batch_call given) {
  rss_field fields[] = {
      {"thread", rss_text(given.thread)},
      {"system", rss_text(given.system)},
      {"model", rss_text(given.model)},
      {"tools", rss_texts(given.tools)},
      {"define", write_each_rss_tool(given.define, given.define_count)},
      {"tool_choice", rss_text(given.tool_choice)},
      {"temperature", given.temperature ? rss_number(*given.temperature) : absent},
      {"top_p", given.top_p ? rss_number(*given.top_p) : absent},
      {"max_output_tokens", given.max_output_tokens ? rss_number((double)given.max_output_tokens) : absent},
      {"reasoning_effort", rss_text(given.reasoning_effort)},
      {"schema", given.schema},
      {"retries", given.retries ? rss_number((double)*given.retries) : absent},
      {"handle", rss_texts(given.handle)},
  };
  return rss_object(fields, sizeof fields / sizeof *fields);
}

static rss_json write_each_rss_batch_call(const rss_batch_call *given, size_t count) {
  rss_json *items = rss_allocate(count, sizeof *items);
  for (size_t i = 0; i < count; i++) items[i] = write_rss_batch_call(given[i]);
  return rss_array(items, count);
}

static rss_batch_result read_rss_batch_result(rss_json json) {
  rss_batch_result got = {0};
  got.text = rss_to_text(rss_get(json, "text"));
  got.stop_reason = rss_to_text(rss_get(json, "stop_reason"));
  READ_EACH(got.calls, rss_get(json, "tool_calls"), read_rss_call);
  got.call_count = rss_items(rss_get(json, "tool_calls")).count;
  got.usage = read_rss_usage(rss_get(json, "usage"));
  got.ok = rss_to_bool(rss_get(json, "ok"));
  READ_OPTIONAL(got.error, rss_get(json, "error"), read_rss_error);
  return got;
}

static rss_answers read_rss_answers(rss_json json) {
  rss_answers got = {0};
  READ_EACH(got.items, rss_get(json, "results"), read_rss_batch_result);
  got.count = rss_items(rss_get(json, "results")).count;
  return got;
}

static rss_result read_rss_result(rss_json json) {
  rss_result got = {0};
  got.id = rss_to_text(rss_get(json, "id"));
  got.name = rss_to_text(rss_get(json, "name"));
  got.call_digest = rss_to_text(rss_get(json, "call_digest"));
  got.result_digest = rss_to_text(rss_get(json, "result_digest"));
  got.ok = rss_to_bool(rss_get(json, "ok"));
  got.content = rss_to_text(rss_get(json, "content"));
  got.data = rss_get(json, "data");
  READ_OPTIONAL(got.error, rss_get(json, "error"), read_rss_error);
  got.truncated = rss_to_bool(rss_get(json, "truncated"));
  READ_EACH(got.artifacts, rss_get(json, "artifacts"), rss_to_text);
  got.artifact_count = rss_items(rss_get(json, "artifacts")).count;
  return got;
}

static rss_results read_rss_results(rss_json json) {
  rss_results got = {0};
  READ_EACH(got.items, rss_get(json, "results"), read_rss_result);
  got.count = rss_items(rss_get(json, "results")).count;
  return got;
}

static rss_result_reply read_rss_result_reply(rss_json json) {
  rss_result_reply got = {0};
  got.result = read_rss_result(rss_get(json, "result"));
  return got;
}

static rss_thread_reply read_rss_thread_reply(rss_json json) {
  rss_thread_reply got = {0};
  got.thread = rss_to_text(rss_get(json, "thread"));
  return got;
}

static rss_length_reply read_rss_length_reply(rss_json json) {
  rss_length_reply got = {0};
  got.length = rss_to_size(rss_get(json, "length"));
  return got;
}

static rss_message read_rss_message(rss_json json) {
  rss_message got = {0};
  got.index = rss_to_size(rss_get(json, "index"));
  got.role = rss_to_text(rss_get(json, "role"));
  got.bytes = rss_to_size(rss_get(json, "bytes"));
  got.media_bytes = rss_to_size(rss_get(json, "media_bytes"));
  got.text = rss_to_text(rss_get(json, "text"));
  READ_EACH(got.calls, rss_get(json, "tool_calls"), read_rss_call);
  got.call_count = rss_items(rss_get(json, "tool_calls")).count;
  got.call_id = rss_to_text(rss_get(json, "call_id"));
  got.name = rss_to_text(rss_get(json, "name"));
  return got;
}

static rss_messages read_rss_messages(rss_json json) {
  rss_messages got = {0};
  got.length = rss_to_size(rss_get(json, "length"));
  READ_EACH(got.items, rss_get(json, "messages"), read_rss_message);
  got.count = rss_items(rss_get(json, "messages")).count;
  return got;
}

static rss_size read_rss_size(rss_json json) {
  rss_size got = {0};
  got.tokens = rss_to_size(rss_get(json, "tokens"));
  got.bytes = rss_to_size(rss_get(json, "bytes"));
  got.fixed_bytes = rss_to_size(rss_get(json, "fixed_bytes"));
  got.window = rss_to_size(rss_get(json, "window"));
  return got;
}

static rss_verdict read_rss_verdict(rss_json json) {
  rss_verdict got = {0};
  got.valid = rss_to_bool(rss_get(json, "valid"));
  got.problem = rss_to_text(rss_get(json, "problem"));
  got.value = rss_get(json, "value");
  return got;
}

static rss_artifact_reply read_rss_artifact_reply(rss_json json) {
  rss_artifact_reply got = {0};
  got.artifact = rss_to_text(rss_get(json, "artifact"));
  return got;
}

static rss_page read_rss_page(rss_json json) {
  rss_page got = {0};
  got.text = rss_to_text(rss_get(json, "text"));
  got.next = rss_to_size(rss_get(json, "next"));
  got.size = rss_to_size(rss_get(json, "size"));
  return got;
}

static rss_guide read_rss_guide(rss_json json) {
  rss_guide got = {0};
  got.path = rss_to_text(rss_get(json, "path"));
  got.text = rss_to_text(rss_get(json, "text"));
  return got;
}

static rss_guides read_rss_guides(rss_json json) {
  rss_guides got = {0};
  READ_EACH(got.items, rss_get(json, "instructions"), read_rss_guide);
  got.count = rss_items(rss_get(json, "instructions")).count;
  return got;
}

static rss_spawn_reply read_rss_spawn_reply(rss_json json) {
  rss_spawn_reply got = {0};
  got.agent = rss_to_text(rss_get(json, "agent"));
  return got;
}

static rss_outcome read_rss_outcome(rss_json json) {
  rss_outcome got = {0};
  got.agent = rss_to_text(rss_get(json, "agent"));
  got.ok = rss_to_bool(rss_get(json, "ok"));
  got.text = rss_to_text(rss_get(json, "text"));
  got.value = rss_get(json, "value");
  READ_OPTIONAL(got.error, rss_get(json, "error"), read_rss_error);
  got.turns = rss_to_size(rss_get(json, "turns"));
  got.tool_calls = rss_to_size(rss_get(json, "tool_calls"));
  got.usage = read_rss_usage(rss_get(json, "usage"));
  return got;
}

static rss_outcomes read_rss_outcomes(rss_json json) {
  rss_outcomes got = {0};
  READ_EACH(got.items, rss_get(json, "results"), read_rss_outcome);
  got.count = rss_items(rss_get(json, "results")).count;
  return got;
}

static rss_apply_reply read_rss_apply_reply(rss_json json) {
  rss_apply_reply got = {0};
  got.applied = rss_to_bool(rss_get(json, "applied"));
  READ_EACH(got.conflicts, rss_get(json, "conflicts"), rss_to_text);
  got.conflict_count = rss_items(rss_get(json, "conflicts")).count;
  READ_EACH(got.left_out, rss_get(json, "left_out"), rss_to_text);
  got.left_out_count = rss_items(rss_get(json, "left_out")).count;
  return got;
}

static rss_input_reply read_rss_input_reply(rss_json json) {
  rss_input_reply got = {0};
  got.text = rss_to_text(rss_get(json, "text"));
  got.timed_out = rss_to_bool(rss_get(json, "timed_out"));
  return got;
}

static rss_received read_rss_received(rss_json json) {
  rss_received got = {0};
  got.name = rss_to_text(rss_get(json, "name"));
  got.value = rss_get(json, "value");
  got.timed_out = rss_to_bool(rss_get(json, "timed_out"));
  got.has_input = rss_to_bool(rss_get(json, "has_input"));
  return got;
}

static rss_decision read_rss_decision(rss_json json) {
  rss_decision got = {0};
  got.approved = rss_to_bool(rss_get(json, "approved"));
  got.reason = rss_to_text(rss_get(json, "reason"));
  return got;
}

static rss_fetch_reply read_rss_fetch_reply(rss_json json) {
  rss_fetch_reply got = {0};
  got.status = rss_to_size(rss_get(json, "status"));
  got.headers = rss_get(json, "headers");
  got.body = rss_to_text(rss_get(json, "body"));
  got.base64 = rss_to_text(rss_get(json, "base64"));
  got.url = rss_to_text(rss_get(json, "url"));
  return got;
}

static rss_file_content read_rss_file_content(rss_json json) {
  rss_file_content got = {0};
  got.text = rss_to_text(rss_get(json, "text"));
  got.base64 = rss_to_text(rss_get(json, "base64"));
  got.next = rss_to_size(rss_get(json, "next"));
  got.size = rss_to_size(rss_get(json, "size"));
  return got;
}

static rss_file_entry read_rss_file_entry(rss_json json) {
  rss_file_entry got = {0};
  got.path = rss_to_text(rss_get(json, "path"));
  got.size = rss_to_size(rss_get(json, "size"));
  return got;
}

static rss_listing read_rss_listing(rss_json json) {
  rss_listing got = {0};
  READ_EACH(got.items, rss_get(json, "files"), read_rss_file_entry);
  got.count = rss_items(rss_get(json, "files")).count;
  got.next = rss_to_text(rss_get(json, "next"));
  return got;
}

const rss_error *rss_error_in(rss_json reply) {
  const rss_error *error;
  READ_OPTIONAL(error, rss_get(reply, "error"), read_rss_error);
  return error;
}

rss_run rss_run_context(void) {
  rss_field fields[] = {
      {"op", rss_text("run.context")},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_run got = read_rss_run(reply.json);
  got.error = reply.error;
  return got;
}

const rss_error *rss_run_finish(rss_finish_request given) {
  rss_field fields[] = {
      {"op", rss_text("run.finish")},
      {"text", rss_text(given.text)},
      {"value", given.value},
      {"error", given.error ? write_rss_error(*given.error) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  return reply.error;
}

rss_answer rss_provider_call(const char *thread, rss_options given) {
  rss_field fields[] = {
      {"op", rss_text("provider.call")},
      {"thread", rss_text(thread)},
      {"system", rss_text(given.system)},
      {"model", rss_text(given.model)},
      {"tools", rss_texts(given.tools)},
      {"define", write_each_rss_tool(given.define, given.define_count)},
      {"tool_choice", rss_text(given.tool_choice)},
      {"temperature", given.temperature ? rss_number(*given.temperature) : absent},
      {"top_p", given.top_p ? rss_number(*given.top_p) : absent},
      {"max_output_tokens", given.max_output_tokens ? rss_number((double)given.max_output_tokens) : absent},
      {"reasoning_effort", rss_text(given.reasoning_effort)},
      {"schema", given.schema},
      {"retries", given.retries ? rss_number((double)*given.retries) : absent},
      {"handle", rss_texts(given.handle)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_answer got = read_rss_answer(reply.json);
  got.error = reply.error;
  return got;
}

rss_answers rss_provider_batch(rss_batch_request given) {
  rss_field fields[] = {
      {"op", rss_text("provider.batch")},
      {"calls", write_each_rss_batch_call(given.calls, given.call_count)},
      {"concurrency", given.concurrency ? rss_number((double)given.concurrency) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_answers got = read_rss_answers(reply.json);
  got.error = reply.error;
  return got;
}

rss_results rss_tool_dispatch(const char *thread, rss_dispatch_request given) {
  rss_field fields[] = {
      {"op", rss_text("tool.dispatch")},
      {"thread", rss_text(thread)},
      {"calls", rss_texts(given.calls)},
      {"content", given.content ? rss_bool(true) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_results got = read_rss_results(reply.json);
  got.error = reply.error;
  return got;
}

rss_result_reply rss_tool_answer(const char *thread, rss_answer_request given) {
  rss_field fields[] = {
      {"op", rss_text("tool.answer")},
      {"thread", rss_text(thread)},
      {"id", rss_text(given.id)},
      {"content", rss_text(given.content)},
      {"error", given.error ? write_rss_error(*given.error) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_result_reply got = read_rss_result_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_result_reply rss_tool_call(rss_tool_request given) {
  rss_field fields[] = {
      {"op", rss_text("tool.call")},
      {"name", rss_text(given.name)},
      {"arguments", given.arguments},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_result_reply got = read_rss_result_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_thread_reply rss_thread_new(const char *thread, rss_messages_request given) {
  rss_field fields[] = {
      {"op", rss_text("thread.new")},
      {"thread", rss_text(thread)},
      {"messages", given.messages},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_thread_reply got = read_rss_thread_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_length_reply rss_thread_append(const char *thread, rss_messages_request given) {
  rss_field fields[] = {
      {"op", rss_text("thread.append")},
      {"thread", rss_text(thread)},
      {"messages", given.messages},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_length_reply got = read_rss_length_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_length_reply rss_thread_splice(const char *thread, rss_splice_request given) {
  rss_field fields[] = {
      {"op", rss_text("thread.splice")},
      {"thread", rss_text(thread)},
      {"start", rss_number((double)given.start)},
      {"end", given.end ? rss_number((double)*given.end) : absent},
      {"messages", given.messages},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_length_reply got = read_rss_length_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_messages rss_thread_read(const char *thread, rss_read_request given) {
  rss_field fields[] = {
      {"op", rss_text("thread.read")},
      {"thread", rss_text(thread)},
      {"start", given.start ? rss_number((double)*given.start) : absent},
      {"end", given.end ? rss_number((double)*given.end) : absent},
      {"content", given.content ? rss_bool(*given.content) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_messages got = read_rss_messages(reply.json);
  got.error = reply.error;
  return got;
}

rss_size rss_thread_measure(const char *thread) {
  rss_field fields[] = {
      {"op", rss_text("thread.measure")},
      {"thread", rss_text(thread)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_size got = read_rss_size(reply.json);
  got.error = reply.error;
  return got;
}

rss_verdict rss_schema_validate(rss_validate_request given) {
  rss_field fields[] = {
      {"op", rss_text("schema.validate")},
      {"schema", given.schema},
      {"value", given.value},
      {"text", rss_text(given.text)},
      {"extract", rss_bool(given.extract)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_verdict got = read_rss_verdict(reply.json);
  got.error = reply.error;
  return got;
}

rss_artifact_reply rss_artifact_put(rss_put_artifact_request given) {
  rss_field fields[] = {
      {"op", rss_text("artifact.put")},
      {"text", rss_text(given.text)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_artifact_reply got = read_rss_artifact_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_page rss_artifact_read(rss_read_artifact_request given) {
  rss_field fields[] = {
      {"op", rss_text("artifact.read")},
      {"artifact", rss_text(given.artifact)},
      {"offset", rss_number((double)given.offset)},
      {"limit", given.limit ? rss_number((double)given.limit) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_page got = read_rss_page(reply.json);
  got.error = reply.error;
  return got;
}

rss_guides rss_instructions_find(rss_instructions_request given) {
  rss_field fields[] = {
      {"op", rss_text("instructions.find")},
      {"path", rss_text(given.path)},
      {"call", rss_text(given.call)},
      {"skip", rss_texts(given.skip)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_guides got = read_rss_guides(reply.json);
  got.error = reply.error;
  return got;
}

rss_spawn_reply rss_agent_spawn(rss_child given) {
  rss_field fields[] = {
      {"op", rss_text("agent.spawn")},
      {"prompt", rss_text(given.prompt)},
      {"program", rss_text(given.program)},
      {"input", given.input},
      {"output_schema", given.output_schema},
      {"model", rss_text(given.model)},
      {"tools", rss_texts(given.tools)},
      {"read_only", rss_bool(given.read_only)},
      {"paths", rss_texts(given.paths)},
      {"max_turns", given.max_turns ? rss_number((double)given.max_turns) : absent},
      {"max_tool_calls", given.max_tool_calls ? rss_number((double)given.max_tool_calls) : absent},
      {"max_tokens", given.max_tokens ? rss_number((double)given.max_tokens) : absent},
      {"max_cost", given.max_cost != 0 ? rss_number(given.max_cost) : absent},
      {"parts", given.parts ? rss_number((double)given.parts) : absent},
      {"draft", given.draft ? rss_bool(true) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_spawn_reply got = read_rss_spawn_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_outcomes rss_agent_wait(rss_wait_request given) {
  rss_field fields[] = {
      {"op", rss_text("agent.wait")},
      {"agents", rss_texts(given.agents)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_outcomes got = read_rss_outcomes(reply.json);
  got.error = reply.error;
  return got;
}

rss_apply_reply rss_agent_apply(rss_apply_request given) {
  rss_field fields[] = {
      {"op", rss_text("agent.apply")},
      {"agent", rss_text(given.agent)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_apply_reply got = read_rss_apply_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_input_reply rss_input_next(rss_input_request given) {
  rss_field fields[] = {
      {"op", rss_text("input.next")},
      {"wait", given.wait ? rss_bool(*given.wait) : absent},
      {"timeout_ms", given.timeout_ms ? rss_number((double)*given.timeout_ms) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_input_reply got = read_rss_input_reply(reply.json);
  got.error = reply.error;
  return got;
}

const rss_error *rss_timer_sleep(rss_sleep_request given) {
  rss_field fields[] = {
      {"op", rss_text("timer.sleep")},
      {"ms", rss_number((double)given.ms)},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  return reply.error;
}

rss_received rss_signal_wait(rss_signal_request given) {
  rss_field fields[] = {
      {"op", rss_text("signal.wait")},
      {"name", rss_text(given.name)},
      {"or_names", rss_texts(given.or_names)},
      {"or_input", given.or_input ? rss_bool(true) : absent},
      {"timeout_ms", given.timeout_ms ? rss_number((double)*given.timeout_ms) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_received got = read_rss_received(reply.json);
  got.error = reply.error;
  return got;
}

rss_decision rss_approval_ask(rss_approval_request given) {
  rss_field fields[] = {
      {"op", rss_text("approval.ask")},
      {"title", rss_text(given.title)},
      {"payload", given.payload},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_decision got = read_rss_decision(reply.json);
  got.error = reply.error;
  return got;
}

rss_fetch_reply rss_http_fetch(rss_fetch_request given) {
  rss_field fields[] = {
      {"op", rss_text("http.fetch")},
      {"url", rss_text(given.url)},
      {"method", rss_text(given.method)},
      {"headers", given.headers},
      {"body", rss_text(given.body)},
      {"base64", rss_text(given.base64)},
      {"timeout_ms", given.timeout_ms ? rss_number((double)given.timeout_ms) : absent},
      {"max_bytes", given.max_bytes ? rss_number((double)given.max_bytes) : absent},
      {"exact", given.exact ? rss_bool(true) : absent},
      {"no_redirects", given.no_redirects ? rss_bool(true) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_fetch_reply got = read_rss_fetch_reply(reply.json);
  got.error = reply.error;
  return got;
}

rss_file_content rss_file_read(rss_read_file_request given) {
  rss_field fields[] = {
      {"op", rss_text("file.read")},
      {"path", rss_text(given.path)},
      {"offset", given.offset ? rss_number((double)given.offset) : absent},
      {"limit", given.limit ? rss_number((double)given.limit) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_file_content got = read_rss_file_content(reply.json);
  got.error = reply.error;
  return got;
}

rss_listing rss_file_list(rss_list_files_request given) {
  rss_field fields[] = {
      {"op", rss_text("file.list")},
      {"path", rss_text(given.path)},
      {"glob", rss_text(given.glob)},
      {"after", rss_text(given.after)},
      {"limit", given.limit ? rss_number((double)given.limit) : absent},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  rss_listing got = read_rss_listing(reply.json);
  got.error = reply.error;
  return got;
}

const rss_error *rss_event_emit(rss_emit_request given) {
  rss_field fields[] = {
      {"op", rss_text("event.emit")},
      {"name", rss_text(given.name)},
      {"value", given.value},
  };
  rss_reply reply = rss_request(rss_object(fields, sizeof fields / sizeof *fields));
  return reply.error;
}
