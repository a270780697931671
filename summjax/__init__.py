"""Train, decode and evaluate text summarizers, fast, in JAX."""

import lazy_loader

# `import summjax` costs nothing: each name in __init__.pyi is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
