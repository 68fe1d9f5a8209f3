// Code generated from host/internal/wire. DO NOT EDIT.

#ifndef RSSRUN_WIRE_H
#define RSSRUN_WIRE_H

#include <stdint.h>

#include "json.h"

// A rss_skill is a folder with a SKILL.md, which a model reads when it needs it.
typedef struct {
  // name is what it is called.
  const char *name;
  // description says when to use it.
  const char *description;
  // path is where it is.
  const char *path;
} rss_skill;

// rss_environment is what a run found at its start.
typedef struct {
  // date is the host's local date, as in 2026-01-31.
  const char *date;
  // mode is "read-only", "workspace" or "ask".
  const char *mode;
  // shell is "bash" or "sh". It is empty, like the next three, if the run has no commands.
  const char *shell;
  // sandbox is "on", "off", or "unavailable", which means that commands are refused.
  const char *sandbox;
  // network is what commands reach: "host", a private "loopback", or "none".
  const char *network;
  // allowed_paths are those that the user has opened to the sandbox.
  const char *const *allowed_paths;
  size_t allowed_path_count;
  // allowed_hosts are those that commands also reach, by HTTP or HTTPS through a proxy. "packages" is the user's package registries.
  const char *const *allowed_hosts;
  size_t allowed_host_count;
  // git_status is "clean", "changed", "unknown", or "none" without a repository.
  const char *git_status;
  // git_branch is the branch that is checked out or being rebased. It is untrusted text.
  const char *git_branch;
  // git_commit is the start of HEAD's id, if it is detached.
  const char *git_commit;
  // git_operation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect".
  const char *git_operation;
} rss_environment;

// A rss_tool is something that a model can call.
typedef struct {
  // name is what the model calls it by.
  const char *name;
  // description says what it is for.
  const char *description;
  // schema is the JSON Schema of its arguments.
  rss_json schema;
  // read_only is true if one of the host's tools has no effect.
  bool read_only;
} rss_tool;

// rss_limits bound a run. Zero is no limit, or none that is known.
typedef struct {
  // max_turns bounds the model's answers.
  size_t max_turns;
  // max_tool_calls bounds the tool calls.
  size_t max_tool_calls;
  // max_tokens bounds the tokens of the whole run.
  size_t max_tokens;
  // max_tool_output_bytes bounds what the model sees of one result.
  size_t max_tool_output_bytes;
  // context_window bounds the tokens of one request.
  size_t context_window;
} rss_limits;

// rss_run is what a run was given.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // prompt is what the user asked. It is already on the main thread.
  const char *prompt;
  // input is the JSON given with the task, or null.
  rss_json input;
  // output_schema is what the run's value must meet, or null.
  rss_json output_schema;
  // instructions are the user's rules and the repository's, down to the workspace, with their imports.
  const char *instructions;
  // skills are the workspace's skills.
  const rss_skill *skills;
  size_t skill_count;
  // can_spawn is false where agents may nest no deeper.
  bool can_spawn;
  // workspace is a path. It is empty if the run has none, and so no file or command tools.
  const char *workspace;
  // platform is the host's operating system.
  const char *platform;
  // environment is what the run found at its start.
  rss_environment environment;
  // model answers by default.
  const char *model;
  // tools are the host's tools.
  const rss_tool *tools;
  size_t tool_count;
  // limits are what the host enforces.
  rss_limits limits;
} rss_run;

// An rss_error is a refused request, or the failure of a child, a call or the loop.
typedef struct rss_error {
  // code is the kind of failure, such as "not_found".
  const char *code;
  // message is what went wrong, for people.
  const char *message;
  // retryable is true if the same request may work later.
  bool retryable;
  // window is the model's context window, when an overflow gave it away.
  size_t window;
} rss_error;

// rss_finish_request is a run's result, or its failure.
typedef struct {
  // text is the last answer by default.
  const char *text;
  // value is the structured answer.
  rss_json value;
  // error fails the run.
  const rss_error *error;
} rss_finish_request;

