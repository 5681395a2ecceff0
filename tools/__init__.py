"""Plumbing shared by the tests and the benchmarks."""
