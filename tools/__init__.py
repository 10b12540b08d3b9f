"""What people run: the command line, the monitor, the display, exports and benchmarks."""
