"""Sentence splitting for raw and pre-tokenized text."""

import sentencex


def split_sentences(text: str) -> list[str]:
    """The sentences of `text`, as written and in order. A line break inside a sentence becomes a space."""
    segments = sentencex.segment("en", text)
    sentences = (" ".join(line.strip() for line in segment.splitlines()).strip() for segment in segments)
    return [sentence for sentence in sentences if sentence]
