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

typedef struct {
  const char *code, *message;
  bool retryable;
  size_t window; // the model's context window, when an overflow gave it away
} rss_error;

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

typedef struct {
  const char *name, *description;
  rss_json schema;
  bool read_only;
} rss_tool;

// A SKILL.md in the workspace, for the model to read when it needs it.
typedef struct {
  const char *name, *description, *path;
} rss_skill;

// What the run found at its start. It never changes.
typedef struct {
  const char *date;    // local, as in 2026-01-31
  const char *mode;    // "read-only", "workspace" or "ask"
  const char *shell;   // "bash" or "sh"; empty, like the next three, if the run has no commands
  const char *sandbox; // "on", "off", or "unavailable", which means that commands are refused
  const char *network; // what commands reach: "host", "loopback" or "none"
  const char *const *allowed_paths; // that the user has opened to the sandbox
  size_t allowed_path_count;
  const char *git_status;    // "clean", "changed", "unknown", or "none" without a repository
  const char *git_branch;    // untrusted text
  const char *git_commit;    // set if HEAD is detached
  const char *git_operation; // an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect"
} rss_environment;

typedef struct {
  const char *prompt, *workspace, *platform, *model;
  const char *instructions; // the user's rules and the repository's, down to the workspace, with their imports
  rss_environment environment;
  rss_json input, output_schema;
  const rss_tool *tools;
  const rss_skill *skills;
  size_t tool_count, skill_count;
  bool can_spawn;
  struct {
    size_t max_turns, max_tool_calls, max_tokens, max_tool_output_bytes, context_window;
  } limits; // 0 means no limit, or not known
} rss_run;

// Describes the job that the loop was started for.
rss_run rss_context(void);
// Completes the run. text may be NULL, and value absent. It returns only if the host refuses them.
const rss_error *rss_finish(const char *text, rss_json value);
_Noreturn void rss_fail(const char *code, const char *message);
// Fails the run, unless error is NULL.
void rss_check(const rss_error *error);
// Adds an event of the loop's own to the journal.
const rss_error *rss_emit(const char *name, rss_json value);
// Takes what a person has sent since the last look, or "". To wait with nobody there suspends the run.
rss_string rss_next_input(bool wait);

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

typedef struct {
  const char *id, *name;
  // Set for the loop's own tools, unless they break the tool's schema: rss_dispatch then tells the model why.
  rss_json arguments;
  bool has_path; // it names a path or cwd, so rss_instructions_for may find some
} rss_call;

typedef struct {
  size_t index, bytes;
  const char *role, *text; // "user", "assistant" or "tool"
  const rss_call *calls;   // of an assistant message
  size_t call_count;
  const char *call_id, *name; // of a tool message
} rss_message;

typedef struct {
  const rss_error *error;
  const rss_message *items;
  size_t count;
  size_t length; // of the whole thread
} rss_messages;

typedef struct {
  const rss_error *error;
  size_t tokens, bytes;
  size_t fixed_bytes; // the part that was system prompt and tools in the last request
  size_t window;      // in tokens, or 0 if it is not known
} rss_size;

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

typedef struct {
  const char *system, *model, *reasoning_effort;
  const char *const *tools; // the host's tools to offer; NULL is all of them
  const rss_tool *define;   // tools that the loop answers itself, with rss_answer_call
  size_t define_count;
  const char *tool_choice;           // "auto", "none" or "required"
  const double *temperature, *top_p; // such as &(double){0.2}
  size_t max_output_tokens;
  rss_json schema;    // asks the server for JSON of that shape; check it with rss_extract all the same
  const int *retries; // with 0, every failure comes back to the loop
  // Codes of failures that come back to the loop, rather than suspend the run.
  const char *const *handle;
} rss_options;

typedef struct {
  size_t input_tokens, output_tokens;
} rss_usage;

typedef struct {
  const rss_error *error;
  const char *text;
  const char *stop_reason; // "end", "tool_calls", "length", "refusal" or "text_call"
  const rss_call *calls;
  size_t call_count;
  rss_usage usage;
} rss_answer;

// Sends the thread to the model and appends the answer.
rss_answer rss_ask(const char *thread, rss_options options);

// Tools

typedef struct {
  const rss_error *error; // the tool's, or the host's refusal
  const char *id, *name;
  const char *content; // from rss_call_tool only: otherwise see rss_read
  rss_json data;
  bool truncated;
  const char *const *artifacts;
  const char *call_digest, *result_digest; // equal for the same tool and arguments, and the same content
} rss_result;

typedef struct {
  const rss_error *error;
  const rss_result *items;
  size_t count;
} rss_results;

// Runs the calls with these ids, or with NULL all unanswered ones, and appends their results.
rss_results rss_dispatch(const char *thread, const char *const *ids);
// Gives a call its result, or an error, in place of the host.
const rss_error *rss_answer_call(const char *thread, const char *id, const char *content);
const rss_error *rss_refuse_call(const char *thread, const char *id, const char *code, const char *message);
// Runs a tool for the loop itself. No model sees it.
rss_result rss_call_tool(const char *name, rss_json arguments);

// Schemas, artifacts and instructions

typedef struct {
  const rss_error *error; // for a schema that cannot be used
  const char *problem;    // NULL if the text meets the schema
  rss_json value;         // from rss_extract
} rss_verdict;

rss_verdict rss_validate(rss_json schema, const char *text);
// Is rss_validate for an answer whose JSON may be fenced or amid prose.
rss_verdict rss_extract(rss_json schema, const char *text);

typedef struct {
  const rss_error *error;
  const char *text;
  size_t next, size; // the next page starts at next, until that is size
} rss_page;

// Stores text, and returns an artifact://ID that tools can read.
rss_string rss_put_artifact(const char *text);
rss_page rss_read_artifact(const char *artifact, size_t offset, size_t limit);

// The AGENTS.md, or else the CLAUDE.md, of a folder inside the workspace.
typedef struct {
  const char *path, *text;
} rss_guide;

typedef struct {
  const rss_error *error;
  const rss_guide *items;
  size_t count;
} rss_guides;

// Returns those of the folders above a path, outermost first, but for the files in skip.
rss_guides rss_instructions_at(const char *path, const char *const *skip);
// The same, for the path or cwd of an unanswered call.
rss_guides rss_instructions_for(const char *id, const char *const *skip);

// Children

typedef struct {
  const char *prompt, *model;
  const char *program; // "builtin:task" (the default), another built-in, "self", or a name that the user gave one
  rss_json input, output_schema;
  const char *const *tools; // some of the parent's; NULL is all of them
  const char *const *paths; // confines it to parts of the workspace, and to the file tools
  bool read_only;
  // Its share of the parent's budgets: by default half of what is left, and at most 64 turns.
  size_t max_turns, max_tool_calls, max_tokens;
  double max_cost;
  size_t parts; // makes each default share one of so many equal parts, in place of half
} rss_child;

typedef struct {
  const rss_error *error; // NULL if it completed
  const char *agent, *text;
  rss_json value;
  size_t turns, tool_calls;
  rss_usage usage;
} rss_outcome;

typedef struct {
  const rss_error *error;
  const rss_outcome *items;
  size_t count;
} rss_outcomes;

// Starts a run beside this one, with at most its authority, and returns its name.
rss_string rss_spawn(rss_child child);
// Waits for the named children, or with NULL for all that have not been waited for.
rss_outcomes rss_wait(const char *const *agents);

#endif