// rss_options shapes one model call.
typedef struct {
  // system is the system prompt, for this request.
  const char *system;
  // model is another model of the same provider.
  const char *model;
  // tools names the host's tools to offer. The default is all of them.
  const char *const *tools;
  // define offers tools that the loop answers itself.
  const rss_tool *define;
  size_t define_count;
  // tool_choice is "auto", "none" or "required".
  const char *tool_choice;
  // temperature is the sampling temperature.
  const double *temperature;
  // top_p is the share of probability to sample from.
  const double *top_p;
  // max_output_tokens bounds the answer.
  size_t max_output_tokens;
  // reasoning_effort is how hard to think, in the provider's words, such as "low".
  const char *reasoning_effort;
  // schema asks the server for JSON of that shape. Validate the answer all the same.
  rss_json schema;
  // retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop.
  const int *retries;
  // handle names the codes of failures that come back to the loop, rather than suspend the run.
  const char *const *handle;
} rss_options;

// A rss_call is a model's request to use a tool.
typedef struct {
  // id is unique in the run.
  const char *id;
  // name is the tool's.
  const char *name;
  // arguments is set in an answer only for the loop's own tools, if they meet the tool's schema. Otherwise a dispatch tells the model why.
  rss_json arguments;
  // has_path is set in an answer if the call names a path or cwd.
  bool has_path;
} rss_call;

// rss_usage counts the tokens of a model call, or of a child.
typedef struct {
  // input_tokens were sent.
  size_t input_tokens;
  // output_tokens were received.
  size_t output_tokens;
} rss_usage;

// An rss_answer is what the model said. It is already on the thread.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // text is the model's words.
  const char *text;
  // stop_reason is "end", "tool_calls", "length", "refusal" or "text_call".
  const char *stop_reason;
  // calls are the tools that it wants run.
  const rss_call *calls;
  size_t call_count;
  // usage counts the tokens of this call.
  rss_usage usage;
} rss_answer;

// A rss_batch_call is a thread, with the options of a provider.call on it.
typedef struct {
  // thread is the one to work on.
  const char *thread;
  // system is the system prompt, for this request.
  const char *system;
  // model is another model of the same provider.
  const char *model;
  // tools names the host's tools to offer. The default is all of them.
  const char *const *tools;
  // define offers tools that the loop answers itself.
  const rss_tool *define;
  size_t define_count;
  // tool_choice is "auto", "none" or "required".
  const char *tool_choice;
  // temperature is the sampling temperature.
  const double *temperature;
  // top_p is the share of probability to sample from.
  const double *top_p;
  // max_output_tokens bounds the answer.
  size_t max_output_tokens;
  // reasoning_effort is how hard to think, in the provider's words, such as "low".
  const char *reasoning_effort;
  // schema asks the server for JSON of that shape. Validate the answer all the same.
  rss_json schema;
  // retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop.
  const int *retries;
  // handle names the codes of failures that come back to the loop, rather than suspend the run.
  const char *const *handle;
} rss_batch_call;

// rss_batch_request has model calls to make side by side.
typedef struct {
  // calls each need a thread of their own.
  const rss_batch_call *calls;
  size_t call_count;
  // concurrency bounds how many are under way at once. The default is 8, and more than 100 counts as 100.
  size_t concurrency;
} rss_batch_request;

// A rss_batch_result is the reply of one provider.call: an answer, or an error.
typedef struct {
  // text is the model's words.
  const char *text;
  // stop_reason is "end", "tool_calls", "length", "refusal" or "text_call".
  const char *stop_reason;
  // calls are the tools that it wants run.
  const rss_call *calls;
  size_t call_count;
  // usage counts the tokens of this call.
  rss_usage usage;
  // ok is true if the model answered.
  bool ok;
  // error is why it did not.
  const rss_error *error;
} rss_batch_result;

// rss_answers has a result for each call, in order.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // items may each be a failure, which leaves the others as they are.
  const rss_batch_result *items;
  size_t count;
} rss_answers;

// rss_dispatch_request picks the calls to run.
typedef struct {
  // calls are ids. The default is all of the thread's unanswered calls.
  const char *const *calls;
  // content asks for the results' text too.
  bool content;
} rss_dispatch_request;

