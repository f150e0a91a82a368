"""Benchmarks. Run one as `python -m benchmarks.NAME`; docs/performance.md has the method and figures."""
