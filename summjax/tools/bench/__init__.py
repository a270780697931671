"""`bench`: how fast a model or a config trains and decodes on this machine."""

from summjax.tools.bench.sweep import bench

__all__ = ["bench"]
