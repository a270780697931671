"""Seeded text with what makes scorers disagree: repeats, ties, irregular forms, odd spacing, empty texts."""

import itertools
import random

ASCII_WORDS = (
    "a the the of cat cats ran running runs were better best children child agreement agreed dying skies "
    "ashes ash generalization general car auto big large say tell U.S. well-known don't <unk> UNK 3.5 $40 "
    "# , . -lrb- Police POLICE"
)
OTHER_WORDS = "café naïve İstanbul 北京 Москва £5 a\u00a0b"


def generated_pairs(seed, count, *, ascii_only=False, most_references=3):
    rng = random.Random(seed)
    every_word = ASCII_WORDS.split() + ([] if ascii_only else OTHER_WORDS.split(" "))

    def sentence(words):
        chosen = rng.choices(words, k=rng.choice([0, 1, 2, 3, 5, 8, 13, 21]))
        return rng.choice(["", "", "", " "]) + "".join(
            word + rng.choice([*"      \t", "  "]) for word in chosen
        )

    def text(words):
        return "\n".join(sentence(words) for _ in range(rng.randint(1, 4)))

    summaries, references = [], []
    for _ in range(count):
        words = rng.sample(every_word, rng.choice([2, 3, 6, 12, 30]))
        summaries.append(text(words) if rng.random() < 0.95 else "")
        # The Perl script divides by zero on a reference without words.
        references.append([f"cat {text(words)}" for _ in range(rng.randint(1, most_references))])
    return summaries, references


def generated_words(seed, count):
    """Made-up words that reach every rule of Porter's stemmer."""
    rng = random.Random(seed)
    suffixes = (
        "s ss sses ies ied eed ed ing y e ll at bl iz ational tional enci anci izer bli alli entli eli "
        "ousli ization ation ator alism iveness fulness ousness aliti iviti biliti logi fulli icate ative "
        "alize iciti ical ful ness al ance ence er ic able ible ant ement ment ent sion tion ion ou ism "
        "ate iti ous ive ize ly"
    )
    parts = (
        rng.choices("aeiouyyybcdlstwxz1", k=rng.randint(1, 6))
        + rng.choices(suffixes.split(), k=rng.randint(0, 3))
        for _ in itertools.repeat(None, count)
    )
    return list(map("".join, parts))