// A rss_result is what a call came to.
typedef struct {
  // id is the call's.
  const char *id;
  // name is the tool's.
  const char *name;
  // call_digest is equal for the same tool and arguments.
  const char *call_digest;
  // result_digest is equal for the same content.
  const char *result_digest;
  // ok is true if the call succeeded.
  bool ok;
  // content is what the model sees. A dispatch leaves it out unless asked.
  const char *content;
  // data holds small facts for loops, such as an exit code.
  rss_json data;
  // error is why it failed, if it did.
  const rss_error *error;
  // truncated is true if the content was cut short.
  bool truncated;
  // artifacts hold the whole output.
  const char *const *artifacts;
  size_t artifact_count;
} rss_result;

// rss_results has a result for each call, in order.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // items are already on the thread.
  const rss_result *items;
  size_t count;
} rss_results;

// rss_answer_request is the loop's own result for a call.
typedef struct {
  // id is the call's.
  const char *id;
  // content is what the model sees. The default is the error's message.
  const char *content;
  // error makes the call fail.
  const rss_error *error;
} rss_answer_request;

// rss_result_reply has one call's result.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // result may be the tool's failure.
  rss_result result;
} rss_result_reply;

// rss_tool_request is a call of the loop's own.
typedef struct {
  // name is the tool's.
  const char *name;
  // arguments must meet its schema.
  rss_json arguments;
} rss_tool_request;

// rss_messages_request has messages to put on a thread.
typedef struct {
  // messages are added in order.
  rss_json messages;
} rss_messages_request;

// rss_thread_reply names a new thread.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // thread is a name such as "t1".
  const char *thread;
} rss_thread_reply;

// rss_length_reply has the thread's new length.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // length counts its messages.
  size_t length;
} rss_length_reply;

// rss_splice_request replaces the messages from start up to end.
typedef struct {
  // start is the first index.
  size_t start;
  // end is the thread's length by default.
  const size_t *end;
  // messages take the range's place. Every call must keep its result.
  rss_json messages;
} rss_splice_request;

// rss_read_request picks the messages from start up to end.
typedef struct {
  // start is the first index.
  const size_t *start;
  // end is the thread's length by default.
  const size_t *end;
  // content is true by default. False leaves out text and arguments.
  const bool *content;
} rss_read_request;

// A rss_message is an entry of a thread.
typedef struct {
  // index is its place, from 0.
  size_t index;
  // role is "user", "assistant" or "tool".
  const char *role;
  // bytes is the size of the whole message.
  size_t bytes;
  // media_bytes is the part of that which stands for images and PDFs. A copy with a text has none.
  size_t media_bytes;
  // text is what it says.
  const char *text;
  // calls are those of an assistant message.
  const rss_call *calls;
  size_t call_count;
  // call_id names the call that a tool message answers.
  const char *call_id;
  // name is the tool of a tool message.
  const char *name;
} rss_message;

// rss_messages has the messages, and the length of the whole thread.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // length counts the messages of the whole thread.
  size_t length;
  // items are those of the range.
  const rss_message *items;
  size_t count;
} rss_messages;

// A rss_size is the host's estimate of a thread's next request.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // tokens is all of it, in tokens.
  size_t tokens;
  // bytes is all of it, in bytes.
  size_t bytes;
  // fixed_bytes is the part that was system prompt and tools in the last request.
  size_t fixed_bytes;
  // window is the model's context window in tokens, if it is known.
  size_t window;
} rss_size;

// rss_validate_request has a schema, and the value or text to check.
typedef struct {
  // schema is a JSON Schema.
  rss_json schema;
  // value is the JSON to check.
  rss_json value;
  // text is text to check, in place of a value.
  const char *text;
  // extract takes the final JSON value of a text, in a fence or amid prose, and never an earlier one in its place.
  bool extract;
} rss_validate_request;

