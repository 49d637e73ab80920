"""Times every public call and command beside its peers. Run `python -m benchmarks --help`."""
