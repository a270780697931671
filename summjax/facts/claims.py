"""Synthetic training data for a fact classifier: claims that are labelled by how they were made."""

import hashlib
import heapq
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import regex

from summjax.data.fields import Record
from summjax.facts.claims_config import ClaimsConfig, ErrorWeights
from summjax.facts.corruptions import CORRUPTIONS
from summjax.facts.drafts import Draft
from summjax.facts.evidence import Article, claims_of
from summjax.facts.parsing import parse
from summjax.facts.shortening import shortened
from summjax.facts.translation import back_translations, content_stems, is_faithful
from summjax.knowledge.sentences import is_english
from summjax.metrics.tokenizers import unicode_words
from summjax.text.conventions import has_capitals
from summjax.text.prose import capitalized, detokenized

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_SENTENCE_WORDS = range(7, 46)  # FactCC's least is eight tokens, with the full stop.
_TRANSLATED_WORDS = range(7, 26)
_DATELINE = regex.compile(r"^.{0,50}\) ?(?:--|—) ?")
_TRIES_PER_PAIR = 3
_PRESENT_SHARE = 0.5


class SampledSource(NamedTuple):
    source: str
    sentences: list[str]
    references: list[str]
    """The sentences of its summaries."""

    @classmethod
    def of(cls, record: Record, most_sentences: int) -> "SampledSource":
        sentences = map(_prose, Article(record.source).passages if is_english(record.source) else [])
        usable = [sentence for sentence in sentences if _stands_alone(sentence)]
        references = [_prose(claim) for summary in record.summaries for claim in claims_of(summary)]
        short = [claim for claim in references if len(claim.split()) < _SENTENCE_WORDS.stop]
        return cls(record.source, usable[:most_sentences], short[:most_sentences])

    @property
    def to_translate(self) -> str | None:
        """Small models translate short sentences best."""
        return next((each for each in self.sentences if len(each.split()) in _TRANSLATED_WORDS), None)


def sample_records(records: Iterable[Record], count: int, seed: int) -> list[Record]:
    """A random sample, whatever the records' order. A smaller one is the start of a larger one."""

    def random_key(record: Record) -> bytes:
        return hashlib.sha256(f"{seed} {record.source}".encode(errors="replace")).digest()

    return heapq.nsmallest(count, (record for record in records if record.source.strip()), key=random_key)


def _stands_alone(sentence: str) -> bool:
    """Not if it is part of a longer quotation."""
    return len(sentence.split()) in _SENTENCE_WORDS and sum(map(sentence.count, '"“”')) % 2 == 0


def _prose(sentence: str) -> str:
    return capitalized(_DATELINE.sub("", detokenized(sentence.encode(errors="replace").decode())))


class Claim(NamedTuple):
    source: str
    """The evidence that a check would find for it."""
    claim: str
    consistent: bool
    origin: str
    """What it was made from: a "sentence" of the source, a "reference" or a "translation"."""
    changes: tuple[str, ...]


def make_claims(records: Iterable[Record], config: ClaimsConfig) -> Iterator[Claim]:
    """In pairs: a consistent claim, then the same with one error."""
    chosen = sample_records(records, config.sources, config.seed)
    sources = [SampledSource.of(record, config.source_sentences) for record in chosen]
    originals = list(
        itertools.islice(filter(None, (each.to_translate for each in sources)), config.translation.sentences)
    )
    paraphrases = dict(zip(originals, back_translations(originals, config.translation), strict=True))
    for source in sources:
        yield from _pairs(source, paraphrases.get(source.to_translate or ""), config)


def _pairs(source: SampledSource, paraphrase: str | None, config: ClaimsConfig) -> Iterator[Claim]:
    if not source.sentences:
        return
    chance = random.Random(f"{config.seed} {source.source}".encode(errors="replace"))
    article, stated = Article(source.source), _plain(" ".join([*source.sentences, *source.references]))
    references = [each for each in source.references if _support(article, each) >= config.min_support]
    texts = [*source.sentences, *references, *filter(None, [paraphrase])]
    docs = parse(texts, cased=has_capitals(source.source))
    sentences, others = docs[: len(source.sentences)], docs[len(source.sentences) :]

    def starts() -> Iterator[tuple[str, "Doc", Sequence["Doc"]]]:
        """The origin of each claim, its sentence, and the sentences before that."""
        if paraphrase:
            original = sentences[source.sentences.index(source.to_translate or "")]
            names = [entity.text for entity in original.ents]
            if is_faithful(original.text, paraphrase, names, config.translation.min_overlap):
                yield "translation", docs[-1], []
        for _ in range(_TRIES_PER_PAIR * config.pairs_per_source):
            if references and chance.random() < config.reference_share:
                yield "reference", others[chance.randrange(len(references))], []
            else:
                place = chance.randrange(len(sentences))
                yield "sentence", sentences[place], sentences[:place]

    def claim(draft: Draft, consistent: bool, origin: str, *changes: str) -> Claim:
        draft = draft.in_present() if chance.random() < _PRESENT_SHARE else draft
        if chance.random() < config.noisy_share:
            noisy = draft.with_noise(config.noise, chance)
            draft, changes = noisy, changes + ("noise",) * (noisy.text != draft.text)
        evidence = article.evidence(draft.text)
        return Claim(evidence.premise, evidence.claim, consistent, origin, changes)

    used: set[str] = set()
    for origin, sentence, earlier in starts():
        words = list(sentence)
        if origin == "sentence" and chance.random() < config.shortened_share:
            words = shortened(sentence, earlier, chance)
        right, changes = Draft(words), ("shortened",) * (words != list(sentence))
        if right.text not in used and (error := _error(words, sentences, stated, config.errors, chance)):
            used.add(right.text)
            yield claim(right, True, origin, *changes)
            yield claim(error[1], False, origin, *changes, error[0])
        if len(used) == config.pairs_per_source:
            return


def _error(
    words: Sequence["Token"],
    source: Sequence["Doc"],
    stated: str,
    weights: ErrorWeights,
    chance: random.Random,
) -> tuple[str, Draft] | None:
    """Of a kind drawn from those that apply. What is `stated` word for word is no error."""
    left = {kind: weight for kind, weight in weights if weight}
    while left:
        (kind,) = chance.choices(list(left), list(left.values()))
        drafts = list(CORRUPTIONS[kind](words, source))
        chance.shuffle(drafts)
        if draft := next((each for each in drafts if _plain(each.text) not in stated), None):
            return kind, draft
        del left[kind]
    return None


def _support(article: Article, reference: str) -> float:
    """The share of its words that its evidence has. Editors also write what a source never says."""
    stems = content_stems(reference)
    return len(stems & content_stems(article.evidence(reference).premise)) / max(len(stems), 1)


def _plain(text: str) -> str:
    return f" {' '.join(unicode_words(text))} "
