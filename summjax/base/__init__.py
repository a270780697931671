"""What every other package builds on. None of it imports JAX."""
