"""Benchmarks of seqcache against stock PostgreSQL; start with `python3 -m bench.run --help`."""
