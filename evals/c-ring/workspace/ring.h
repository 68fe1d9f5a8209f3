#include <stdbool.h>

enum { RING_SIZE = 4 };

/* A queue of up to RING_SIZE numbers. All zeros is an empty one. */
struct ring { int items[RING_SIZE]; unsigned head, count; };

/* Each returns false, and changes nothing, if the ring is full or empty. */
bool ring_push(struct ring *ring, int item);
bool ring_pop(struct ring *ring, int *item);
