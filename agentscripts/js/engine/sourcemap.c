// Reads the entry "mappings", which is that field of the bundle's source map.

#include <stdlib.h>
#include <string.h>

#include "engine.h"

// A Cursor is a place in the mappings. Their numbers are differences, so it carries the sums.
typedef struct {
  const char *text;
  int32_t column; // in the bundle
  Position original;
} Cursor;

// The start of each of the bundle's lines.
static Cursor *lines;
static int32_t line_count;

static uint32_t base64_digit(char c) {
  if (c >= 'a') return c - 'a' + 26;
  if (c >= 'A') return c - 'A';
  if (c >= '0') return c - '0' + 52;
  return c == '+' ? 62 : 63;
}

static bool in_segment(const Cursor *at) { return *at->text && *at->text != ',' && *at->text != ';'; }

// read_number gives 0 for a field that the segment lacks.
static int32_t read_number(Cursor *at) {
  uint32_t bits = 0;
  for (int shift = 0; shift < 32 && in_segment(at); shift += 5) {
    uint32_t digit = base64_digit(*at->text++);
    bits |= (digit & 31) << shift;
    if (digit < 32) break;
  }
  int32_t size = (int32_t)(bits >> 1);
  return bits & 1 ? -size : size;
}

// read_segment returns false at the end of a line.
static bool read_segment(Cursor *at) {
  if (*at->text == ',') at->text++;
  if (!in_segment(at)) return false;
  at->column += read_number(at);
  at->original.source += read_number(at);
  at->original.line += read_number(at);
  at->original.column += read_number(at);
  read_number(at); // the name
  return true;
}

static void index_lines(const char *mappings) {
  line_count = 1;
  for (const char *c = mappings; *c; c++) line_count += *c == ';';
  lines = allocated(calloc(line_count, sizeof *lines));
  Cursor at = {.text = mappings};
  for (int32_t line = 0; line < line_count; line++) {
    lines[line] = at;
    while (read_segment(&at)) continue;
    at.text++;
    at.column = 0;
  }
}

bool original_position(int32_t line, int32_t column, Position *found) {
  const Entry *mappings = find_entry("mappings");
  if (mappings && !lines) index_lines(mappings->text);
  if (line < 0 || line >= line_count) return false;
  bool any = false;
  for (Cursor at = lines[line]; read_segment(&at) && (!any || at.column <= column); any = true) {
    *found = at.original;
  }
  return any;
}
