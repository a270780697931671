"""Whether a summary says only what its source says."""
