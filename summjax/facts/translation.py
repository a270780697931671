"""Paraphrases by translating out of English and back, and the test of whether one can be trusted."""

import collections
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import regex

from summjax.base.cache import built_once
from summjax.facts.claims_config import TranslationConfig
from summjax.metrics.stemming import perl_stem
from summjax.metrics.tokenizers import unicode_words
from summjax.pretrained.hub import located
from summjax.summarizers import load_pretrained
from summjax.text.stop_words import STOP_WORDS

logger = logging.getLogger(__name__)

# In place of the settings that a model has for summaries.
_GREEDY = {
    "beam_size": 1,
    "min_length": 0,
    "max_length": 64,
    "block_ngrams": 0,
    "tokenized": False,
    "safeguards": False,
}
_NEGATION = regex.compile(r"(?i)n['’]t\b|\b(?:not|cannot|no|never|none|nobody|nothing|neither|nor|without)\b")
_NUMBER = regex.compile(
    r"(?i)\d+(?:[.,]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozen|hundred|thousand|[mb]illion)\b"
)
_GENDERS = ({"he", "him", "his", "himself"}, {"she", "her", "hers", "herself"})


def back_translations(sentences: Sequence[str], config: TranslationConfig) -> list[str]:
    """One for each sentence, made on first use. The pairs of prompts take turns."""
    if not sentences:
        return []
    models, turns = (config.model, config.back_model), len(config.prompts)

    def translate(_: Path) -> list[str]:
        texts = list(sentences)
        for direction, model in enumerate(models):
            logger.info("Translating %s sentences with %s", f"{len(texts):,}", model)
            translator = load_pretrained(model, devices=1)
            for turn, prompts in enumerate(config.prompts):
                translated = translator.summarize(texts[turn::turns], prefix=prompts[direction], **_GREEDY)
                texts[turn::turns] = [" ".join(text.split()) for text in translated]
        return texts

    recipe = list(sentences), list(map(located, models)), config.prompts, _GREEDY
    return built_once("translations", recipe, translate).manifest


def is_faithful(original: str, paraphrase: str, names: Iterable[str], min_overlap: float) -> bool:
    """Whether it is reworded at all, yet keeps the `names`, numbers, negations, genders and most words."""
    before, after = unicode_words(original), unicode_words(paraphrase)
    stems, new_stems = content_stems(original), content_stems(paraphrase)
    return (
        before != after
        and all(set(unicode_words(name)) - STOP_WORDS <= set(after) for name in names)
        and _numbers(original) == _numbers(paraphrase)
        and len(_NEGATION.findall(original)) == len(_NEGATION.findall(paraphrase))
        and all(gender.isdisjoint(before) == gender.isdisjoint(after) for gender in _GENDERS)
        and len(stems & new_stems) >= min_overlap * max(len(stems), len(new_stems), 1)
    )


def content_stems(text: str) -> set[str]:
    return {perl_stem(word) for word in unicode_words(text) if word not in STOP_WORDS}


def _numbers(text: str) -> collections.Counter[str]:
    return collections.Counter(number.lower().replace(",", "") for number in _NUMBER.findall(text))
