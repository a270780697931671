"""The operations whose best form depends on the hardware."""