// A rss_verdict has the problem, or any extracted value.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // valid is true if the JSON meets the schema.
  bool valid;
  // problem is why it does not.
  const char *problem;
  // value is the JSON that was extracted.
  rss_json value;
} rss_verdict;

// rss_put_artifact_request has the text to store.
typedef struct {
  // text is the artifact's content.
  const char *text;
} rss_put_artifact_request;

// rss_artifact_reply has an artifact://ID that tools can read.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // artifact names the stored text.
  const char *artifact;
} rss_artifact_reply;

// rss_read_artifact_request picks a page, in bytes.
typedef struct {
  // artifact is an artifact://ID.
  const char *artifact;
  // offset is where the page starts.
  size_t offset;
  // limit is 64 KiB by default, and at most 1 MiB.
  size_t limit;
} rss_read_artifact_request;

// A rss_page is part of an artifact. The next one starts at next, until that is size.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // text holds whole characters.
  const char *text;
  // next is where the next page starts.
  size_t next;
  // size counts the bytes of the whole artifact.
  size_t size;
} rss_page;

// rss_instructions_request names a path, or an unanswered call for its path or cwd.
typedef struct {
  // path is in the workspace.
  const char *path;
  // call is a call's id, in place of a path.
  const char *call;
  // skip lists files that have been seen already.
  const char *const *skip;
} rss_instructions_request;

// rss_guide are a folder's rules.
typedef struct {
  // path is the file.
  const char *path;
  // text includes its imports, but for the files that the run's context gave.
  const char *text;
} rss_guide;

// rss_guides lists rule files.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // items are each folder's AGENTS.md, or else its CLAUDE.md.
  const rss_guide *items;
  size_t count;
} rss_guides;

// rss_child describes a child, which has at most its parent's authority.
typedef struct {
  // prompt is the child's job.
  const char *prompt;
  // program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one.
  const char *program;
  // input is JSON for its loop.
  rss_json input;
  // output_schema is what its value must meet.
  rss_json output_schema;
  // model is another model of the same provider.
  const char *model;
  // tools names some of the parent's. The default is all of them.
  const char *const *tools;
  // read_only leaves out every tool with an effect.
  bool read_only;
  // paths confines the child to parts of the workspace, and to the file tools.
  const char *const *paths;
  // max_turns bounds its turns. The default is 64.
  size_t max_turns;
  // max_tool_calls bounds its tool calls.
  size_t max_tool_calls;
  // max_tokens bounds its tokens.
  size_t max_tokens;
  // max_cost bounds what it costs.
  double max_cost;
  // parts sets one of so many equal parts of what is left of the budgets aside for it. By default it shares them with its parent.
  size_t parts;
  // draft has it work on a private copy of the workspace, whose changes agent.apply brings in.
  bool draft;
} rss_child;

// rss_spawn_reply has the child's name, such as "a1".
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // agent names the child.
  const char *agent;
} rss_spawn_reply;

// rss_wait_request names children. The default is all that have not been waited for.
typedef struct {
  // agents are the children's names.
  const char *const *agents;
} rss_wait_request;

// An rss_outcome is how a child ended.
typedef struct {
  // agent names the child.
  const char *agent;
  // ok is true if it completed.
  bool ok;
  // text is its answer.
  const char *text;
  // value is its structured answer, if it gave one.
  rss_json value;
  // error is why it failed, if it did.
  const rss_error *error;
  // turns counts the model answers that it used.
  size_t turns;
  // tool_calls counts the tool calls that it used.
  size_t tool_calls;
  // usage counts the tokens that it used.
  rss_usage usage;
} rss_outcome;

// rss_outcomes has an outcome for each child, in order.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // items are how they ended.
  const rss_outcome *items;
  size_t count;
} rss_outcomes;

// rss_apply_request names a child that had a draft, and has been waited for.
typedef struct {
  // agent names the child.
  const char *agent;
} rss_apply_request;

// rss_apply_reply says what became of the draft's changes.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // applied is true if they are in the workspace. Otherwise none is.
  bool applied;
  // conflicts are the paths that have changed in the workspace too, in ways that do not merge.
  const char *const *conflicts;
  size_t conflict_count;
  // left_out are paths whose changes stay in the draft, such as installed packages.
  const char *const *left_out;
  size_t left_out_count;
} rss_apply_reply;

