"""One module for each thing timed. Each has `rows()`, which times ours beside its peer."""
