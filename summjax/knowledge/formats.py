"""Files of triples: our JSON Lines, and what Stanford's OpenIE and CoreNLP write."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple

import pydantic
from pydantic_core import from_json

from summjax.base.errors import InputError
from summjax.data.fields import SOURCE_NAMES
from summjax.data.files import display_name, read_lines
from summjax.knowledge.key_value import digest
from summjax.knowledge.triple import Mention, Spans, Triple

_CONFIDENCE = r"\d(?:[.,]\d+)?(?:[Ee][-+]?\d+)?"
_PARTS = r"([^\t]*)\t([^\t]*)\t([^\t]*)"
_STANFORD_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"{_CONFIDENCE}\t{_PARTS}\t*",  # default
        rf"{_CONFIDENCE}: \((.*?); (.*?); (.*)\)",  # ollie
        rf"[^\t]*\t-?\d+\t{_PARTS}(?:\t-?\d+){{6}}\t{_CONFIDENCE}\t([^\t]*).*",  # reverb
        rf"[-\d.]+\t{_PARTS}\t{_CONFIDENCE}\t([^\t]*)",  # qa_srl
    )
]
_Strings = Annotated[list[str], pydantic.Field(min_length=3, max_length=3)]


class TextTriples(NamedTuple):
    """All triples of one text. They stay JSON until the text is asked for."""

    digest: str
    record: str


class SentenceTriple(NamedTuple):
    sentence: str  # Empty where the format does not give it.
    triple: Triple


class _Named(pydantic.BaseModel):
    subject: str
    relation: str
    object: str


class _Token(pydantic.BaseModel):
    word: str


class _CoreNlpSentence(pydantic.BaseModel):
    openie: list[_Named]
    tokens: list[_Token] = []


class Record(pydantic.BaseModel):
    triples: list[_Strings | _Named] | None = None
    spans: list[tuple[Spans, Spans, Spans]] | None = None

    def fits(self, text: str) -> bool:
        runs = (run for each in self.spans or () for part in each for run in part)
        return all(0 <= start < end <= len(text) for start, end in runs)

    def strings(self) -> list[Triple]:
        return list(map(_triple, self.triples or ()))


def as_record(text: str, mentions: list[Mention]) -> dict[str, Any]:
    """A line of `summjax triples --json`."""
    return {
        "triples": [mention.triple for mention in mentions],
        "spans": [mention.spans for mention in mentions],
        "digest": digest(text),
    }


def read_triples(path: str) -> Iterator[TextTriples | SentenceTriple]:
    lines = ((number, line) for number, line in enumerate(read_lines(path), start=1) if line.strip())
    for number, line in lines:
        try:
            if line.strip() == "{":  # CoreNLP spreads its one object over many lines.
                yield from _from_object("\n".join(itertools.chain([line], (rest for _, rest in lines))))
            else:
                yield from _from_object(line) if line.lstrip().startswith("{") else [_from_stanford(line)]
        except pydantic.ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"][:2]))
            raise InputError(
                f"{display_name(path)}, line {number}: {place}: {error.errors()[0]['msg']}"
            ) from error
        except ValueError as error:
            raise InputError(f"{display_name(path)}, line {number}: {error}") from error


def _from_object(line: str) -> Iterable[TextTriples | SentenceTriple]:
    fields = from_json(line)
    if "triples" not in fields and "spans" not in fields:
        if not isinstance(fields.get("sentences"), list):
            raise ValueError(f"no field triples; found {', '.join(fields) or 'none'}")
        sentences = map(_CoreNlpSentence.model_validate, fields["sentences"])
        return [
            SentenceTriple(" ".join(token.word for token in sentence.tokens), _triple(named))
            for sentence in sentences
            for named in sentence.openie
        ]
    record = Record.model_validate(fields)
    if record.triples is not None and record.spans is not None and len(record.triples) != len(record.spans):
        raise ValueError(f"{len(record.triples)} triples, but spans for {len(record.spans)}")
    source = next(
        (value for wanted in SOURCE_NAMES for name, value in fields.items() if name.lower() == wanted), None
    )
    if isinstance(source, str):
        if not record.fits(source):
            raise ValueError("spans must be [start, end] in characters, and some lie outside the text")
        return [TextTriples(digest(source), record.model_dump_json())]
    if isinstance(fields.get("digest"), str):
        return [TextTriples(fields["digest"], record.model_dump_json())]
    if record.triples is None:
        raise ValueError("spans need the text that they point into, in a field source")
    return [SentenceTriple("", triple) for triple in record.strings()]


def _from_stanford(line: str) -> SentenceTriple:
    for pattern in _STANFORD_LINES:
        if match := pattern.fullmatch(line.strip(" ")):
            subject, relation, object_, *sentence = match.groups()
            return SentenceTriple("".join(sentence), Triple(subject, relation, object_))
    raise ValueError(
        "expected a JSON object, or a line in Stanford OpenIE's default, ollie, reverb or qa_srl format"
    )


def _triple(parts: list[str] | _Named) -> Triple:
    return Triple(*parts) if isinstance(parts, list) else Triple(parts.subject, parts.relation, parts.object)
