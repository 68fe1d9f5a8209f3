// What wire.c needs to read replies and write requests. Loops do not use it.
#ifndef RSSRUN_CODEC_H
#define RSSRUN_CODEC_H

#include "rssrun.h"

static const rss_json absent;

// Returns the error of a reply, or NULL.
const rss_error *rss_error_in(rss_json reply);

// Points array at the items of a JSON array, each converted by read. A zeroed item follows the last.
#define READ_EACH(array, json, read)                                                    \
  do {                                                                                  \
    rss_list list = rss_items(json);                                                    \
    __typeof__(read(*list.items)) *items = rss_allocate(list.count + 1, sizeof *items); \
    for (size_t i = 0; i < list.count; i++) items[i] = read(list.items[i]);             \
    (array) = items;                                                                    \
  } while (0)

// Points pointer at a JSON value converted by read, or sets it to NULL if there is none.
#define READ_OPTIONAL(pointer, json, read)                                                   \
  do {                                                                                       \
    rss_json value = (json);                                                                 \
    __typeof__(read(value)) *item = rss_exists(value) ? rss_allocate(1, sizeof *item) : NULL; \
    if (item) *item = read(value);                                                           \
    (pointer) = item;                                                                        \
  } while (0)

#endif
