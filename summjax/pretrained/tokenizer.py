"""A tokenizer.json, through either API of the tokenizers library."""

import json
from collections.abc import Sequence
from typing import Any

from summjax.base.errors import InputError

FILE = "tokenizer.json"
HOW_TO_GET_ONE = "; transformers writes one with AutoTokenizer.from_pretrained(...).save_pretrained(...)"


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
        model, self._size = definition["model"], self._tokenizer.get_vocab_size()
        self._special = {token["id"] for token in definition["added_tokens"] if token["special"]}
        self.merges_bytes = "merges" in model
        self.unknown_id = self.id_of(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")

    def encode(self, inputs: Sequence[str | tuple[str, str]], *, framed: bool) -> list[Any]:
        """Each has `ids` and `type_ids`. `framed` adds the special tokens that the model expects."""
        valid = [_valid(one) if isinstance(one, str) else tuple(map(_valid, one)) for one in inputs]
        return self._tokenizer.encode_batch(valid, add_special_tokens=framed, **self._options)

    def decode(self, ids: Sequence[int], kept: int | None = None) -> str:
        """Special tokens spell nothing, but for the `kept` one. Nor do a model's rows past the last token."""
        spelt = [each for each in ids if each == kept or (each < self._size and each not in self._special)]
        return self._tokenizer.decode(spelt, skip_special_tokens=False)

    def id_of(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)

    def token(self, index: int) -> str:
        return self._tokenizer.id_to_token(index) or ""


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
