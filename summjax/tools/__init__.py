"""Commands on top of the API: bench, tune, report and rate."""
