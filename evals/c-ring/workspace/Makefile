.PHONY: test
test:
	$(CC) -Wall -o ring-check ring.c test_ring.c
	./ring-check
