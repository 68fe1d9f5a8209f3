// The SDK for agent loops written in C. A loop is a main function: returning 0
// completes the run with the last answer on RSS_MAIN.
//
// A field left at zero takes the host's default. What a function returns has an
// error, which is NULL if it worked; its strings are never NULL unless noted.
// A list of names ends with NULL: see RSS_NAMES.
#ifndef RSSRUN_H
#define RSSRUN_H

#include "arena.h"
#include "json.h"
#include "wire.h"

typedef struct {
  const rss_error *error;
  rss_json json;
} rss_reply;

typedef struct {
  const rss_error *error;
  const char *text;
} rss_string;

// Sends one request, an object with an "op". The rest of the SDK is built on it.
rss_reply rss_request(rss_json request);

// The run

// Describes the job that the loop was started for.
rss_run rss_context(void);
// Completes the run. text may be NULL, and value absent. It returns only if the host refuses them.
const rss_error *rss_finish(const char *text, rss_json value);
_Noreturn void rss_fail(const char *code, const char *message);
// Fails the run, unless error is NULL.
void rss_check(const rss_error *error);
// Adds an event of the loop's own to the journal.
const rss_error *rss_emit(const char *name, rss_json value);
// Takes the oldest unread message from a person, or "". To wait with nobody there suspends the run.
rss_string rss_next_input(bool wait);

// Waits. A long one suspends the run. Times are in milliseconds, and one that is negative has passed.

// The time-out of a wait that has none.
#define RSS_FOREVER INT64_MAX

const rss_error *rss_sleep(int64_t ms);
// Takes the oldest unread signal of a name, and waits for up to the time-out if there is none.
rss_received rss_wait_for_signal(const char *name, int64_t timeout_ms);
// Waits for a person's message, and gives "" if none comes in time.
rss_string rss_wait_for_input_within(int64_t timeout_ms);
// Shows a person a title and a payload, and waits for their decision. A refusal by them is no error.
rss_decision rss_ask_approval(const char *title, rss_json payload);

// Files

// Returns the exact text of a file in the workspace. It fails with not_text for other bytes, which rss_file_read gives in base64.
rss_string rss_read_file(const char *path);
// Returns all the files below a folder that match a glob, in order. Either may be NULL.
rss_listing rss_list_files(const char *folder, const char *glob);

// Threads

// The thread that starts with the conversation so far and the prompt.
#define RSS_MAIN "main"

// Messages to put on a thread, for RSS_ARRAY.
rss_json rss_user(const char *text);
rss_json rss_assistant(const char *text);
// The message at index, in rss_branch or rss_splice.
rss_json rss_keep(size_t index);
// Is rss_keep with other text. It cannot rewrite an assistant message.
rss_json rss_rewrite(size_t index, const char *text);

// Starts a side conversation that can keep messages of thread, and returns its name.
rss_string rss_branch(const char *thread, rss_json messages);
// Adds messages. Calls that are still unanswered are not executed.
const rss_error *rss_append(const char *thread, rss_json messages);
// Replaces the messages from start up to end. Every call must keep its result.
const rss_error *rss_splice(const char *thread, size_t start, size_t end, rss_json messages);
rss_messages rss_read(const char *thread, size_t start, size_t end);
// Returns every message, without its text or its calls' arguments.
rss_messages rss_outline(const char *thread);
// Estimates the thread's next request.
rss_size rss_measure(const char *thread);

// The model

// Sends the thread to the model and appends the answer.
rss_answer rss_ask(const char *thread, rss_options options);

// Tools

// Runs the calls with these ids, or with NULL all unanswered ones, and appends their results.
rss_results rss_dispatch(const char *thread, const char *const *ids);
// Gives a call its result, or an error, in place of the host.
const rss_error *rss_answer_call(const char *thread, const char *id, const char *content);
const rss_error *rss_refuse_call(const char *thread, const char *id, const char *code, const char *message);
// Runs a tool for the loop itself. No model sees it. The error is the tool's, or the host's refusal.
rss_result rss_call_tool(const char *name, rss_json arguments);

// Schemas, artifacts and instructions

// Checks JSON text against a JSON Schema. The problem is NULL if it passes, and the error is for a schema that cannot be used.
rss_verdict rss_validate(rss_json schema, const char *text);
// Is rss_validate for an answer whose JSON may be fenced or amid prose.
rss_verdict rss_extract(rss_json schema, const char *text);

// Stores text, and returns an artifact://ID that tools can read.
rss_string rss_put_artifact(const char *text);
rss_page rss_read_artifact(const char *artifact, size_t offset, size_t limit);

// Returns the rules of the folders above a path, outermost first, but for the files in skip.
rss_guides rss_instructions_at(const char *path, const char *const *skip);
// The same, for the path or cwd of an unanswered call.
rss_guides rss_instructions_for(const char *id, const char *const *skip);

// Children

// Starts a run beside this one, with at most its authority, and returns its name.
rss_string rss_spawn(rss_child child);
// Waits for the named children, or with NULL for all that have not been waited for.
rss_outcomes rss_wait(const char *const *agents);
// Brings in the changes of a child that had a draft, whole or not at all.
rss_apply_reply rss_apply(const char *agent);

#endif
