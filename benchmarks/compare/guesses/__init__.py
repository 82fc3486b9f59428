"""Best guesses against other imputers: `python -m benchmarks.compare.guesses --help`."""
