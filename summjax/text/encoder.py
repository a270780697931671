"""A corpus's pairs to numbers, in bulk.

Arrow cuts the texts at spaces and finds the distinct parts. Only those pass through Python, to be tokenized,
normalized and divided into subwords, and the result is remembered.
"""

import array
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from summjax.text.conventions import Conventions
from summjax.text.memo import WordMemo
from summjax.text.tokens import independent_parts, splits_at_spaces
from summjax.text.vocabulary import Numbering

_MOST_REMEMBERED = 1 << 21


class Encoder:
    """Its tokens are those of `Conventions.split` and `split_summary`, numbered as they first come."""

    def __init__(self, conventions: Conventions) -> None:
        self._conventions, self.numbering = conventions, Numbering()
        self._tokens = WordMemo(self._encode_token, _MOST_REMEMBERED)
        self._raw_parts = WordMemo(self._encode_raw, _MOST_REMEMBERED)

    def encode(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of all `texts`, which are sources and summaries in turn, and how many each text has."""
        parts = self._parts(texts)
        distinct = parts.values.dictionary_encode()
        encode = self._tokens.__getitem__ if self._conventions.tokenized else self._raw_part
        encoded = pa.array(list(map(encode, distinct.dictionary.to_pylist())), pa.large_binary())
        _, offsets, numbers = encoded.take(distinct.indices).buffers()
        edges = np.frombuffer(offsets, np.int64)[parts.offsets.to_numpy()] // 4
        return np.frombuffer(numbers, np.int32, edges[-1]), np.diff(edges)

    def _parts(self, texts: Sequence[str]) -> pa.ListArray:
        conventions = self._conventions
        special: dict[int, list[str]] = {}
        if not conventions.tokenized:
            special = {
                row: independent_parts(text) for row, text in enumerate(texts) if not splits_at_spaces(text)
            }
        if conventions.several_sentences or conventions.raw_summaries:
            split = None if conventions.tokenized else independent_parts
            special |= {row: conventions.split_summary(texts[row], split) for row in range(1, len(texts), 2)}
        parts = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
        if not special:
            return parts
        rows = np.arange(len(texts))
        rows[list(special)] = len(texts) + np.arange(len(special))
        return pa.concat_arrays([parts, pa.array(list(special.values()), parts.type)]).take(rows)

    def _raw_part(self, part: str) -> bytes:
        return (self._tokens if part.isascii() and part.isalnum() else self._raw_parts)[part]

    def _encode_raw(self, part: str) -> bytes:
        return b"".join(map(self._tokens.__getitem__, self._conventions.split_raw(part)))

    def _encode_token(self, token: str) -> bytes:
        """As 32-bit numbers. Arrow finds an empty token before and after a text's outer spaces."""
        pieces = self._conventions.pieces(self._conventions.normalize(token)) if token else []
        return array.array("i", map(self.numbering.__getitem__, pieces)).tobytes()
