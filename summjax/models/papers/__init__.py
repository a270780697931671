"""One file for each paper's model."""
