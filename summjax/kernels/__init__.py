"""The operations whose best form depends on the hardware. Nothing else in a model or a search does.

Each has a plain form, in stock JAX with autodiff, which is its specification. The target picks the form.
"""
