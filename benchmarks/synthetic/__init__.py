"""The parts of the graph generator, `benchmarks.generate`."""
