"""SentencePiece subwords inside a corpus's words.

The first piece of a word is spelt as it stands, and each later one starts with CONTINUES. So a word that is
not divided is the token that it would be without subwords.
"""

import base64
import functools
import io
from collections.abc import Mapping
from typing import Any

from summjax.base.errors import InputError

CONTINUES = "‿"

_WORD_START = "▁"  # SentencePiece's own mark.
_LONGEST_WORD = 100


def train(counts: Mapping[str, int], size: int) -> str:
    """A model of at most `size` pieces, in base 64. BPE counts in integers, so all machines agree on it."""
    import sentencepiece

    counts = {word: count for word, count in counts.items() if _divisible(word)}
    if not counts:
        raise InputError("data.tokens: subwords needs words of several characters, and the corpus has none")
    characters = len(set("".join(counts)))
    repeated = sum(count > 1 for count in counts.values())
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=min(size, characters + repeated + 2),  # More would only learn rare words whole.
            hard_vocab_limit=False,
            normalization_rule_name="identity",  # Pieces must spell their word.
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError as error:
        if "required_chars" not in str(error):
            raise
        raise InputError(
            "data.vocabulary_size is too small for subwords: it must exceed the number of different "
            f"characters in the corpus, which is about {characters:,}"
        ) from None
    return base64.b64encode(model.getvalue()).decode()


def pieces(word: str, model: str) -> list[str]:
    if not _divisible(word):
        return [word]
    spellings = (piece.lstrip(_WORD_START) for piece in processor(model).encode(word, out_type=str))
    first, *rest = filter(None, spellings)
    return [first, *(CONTINUES + piece for piece in rest)]


def continues(piece: str) -> bool:
    return piece.startswith(CONTINUES) and piece != CONTINUES


def spelling(piece: str) -> str:
    return piece[1:] if continues(piece) else piece


@functools.lru_cache(maxsize=8)
def processor(model: str) -> Any:
    import sentencepiece

    try:
        return sentencepiece.SentencePieceProcessor(model_proto=base64.b64decode(model, validate=True))
    except RuntimeError as error:
        raise ValueError("not a SentencePiece model") from error


def _divisible(word: str) -> bool:
    """Punctuation and masked numbers stay whole, and so does what SentencePiece would misread."""
    readable = len(word) <= _LONGEST_WORD and word.isprintable() and _WORD_START not in word
    return readable and len(word) > 1 and any(map(str.isalnum, word))
