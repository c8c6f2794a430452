"""Speed measurements. Each module runs as `python -m benchmarks.NAME` and prints a Markdown table."""
