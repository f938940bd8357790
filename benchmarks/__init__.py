"""Timings of fcce beside its peers. Each module runs as `python -m benchmarks.NAME`."""
