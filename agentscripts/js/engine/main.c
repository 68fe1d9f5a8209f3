// The guest that runs JavaScript loops, on QuickJS-ng.
//
// It offers only what JavaScript cannot do for itself. Timers, traces and the
// globals that authors see are in ../runtime, which it evaluates before the loop.

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine.h"

// SCRIPT_STACK is how much of the C stack scripts may use. They must meet this limit, which
// throws an error with a trace, before the host's own, which only stops the guest.
// It is about 9,000 calls.
enum { SCRIPT_STACK = 2600 << 10 };

// Collecting cycles while the runtime and the loop's imports load would find none.
enum { FIRST_COLLECTION = 8 << 20 };

static JSValue natives;
// A Set of the rejected promises that have no handler yet, with its methods, which a script could replace.
static JSValue unhandled, add_unhandled, delete_unhandled;

void write_log(const char *text, size_t size) {
  for (ssize_t written; size > 0 && (written = write(STDERR_FILENO, text, size)) > 0; size -= written) {
    text += written;
  }
}

void die(const char *message) {
  write_log(message, strlen(message));
  write_log("\n", 1);
  _exit(1);
}

// A script cannot catch the lack of memory, so the host reports it as the cause.
void *allocated(void *memory) {
  if (!memory) die("out of memory");
  return memory;
}

static void *engine_calloc(void *opaque, size_t count, size_t size) { return allocated(calloc(count, size)); }
static void *engine_malloc(void *opaque, size_t size) { return allocated(malloc(size)); }
static void engine_free(void *opaque, void *memory) { free(memory); }
static size_t engine_usable_size(const void *memory) { return malloc_usable_size((void *)memory); }

static void *engine_realloc(void *opaque, void *memory, size_t size) {
  if (size > 0) return allocated(realloc(memory, size));
  free(memory);
  return NULL;
}

static JSValue call_runtime(JSContext *js, const char *name, JSValue argument) {
  JSValue function = JS_GetPropertyStr(js, natives, name);
  JSValue result = JS_Call(js, function, JS_UNDEFINED, 1, &argument);
  JS_FreeValue(js, function);
  return result;
}

static _Noreturn void die_of(JSContext *js, JSValue thrown) {
  JSValue description = call_runtime(js, "describeUncaught", thrown);
  const char *text = JS_ToCString(js, JS_IsException(description) ? thrown : description);
  die(text ? text : "Uncaught value that cannot be shown");
}

static JSValue checked(JSContext *js, JSValue result) {
  if (JS_IsException(result)) die_of(js, JS_GetException(js));
  return result;
}

static void track_rejection(JSContext *js, JSValueConst promise, JSValueConst reason, bool handled, void *opaque) {
  JS_SetMaxStackSize(JS_GetRuntime(js), 0); // the reason may be that the stack is full
  JS_FreeValue(js, JS_Call(js, handled ? delete_unhandled : add_unhandled, unhandled, 1, &promise));
  JS_SetMaxStackSize(JS_GetRuntime(js), SCRIPT_STACK);
}

static JSValue evaluate(JSContext *js, const char *source) {
  return checked(js, JS_Eval(js, source, strlen(source), "rssrun:engine", JS_EVAL_TYPE_GLOBAL));
}

static JSContext *new_context(void) {
  static const JSMallocFunctions memory = {engine_calloc, engine_malloc, engine_free, engine_realloc, engine_usable_size};
  JSRuntime *runtime = allocated(JS_NewRuntime2(&memory, NULL));
  JS_SetMaxStackSize(runtime, SCRIPT_STACK);
  JS_SetGCThreshold(runtime, FIRST_COLLECTION);
  JSContext *js = allocated(JS_NewContext(runtime));

  natives = new_natives(js);
  JSValue global = JS_GetGlobalObject(js);
  JS_DefinePropertyValueStr(js, global, "__rssrun", JS_DupValue(js, natives), 0);
  JS_FreeValue(js, global);

  unhandled = evaluate(js, "new Set");
  add_unhandled = JS_GetPropertyStr(js, unhandled, "add");
  delete_unhandled = JS_GetPropertyStr(js, unhandled, "delete");
  JS_SetHostPromiseRejectionTracker(runtime, track_rejection, NULL);
  return js;
}

// run_jobs runs promise jobs until none is left, and then fails on the first rejection that none of them handled.
static void run_jobs(JSContext *js, JSValue first_of) {
  JSContext *failed;
  for (int status; (status = JS_ExecutePendingJob(JS_GetRuntime(js), &failed)) != 0;) {
    if (status < 0) die_of(js, JS_GetException(js));
  }
  JSValue promise = checked(js, JS_Call(js, first_of, JS_UNDEFINED, 1, &unhandled));
  if (!JS_IsUndefined(promise)) die_of(js, JS_PromiseResult(js, promise));
}

// The run ends, as in Node.js, when no promise job and no timer is left.
int main(void) {
  if (!find_entry("bundle")) die("the module holds no script: build it with rssrun build");
  JSContext *js = new_context();
  JSValue first_of = evaluate(js, "([first]) => first");
  JS_FreeValue(js, checked(js, evaluate_entry(js, "runtime")));
  JSValue loop = checked(js, call_runtime(js, "compileLoop", JS_UNDEFINED));
  JSValue ended = checked(js, JS_Call(js, loop, JS_UNDEFINED, 0, NULL));
  do {
    run_jobs(js, first_of);
  } while (JS_ToBool(js, checked(js, call_runtime(js, "fireNextTimer", JS_UNDEFINED))));
  if (JS_PromiseState(js, ended) == JS_PROMISE_PENDING) {
    die("a top-level await is waiting for a promise that nothing will settle");
  }
  return 0;
}
