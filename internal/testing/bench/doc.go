// Package bench holds the benchmarks of the whole product. Its results are in docs/performance.md.
package bench
