"""Every feature through every interface, beside its peers. Run `python -m benchmarks.speed --help`."""
