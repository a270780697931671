"""How text becomes batches."""

from typing import Annotated

from pydantic import Field, PositiveInt

from summjax.base.settings import Settings, TokenCount
from summjax.text.conventions import TokenKind


class DataConfig(Settings):
    tokens: TokenKind = "auto"
    vocabulary_size: Annotated[int, Field(ge=5)] = 50_000
    min_count: PositiveInt = 2
    lowercase: bool = False
    max_source_length: TokenCount = 400
    max_target_length: TokenCount = 100
    source_buckets: Annotated[int, Field(ge=1, le=16)] = 2
    target_buckets: Annotated[int, Field(ge=1, le=16)] = 2
    buckets: tuple[tuple[TokenCount, TokenCount], ...] | None = None
    triples: str | None = None
    edges_per_token: Annotated[int, Field(ge=1, le=64)] = 4
