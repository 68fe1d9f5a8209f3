// Gives dlmalloc its memory. It replaces the allocator of zig's C library, which rounds
// every size up to a power of two and never joins free blocks.

#include "heap.h"

enum { PAGE = 64 << 10 };

// grow_heap is sbrk, for a memory that cannot shrink. Like memory.grow, it fails with -1.
void *grow_heap(intptr_t size) {
  uintptr_t pages = size < 0 ? UINTPTR_MAX : __builtin_wasm_memory_grow(0, ((uintptr_t)size + PAGE - 1) / PAGE);
  return (void *)(pages == UINTPTR_MAX ? pages : pages * PAGE);
}
