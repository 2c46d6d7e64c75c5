"""Problem generators and error measures that the tests and the benchmarks share."""
