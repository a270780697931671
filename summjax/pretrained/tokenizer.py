"""A tokenizer.json, through either API of the tokenizers library."""

import json
import logging
from collections.abc import Sequence
from typing import Any

from summjax.base.errors import InputError

logger = logging.getLogger(__name__)

FILE = "tokenizer.json"
HOW_TO_GET_ONE = "; transformers writes one with AutoTokenizer.from_pretrained(...).save_pretrained(...)"

_HIGH_UNKNOWN_SHARE = 0.1


class Tokenizer:
    """Text that spells a special token, such as </s>, is read as ordinary text."""

    def __init__(self, saved: bytes, limit: int | None = None) -> None:
        """With a `limit`, the longer text of a pair is cut first."""
        import tokenizers

        cut = {"max_length": limit, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
        try:
            definition = json.loads(saved) | {"padding": None, "truncation": cut if limit else None}
            loaded = tokenizers.Tokenizer.from_str(json.dumps(definition))
            if hasattr(loaded, "compile"):  # Since version 1.0.
                self._tokenizer, self._options = loaded.compile(), {"encode_special_tokens": True}
            else:
                self._tokenizer, self._options, loaded.encode_special_tokens = loaded, {}, True
        except Exception as error:  # The library raises no narrower class.
            raise InputError(f"{FILE} is damaged: {error}") from None
        model = definition["model"]
        self.merges_bytes = "merges" in model
        self.unknown_id = self.id_of(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def encode(self, inputs: Sequence[str | tuple[str, str]], *, framed: bool) -> list[Any]:
        """Each has `ids` and `type_ids`. `framed` adds the special tokens that the model expects."""
        valid = [_valid(one) if isinstance(one, str) else tuple(map(_valid, one)) for one in inputs]
        return self._tokenizer.encode_batch(valid, add_special_tokens=framed, **self._options)

    def decode(self, ids: Sequence[int]) -> str:
        """Models have more rows than their tokenizers have tokens. Those spell nothing."""
        size = len(self)
        return self._tokenizer.decode([index for index in ids if index < size], skip_special_tokens=True)

    def id_of(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)

    def token(self, index: int) -> str:
        return self._tokenizer.id_to_token(index) or ""


def warn_of_unknown(unknown: int, tokens: int) -> None:
    if unknown > _HIGH_UNKNOWN_SHARE * tokens:
        logger.warning(
            f"{unknown / tokens:.0%} of the sources' tokens are unknown to the model's tokenizer; "
            "it may be made for another language"
        )


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
