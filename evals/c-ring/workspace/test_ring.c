#include <assert.h>

#include "ring.h"

int main(void) {
	struct ring ring = {0};
	int item;
	for (int round = 0; round < 5; round++) {
		assert(!ring_pop(&ring, &item));
		assert(ring_push(&ring, -1) && ring_pop(&ring, &item) && item == -1);
		for (int i = 0; i < RING_SIZE; i++) assert(ring_push(&ring, round + i));
		assert(!ring_push(&ring, 99));
		for (int i = 0; i < RING_SIZE; i++) assert(ring_pop(&ring, &item) && item == round + i);
	}
}
