// What the engine's files share.
#ifndef ENGINE_H
#define ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "quickjs.h"

// main.c

// die logs a line, and ends the guest as failed.
_Noreturn void die(const char *message);
// allocated returns its argument, and ends the guest if that is NULL.
void *allocated(void *memory);
void write_log(const char *text, size_t size);

// script.c

// An Entry is a named text in the script. A zero byte follows the text.
typedef struct Entry {
  char name[64];
  char *text;
  size_t size;
  struct Entry *next;
} Entry;

// find_entry returns NULL if the script has no such entry.
const Entry *find_entry(const char *name);
JSValue evaluate_entry(JSContext *js, const char *name);

// sourcemap.c

// A Position counts from 0. Its source is an index into the source map's list.
typedef struct {
  int32_t source, line, column;
} Position;

// original_position finds where a place in the bundle came from, if from anywhere.
bool original_position(int32_t line, int32_t column, Position *found);

// utf8.c

// well_formed_string decodes UTF-8 as the web does, with U+FFFD for what is invalid.
JSValue well_formed_string(JSContext *js, const uint8_t *bytes, size_t size);

// natives.c

// new_natives returns the object that scripts know as __rssrun.
JSValue new_natives(JSContext *js);

#endif
