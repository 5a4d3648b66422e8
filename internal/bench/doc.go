// Package bench holds the benchmarks behind docs/performance.md. Each reports a
// ratio of two things that it measures in turns, so that a busy machine slows both.
package bench
