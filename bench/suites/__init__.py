"""One module for each suite. docs/benchmarks.md gives their methods and targets."""
