"""The studies behind every figure in docs/benchmarks.md and docs/benchmarks/."""