// rss_input_request asks for what a person has sent.
typedef struct {
  // wait is true by default. With nobody there, waiting suspends the run.
  const bool *wait;
  // timeout_ms bounds the wait, which by default lasts for ever.
  const uint64_t *timeout_ms;
} rss_input_request;

// rss_input_reply is the oldest message that has not been read.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // text is empty if nothing was sent.
  const char *text;
  // timed_out is true if none came in time.
  bool timed_out;
} rss_input_reply;

// rss_sleep_request says how long to wait.
typedef struct {
  // ms is the time in milliseconds. What passes while the run is stopped counts.
  uint64_t ms;
} rss_sleep_request;

// rss_signal_request names the signal to wait for.
typedef struct {
  // name is the signal's.
  const char *name;
  // or_names are other signals that end the wait too. The oldest of any of the names is taken.
  const char *const *or_names;
  // or_input also ends the wait when there is input, which it leaves for input.next.
  bool or_input;
  // timeout_ms bounds the wait, which by default lasts for ever. With 0, only a signal that is already there is taken.
  const uint64_t *timeout_ms;
} rss_signal_request;

// A rss_received is the oldest unread message of a name, or the reason why there is none.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // name is that of the signal that was taken.
  const char *name;
  // value is the JSON that was sent with it.
  rss_json value;
  // timed_out is true if none came in time.
  bool timed_out;
  // has_input is true if input ended the wait instead.
  bool has_input;
} rss_received;

// rss_approval_request is something of the loop's own for a person to approve.
typedef struct {
  // title says in a line what would be done.
  const char *title;
  // payload is any JSON that the person should see.
  rss_json payload;
} rss_approval_request;

// A rss_decision is a person's answer to a request for approval.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // approved is true if they agreed.
  bool approved;
  // reason is why not, if one was given.
  const char *reason;
} rss_decision;

// rss_fetch_request is an HTTP request to a host that the user has allowed.
typedef struct {
  // url starts with http:// or https://.
  const char *url;
  // method is GET by default.
  const char *method;
  // headers is an object of strings.
  rss_json headers;
  // body is text to send.
  const char *body;
  // base64 is bytes to send, in place of a body.
  const char *base64;
  // timeout_ms bounds the whole exchange.
  uint64_t timeout_ms;
  // max_bytes bounds the response's body.
  size_t max_bytes;
  // exact asks for the response's own bytes, as base64 if its text would differ from them.
  bool exact;
  // no_redirects returns a redirect instead of following it.
  bool no_redirects;
} rss_fetch_request;

// A rss_fetch_reply is an HTTP response, of any status.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // status is a code such as 200.
  size_t status;
  // headers is an object of strings, with names in lower case.
  rss_json headers;
  // body is the response's text.
  const char *body;
  // base64 has the bytes instead, if they are not text.
  const char *base64;
  // url is where redirects led, if any were followed.
  const char *url;
} rss_fetch_reply;

// rss_read_file_request names a file of the workspace, or a part of one.
typedef struct {
  // path is the file.
  const char *path;
  // offset is where to start, in bytes.
  size_t offset;
  // limit bounds the bytes to read. By default the rest is read, or refused with too_large if it does not fit in a reply.
  size_t limit;
} rss_read_file_request;

// rss_file_content is what a file holds, without numbering or cuts.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // text holds whole characters.
  const char *text;
  // base64 has the bytes instead, if they are not text.
  const char *base64;
  // next is where the next part starts. At the end it equals size.
  size_t next;
  // size counts the bytes of the whole file.
  size_t size;
} rss_file_content;

// rss_list_files_request picks files of the workspace.
typedef struct {
  // path is the folder to look in, at any depth. The default is the workspace.
  const char *path;
  // glob keeps the files that match it, as in search_files.
  const char *glob;
  // after is the next of the page before.
  const char *after;
  // limit bounds the files of one page.
  size_t limit;
} rss_list_files_request;

