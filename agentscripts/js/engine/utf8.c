// QuickJS lets halves of surrogate pairs into UTF-8, and counts invalid bytes in its own way.

#include <stdlib.h>
#include <string.h>

#include "engine.h"

static const uint8_t replacement[] = {0xef, 0xbf, 0xbd};

// next_character returns how many bytes make the first character, or the longest start of one.
static size_t next_character(const uint8_t *bytes, size_t size, bool *valid) {
  uint8_t first = bytes[0];
  *valid = first < 0x80;
  if (first < 0xc2 || first > 0xf4) return 1;
  size_t length = 2 + (first >= 0xe0) + (first >= 0xf0);
  uint8_t lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  uint8_t highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  for (size_t i = 1; i < length; i++) {
    if (i == size || bytes[i] < lowest || bytes[i] > highest) return i;
    lowest = 0x80;
    highest = 0xbf;
  }
  *valid = true;
  return length;
}

// mend returns the size of the valid form of some bytes, and writes it unless out is NULL.
static size_t mend(const uint8_t *bytes, size_t size, uint8_t *out, bool *changed) {
  size_t written = 0;
  for (size_t i = 0; i < size;) {
    bool valid;
    size_t length = next_character(bytes + i, size - i, &valid);
    size_t mended = valid ? length : sizeof replacement;
    if (out) memcpy(out + written, valid ? bytes + i : replacement, mended);
    *changed |= !valid;
    written += mended;
    i += length;
  }
  return written;
}

JSValue well_formed_string(JSContext *js, const uint8_t *bytes, size_t size) {
  bool changed = false;
  size_t mended_size = mend(bytes, size, NULL, &changed);
  if (!changed) return JS_NewStringLen(js, (const char *)bytes, size);
  uint8_t *mended = allocated(malloc(mended_size + 1));
  mend(bytes, size, mended, &changed);
  JSValue text = JS_NewStringLen(js, (const char *)mended, mended_size);
  free(mended);
  return text;
}
