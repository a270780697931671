"""Summarizers that select text from the source."""