// A rss_file_entry is a file in a list.
typedef struct {
  // path is relative to the workspace, with forward slashes.
  const char *path;
  // size counts its bytes.
  size_t size;
} rss_file_entry;

// A rss_listing is a page of files.
typedef struct {
  // error is the host's refusal, or NULL.
  const struct rss_error *error;
  // items are sorted by path.
  const rss_file_entry *items;
  size_t count;
  // next asks for the next page, as after. It is empty on the last.
  const char *next;
} rss_listing;

// rss_emit_request is an event of the loop's own.
typedef struct {
  // name says what kind of event it is.
  const char *name;
  // value is any JSON.
  rss_json value;
} rss_emit_request;

// rss_run_context describes the run.
rss_run rss_run_context(void);
// rss_run_finish ends the run. It returns only if it is refused, as with hook_failed when a hook of the user's wants more work.
const rss_error *rss_run_finish(rss_finish_request given);
// rss_provider_call sends a thread to the model, and appends the answer.
rss_answer rss_provider_call(const char *thread, rss_options given);
// rss_provider_batch makes many model calls side by side, each on a thread of its own.
rss_answers rss_provider_batch(rss_batch_request given);
// rss_tool_dispatch runs unanswered calls, and appends their results.
rss_results rss_tool_dispatch(const char *thread, rss_dispatch_request given);
// rss_tool_answer gives a call the loop's own result.
rss_result_reply rss_tool_answer(const char *thread, rss_answer_request given);
// rss_tool_call runs a tool for the loop itself, on no thread.
rss_result_reply rss_tool_call(rss_tool_request given);
// rss_thread_new starts a side conversation, which can copy messages of the named thread.
rss_thread_reply rss_thread_new(const char *thread, rss_messages_request given);
// rss_thread_append adds new messages, and no copies.
rss_length_reply rss_thread_append(const char *thread, rss_messages_request given);
// rss_thread_splice replaces a range of messages.
rss_length_reply rss_thread_splice(const char *thread, rss_splice_request given);
// rss_thread_read returns a range of messages.
rss_messages rss_thread_read(const char *thread, rss_read_request given);
// rss_thread_measure estimates a thread's next request.
rss_size rss_thread_measure(const char *thread);
// rss_schema_validate checks JSON against a JSON Schema.
rss_verdict rss_schema_validate(rss_validate_request given);
// rss_artifact_put stores text.
rss_artifact_reply rss_artifact_put(rss_put_artifact_request given);
// rss_artifact_read returns a page of an artifact.
rss_page rss_artifact_read(rss_read_artifact_request given);
// rss_instructions_find lists the rules of the folders above a path, outermost first.
rss_guides rss_instructions_find(rss_instructions_request given);
// rss_agent_spawn starts a child run.
rss_spawn_reply rss_agent_spawn(rss_child given);
// rss_agent_wait waits for children.
rss_outcomes rss_agent_wait(rss_wait_request given);
// rss_agent_apply brings in the changes of a child's draft, whole or not at all.
rss_apply_reply rss_agent_apply(rss_apply_request given);
// rss_input_next takes what a person has sent.
rss_input_reply rss_input_next(rss_input_request given);
// rss_timer_sleep waits for a time. A long wait suspends the run.
const rss_error *rss_timer_sleep(rss_sleep_request given);
// rss_signal_wait takes the oldest unread signal of a name, and waits if there is none.
rss_received rss_signal_wait(rss_signal_request given);
// rss_approval_ask asks a person to approve something of the loop's own.
rss_decision rss_approval_ask(rss_approval_request given);
// rss_http_fetch makes an HTTP request to a host that the user has allowed.
rss_fetch_reply rss_http_fetch(rss_fetch_request given);
// rss_file_read returns a file's exact content.
rss_file_content rss_file_read(rss_read_file_request given);
// rss_file_list lists files.
rss_listing rss_file_list(rss_list_files_request given);
// rss_event_emit adds an event of the loop's own to the journal.
const rss_error *rss_event_emit(rss_emit_request given);

#endif
