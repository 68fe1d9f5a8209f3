// The C library's allocator rounds every block up to a power of two, and never lends
// the memory of one size to another, so a loop would reach its limit far too soon.
// Here a large block is a run of pages, which any size can have again once it is free.
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 1 << 16, MAX_PAGES = 1 << 16, ALIGNMENT = 16, MAX_SMALL = PAGE / 2 };

// A page is FREE, or holds small blocks of one size, or starts a run and has its size. Any other is zero.
enum { FREE = 1 };
static uint32_t pages[MAX_PAGES];
static size_t first_free = MAX_PAGES;  // no page below this is free

typedef struct {
  void *freed;       // a list through the blocks
  char *next, *end;  // what is left of the newest page
} SizeClass;

static SizeClass classes[MAX_SMALL / ALIGNMENT + 1];

static size_t page_count(void) { return __builtin_wasm_memory_size(0); }
static size_t page_of(const void *block) { return (uintptr_t)block / PAGE; }

// round_up gives whole pages, or one of four sizes for each doubling.
static size_t round_up(size_t size) {
  size_t step = size > MAX_SMALL ? PAGE : size <= 4 * ALIGNMENT ? ALIGNMENT : (size_t)1 << (29 - __builtin_clz(size - 1));
  return size == 0 ? ALIGNMENT : (size + step - 1) & -step;
}

// free_until returns the first page from start on that is not free, or else end.
static size_t free_until(size_t start, size_t end) {
  while (start < end && start < MAX_PAGES && pages[start] == FREE) start++;
  return start;
}

// take claims the pages from start to end, if they are free or memory can grow over them.
static bool take(size_t start, size_t end) {
  size_t stop = free_until(start, end);
  if (stop < end && (stop != page_count() || __builtin_wasm_memory_grow(0, end - stop) == SIZE_MAX)) return false;
  memset(&pages[start], 0, (end - start) * sizeof *pages);
  return true;
}

static void release(size_t start, size_t end) {
  if (start < first_free) first_free = start;
  while (start < end) pages[start++] = FREE;
}

static char *allocate_pages(size_t count, size_t block_size) {
  size_t top = page_count();
  while (first_free < top && pages[first_free] != FREE) first_free++;
  for (size_t start = first_free < top ? first_free : top; start <= top; start = free_until(start, top) + 1) {
    if (take(start, start + count)) {
      pages[start] = block_size;
      return (char *)(start * PAGE);
    }
  }
  errno = ENOMEM;
  return NULL;
}

static bool too_large(size_t size) { return size > PTRDIFF_MAX && (errno = ENOMEM); }

// The compiler would turn calloc's call of malloc into one of calloc.
static void *allocate(size_t size) {
  if (too_large(size)) return NULL;
  size = round_up(size);
  if (size > MAX_SMALL) return allocate_pages(size / PAGE, size);
  SizeClass *class = &classes[size / ALIGNMENT];
  char *block = class->freed;
  if (block) {
    class->freed = *(void **)block;
    return block;
  }
  if (class->end - class->next < size) {
    if (!(block = allocate_pages(1, size))) return NULL;
    class->next = block;
    class->end = block + PAGE;
  }
  class->next += size;
  return class->next - size;
}

void *malloc(size_t size) { return allocate(size); }

size_t malloc_usable_size(void *block) { return pages[page_of(block)]; }

void free(void *block) {
  size_t page = page_of(block), size = pages[page];
  if (size > MAX_SMALL) {
    release(page, page + size / PAGE);
  } else if (block) {
    *(void **)block = classes[size / ALIGNMENT].freed;
    classes[size / ALIGNMENT].freed = block;
  }
}

void *calloc(size_t count, size_t size) {
  void *block = allocate(__builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size);
  return block ? memset(block, 0, size) : NULL;
}

void *realloc(void *block, size_t size) {
  if (!block || too_large(size)) return allocate(size);
  size_t page = page_of(block), old = pages[page], new = round_up(size);
  if (new == old) return block;
  if (old > MAX_SMALL && new > MAX_SMALL && (new < old || take(page + old / PAGE, page + new / PAGE))) {
    if (new < old) release(page + new / PAGE, page + old / PAGE);
    pages[page] = new;
    return block;
  }
  void *moved = allocate(size);
  if (moved) {
    memcpy(moved, block, old < size ? old : size);
    free(block);
  }
  return moved;
}
