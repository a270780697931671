"""Triples that were made elsewhere. They find their texts by content, so order and splits don't matter."""

import functools
import itertools
import json
import logging
import os
from collections.abc import Iterator, Sequence

from summjax.base.errors import InputError
from summjax.data.files import PathLike, as_path, content_stamps, list_folder
from summjax.knowledge.formats import Record, TextTriples, read_triples
from summjax.knowledge.key_value import KeyValueStore, digest
from summjax.knowledge.locating import WordIndex, plain_words
from summjax.knowledge.sentences import MAX_SENTENCE_TOKENS
from summjax.knowledge.triple import Mention, Triple

logger = logging.getLogger(__name__)

_OPENING_WORDS = 6  # A sentence is filed under these.


class SuppliedTriples:
    def __init__(self, paths: Sequence[str]) -> None:
        self._store, self._has_sentences, self._has_loose = KeyValueStore(), False, False
        entries = (entry for path in paths for entry in self._entries(path))
        if (first := next(entries, None)) is None:
            raise InputError(f"{paths[0]}: has no triples")
        self._store.add(itertools.chain([first], entries))
        if self._has_loose:
            logger.warning(
                "some supplied triples name no text or sentence, so each goes to every sentence that has its "
                "words; Stanford OpenIE's -format reverb is exact"
            )

    def mentions(self, text: str) -> list[Mention] | None:
        """None if the files go text by text, and lack this one."""
        if records := self._store.find([digest(text)]):
            return _of_record(Record.model_validate_json(records[0][1]), text)
        if not (self._has_sentences or self._has_loose):
            return None
        index = WordIndex(text)
        found = itertools.chain(
            self._by_sentence(index) if self._has_sentences else (),
            self._by_words(index) if self._has_loose else (),
        )
        return list(dict.fromkeys(found))

    def _entries(self, path: str) -> Iterator[tuple[str, str]]:
        for entry in read_triples(path):
            if isinstance(entry, TextTriples):
                yield entry
            elif words := plain_words(entry.sentence):
                self._has_sentences = True
                yield " ".join(words[:_OPENING_WORDS]), json.dumps([" ".join(words), *entry.triple])
            else:
                self._has_loose = True
                subject, _, object_ = (max(plain_words(part), key=len, default="") for part in entry.triple)
                yield f"{subject}|{object_}", json.dumps(entry.triple)

    def _by_sentence(self, index: WordIndex) -> Iterator[Mention]:
        """Tries every start, because the other program may have divided the text differently."""
        words, starts = index.words, dict[str, list[int]]()
        for start in range(len(words)):
            for end in range(start + 1, min(start + _OPENING_WORDS, len(words)) + 1):
                starts.setdefault(" ".join(words[start:end]), []).append(start)
        stated: dict[range, list[Triple]] = {}
        for opening, value in self._store.find(starts):
            sentence, *parts = json.loads(value)
            wanted = sentence.split()
            for start in starts[opening]:
                if words[start : start + len(wanted)] == wanted:
                    stated.setdefault(range(start, start + len(wanted)), []).append(Triple(*parts))
        for sentence in sorted(filter(index.may_be_sentence, stated), key=lambda each: each.start):
            yield from (index.in_sentence(triple, sentence) for triple in stated[sentence])

    def _by_words(self, index: WordIndex) -> Iterator[Mention]:
        for sentence in index.sentences:
            words = dict.fromkeys(index.words[sentence.start : sentence.stop][:MAX_SENTENCE_TOKENS])
            for _, value in self._store.find(map("|".join, itertools.product(words, repeat=2))):
                if index.is_stated(triple := Triple(*json.loads(value)), sentence):
                    yield index.in_sentence(triple, sentence)


def open_supplied(path: PathLike) -> SuppliedTriples:
    """Of a file, or of all files in a folder. Unchanged files are read only once."""
    return _read(*stamped_files(path))


def stamped_files(path: PathLike) -> tuple[tuple[str, ...], str]:
    """The files, and a digest of their content."""
    name = os.fspath(path)
    files: tuple[str, ...] = (name,)
    if as_path(name).is_dir():
        files = tuple(
            f"{name.rstrip('/')}/{each}" for each in list_folder(name)[0] if not each.startswith(".")
        )
    if not files:
        raise InputError(f"{name}: the folder has no files of triples")
    if not as_path(files[0]).is_file():  # A pipe could not be read a second time.
        raise InputError(f"{name}: no such file")
    return files, digest(b"".join(content_stamps(files)).hex())


@functools.lru_cache(maxsize=2)
def _read(files: tuple[str, ...], _stamp: str) -> SuppliedTriples:
    return SuppliedTriples(files)


def _of_record(record: Record, text: str) -> list[Mention]:
    if record.spans is None:
        return list(map(WordIndex(text).anywhere, record.strings()))
    if not record.fits(text):
        raise InputError(f"the supplied spans lie outside their text, which starts {text[:40]!r}")
    triples = record.strings() or [
        Triple(*[" ".join([text[start:end] for start, end in part]) for part in spans])
        for spans in record.spans
    ]
    return list(map(Mention, triples, record.spans))
