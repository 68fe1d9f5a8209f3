// The settings of dlmalloc, which is compiled after this file.

#include <stdint.h>

void *grow_heap(intptr_t size);

#define MORECORE grow_heap
#define MORECORE_CANNOT_TRIM
#define HAVE_MMAP 0
#define LACKS_SYS_MMAN_H
#define LACKS_TIME_H
#define NO_MALLINFO 1
#define NO_MALLOC_STATS 1
#define MALLOC_ALIGNMENT 16
#define malloc_getpagesize (64 << 10)
#define DEFAULT_GRANULARITY (1 << 20)
