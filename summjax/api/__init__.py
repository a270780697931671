"""What users call. JAX is imported only by the calls that need it."""
