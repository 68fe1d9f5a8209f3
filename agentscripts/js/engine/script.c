// The script, on standard input, is a row of entries: a header of fixed size, and then a text.
// It is read only as far as the entry that is asked for. A text may be packed with zstd.

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ZSTD_STATIC_LINKING_ONLY
#include "zstd.h"

#include "engine.h"

static Entry *entries;

static bool read_fully(void *buffer, size_t size) {
  for (char *rest = buffer; size > 0;) {
    ssize_t count = read(STDIN_FILENO, rest, size);
    if (count <= 0) return false;
    rest += count;
    size -= count;
  }
  return true;
}

// A header is a name, padded with zero bytes, and the text's size in four bytes, lowest first.
static Entry *read_entry(void) {
  Entry entry = {.next = entries};
  uint32_t size;
  if (!read_fully(entry.name, sizeof entry.name) || !read_fully(&size, sizeof size) || size == UINT32_MAX) return NULL;
  entry.name[sizeof entry.name - 1] = 0;
  entry.size = size;
  entry.text = allocated(malloc(entry.size + 1));
  if (!read_fully(entry.text, entry.size)) die("the module's script is cut short");
  entry.text[entry.size] = 0;
  entries = allocated(malloc(sizeof entry));
  *entries = entry;
  return entries;
}

static void unpack(Entry *entry) {
  unsigned long long room = ZSTD_decompressBound(entry->text, entry->size);
  if (room >= SIZE_MAX) die("the module's script is damaged");
  char *text = allocated(malloc(room + 1));
  size_t size = ZSTD_decompress(text, room, entry->text, entry->size);
  if (ZSTD_isError(size)) die("the module's script is damaged");
  text[size] = 0;
  free(entry->text);
  entry->text = text;
  entry->size = size;
}

const Entry *find_entry(const char *name) {
  Entry *entry = entries;
  while (entry && strcmp(entry->name, name) != 0) entry = entry->next;
  if (!entry) {
    while ((entry = read_entry()) && strcmp(entry->name, name) != 0) continue;
  }
  if (entry && ZSTD_isFrame(entry->text, entry->size)) unpack(entry);
  return entry;
}

JSValue evaluate_entry(JSContext *js, const char *name) {
  const Entry *entry = find_entry(name);
  if (!entry) return JS_ThrowReferenceError(js, "the engine has no %s", name);
  // Traces tell our files from the author's by this prefix.
  char file[sizeof "rssrun:" + sizeof entry->name] = "rssrun:";
  strlcat(file, entry->name, sizeof file);
  return JS_Eval(js, entry->text, entry->size, file, JS_EVAL_TYPE_GLOBAL);
}
