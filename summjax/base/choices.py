"""Choices that configs, models and the command line share. It imports nothing, so that --help stays quick."""

from typing import Literal

Kernels = Literal["auto", "plain", "fused"]
Precision = Literal["auto", "float32", "bfloat16"]
Redundancy = Literal["none", "duplicates", "trigrams", "mmr"]
Stemmer = Literal["wordnet", "porter", "nltk", "none"]
