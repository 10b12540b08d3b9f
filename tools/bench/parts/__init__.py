"""What the benchmarks share: timing, baselines, scenes, and running the real commands."""
