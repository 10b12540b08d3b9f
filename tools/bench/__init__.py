"""Benchmarks. Each module has `run(out, quick)`, which returns tables and may leave pictures in `out`."""
