// The functions of __rssrun, which ../runtime/engine.d.ts describes.

#include <math.h>
#include <stdlib.h>
#include <wasi/api.h>

#include "engine.h"

__attribute__((import_module("rssrun_v1"), import_name("call"))) uint32_t host_call(const char *request, uint32_t size);
__attribute__((import_module("rssrun_v1"), import_name("reply"))) void host_reply(char *buffer);

// QuickJS fills the arguments up to a function's declared number with undefined.
#define NATIVE(name) static JSValue name(JSContext *js, JSValueConst self, int count, JSValueConst *args)

static const double nanoseconds_per_millisecond = 1e6;

// The last reading of the clock, or NAN if a request or a sleep has moved it since.
static double steady_time = NAN;

// utf8_of returns a value as valid UTF-8, for JS_FreeCString, or NULL after an exception.
static const char *utf8_of(JSContext *js, JSValueConst value, size_t *size) {
  JSValue text = JS_ToString(js, value);
  if (JS_IsException(text)) return NULL;
  JSAtom method = JS_NewAtom(js, "toWellFormed");
  JSValue well_formed = JS_Invoke(js, text, method, 0, NULL);
  const char *bytes = JS_IsException(well_formed) ? NULL : JS_ToCStringLen(js, size, well_formed);
  JS_FreeAtom(js, method);
  JS_FreeValue(js, text);
  JS_FreeValue(js, well_formed);
  return bytes;
}

NATIVE(native_call) {
  size_t size;
  const char *request = utf8_of(js, args[0], &size);
  if (!request) return JS_EXCEPTION;
  size = host_call(request, size);
  JS_FreeCString(js, request);
  steady_time = NAN;

  char *reply = allocated(malloc(size + 1));
  host_reply(reply);
  reply[size] = 0;
  JSValue value = JS_ParseJSON(js, reply, size, "rssrun:reply");
  free(reply);
  return value;
}

NATIVE(native_log) {
  size_t size;
  const char *text = utf8_of(js, args[0], &size);
  if (!text) return JS_EXCEPTION;
  write_log(text, size);
  JS_FreeCString(js, text);
  return JS_UNDEFINED;
}

NATIVE(native_exit) { __wasi_proc_exit(JS_ToBool(js, args[0])); }

NATIVE(native_encode) {
  size_t size;
  const char *text = utf8_of(js, args[0], &size);
  if (!text) return JS_EXCEPTION;
  JSValue bytes = JS_NewArrayBufferCopy(js, (const uint8_t *)text, size);
  JS_FreeCString(js, text);
  return bytes;
}

NATIVE(native_decode) {
  size_t size;
  const uint8_t *bytes = JS_GetUint8Array(js, &size, args[0]);
  return bytes ? well_formed_string(js, bytes, size) : JS_EXCEPTION;
}

NATIVE(native_fill_random) {
  size_t size;
  uint8_t *bytes = JS_GetUint8Array(js, &size, args[0]);
  if (!bytes) return JS_EXCEPTION;
  return __wasi_random_get(bytes, size) ? JS_ThrowInternalError(js, "the host gave no random bytes") : JS_UNDEFINED;
}

NATIVE(native_steady_time) {
  __wasi_timestamp_t now;
  if (isnan(steady_time) && __wasi_clock_time_get(__WASI_CLOCKID_MONOTONIC, 0, &now) == 0) {
    steady_time = (double)now / nanoseconds_per_millisecond;
  }
  return JS_NewFloat64(js, steady_time);
}

NATIVE(native_sleep_until) {
  double due;
  if (JS_ToFloat64(js, &due, args[0])) return JS_EXCEPTION;
  __wasi_subscription_t alarm = {.u.tag = __WASI_EVENTTYPE_CLOCK};
  alarm.u.u.clock = (__wasi_subscription_clock_t){
      .id = __WASI_CLOCKID_MONOTONIC,
      .timeout = (__wasi_timestamp_t)fmin(fmax(ceil(due * nanoseconds_per_millisecond), 0), 0x1p63),
      .flags = __WASI_SUBCLOCKFLAGS_SUBSCRIPTION_CLOCK_ABSTIME,
  };
  __wasi_event_t event;
  __wasi_size_t events;
  steady_time = NAN;
  return __wasi_poll_oneoff(&alarm, &event, 1, &events) ? JS_ThrowInternalError(js, "the host refused to sleep") : JS_UNDEFINED;
}

NATIVE(native_evaluate) {
  const char *name = JS_ToCString(js, args[0]);
  if (!name) return JS_EXCEPTION;
  JSValue value = evaluate_entry(js, name);
  JS_FreeCString(js, name);
  return value;
}

NATIVE(native_original_position) {
  int32_t line, column;
  if (JS_ToInt32(js, &line, args[0]) || JS_ToInt32(js, &column, args[1])) return JS_EXCEPTION;
  Position at;
  if (!original_position(line, column, &at)) return JS_UNDEFINED;
  JSValue fields[] = {JS_NewInt32(js, at.source), JS_NewInt32(js, at.line), JS_NewInt32(js, at.column)};
  return JS_NewArrayFrom(js, 3, fields);
}

JSValue new_natives(JSContext *js) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("call", 1, native_call),
      JS_CFUNC_DEF("log", 1, native_log),
      JS_CFUNC_DEF("exit", 1, native_exit),
      JS_CFUNC_DEF("encode", 1, native_encode),
      JS_CFUNC_DEF("decode", 1, native_decode),
      JS_CFUNC_DEF("fillRandom", 1, native_fill_random),
      JS_CFUNC_DEF("steadyTime", 0, native_steady_time),
      JS_CFUNC_DEF("sleepUntil", 1, native_sleep_until),
      JS_CFUNC_DEF("evaluate", 1, native_evaluate),
      JS_CFUNC_DEF("originalPosition", 2, native_original_position),
  };
  JSValue natives = JS_NewObject(js);
  JS_SetPropertyFunctionList(js, natives, functions, sizeof functions / sizeof *functions);
  return natives;
}
