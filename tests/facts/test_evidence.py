import numpy as np
import pytest

from summjax.facts.evidence import Article, claims_of
from summjax.text.conventions import Conventions
from summjax.text.prose import detokenized
from summjax.text.tokens import tokenize

STORM = (
    "A storm closed the harbour of Alesund on Tuesday, and ferries stayed in port for a second day. The "
    "harbour master, Ingrid Moe, said that waves had damaged two piers. She expects repairs to cost $4.5 "
    "million. Fishing crews fear that they will miss the start of the cod season. The U.S. Navy (which "
    "isn't involved) offered help. The harbour last closed in 2011, when a cargo ship ran aground."
)


def filler(count, seed=0):
    random = np.random.default_rng(seed)
    words = [f"word{number}" for number in range(300)]
    return [f"The {' '.join(random.choice(words, 12))} ended." for _ in range(count)]


@pytest.mark.parametrize("place", [0, 777, 2000])
def test_evidence_is_found_anywhere_in_a_long_article(place):
    sentences, fact = filler(2000), "Germany beat Argentina 3-2 in the final."
    found = Article(" ".join([*sentences[:place], fact, *sentences[place:]])).evidence(
        "Argentina beat Germany"
    )
    assert (found.sentence, found.premise, found.verbatim) == (fact, fact, False)


def test_a_claim_that_joins_two_sentences_gets_both_in_the_articles_order():
    found = Article(STORM).evidence("A cargo ship ran aground in 2011 in Alesund.")
    assert found.sentence.startswith("The harbour last closed")
    assert found.premise == f"{STORM[: STORM.index(' The harbour master')]} {found.sentence}"


def test_a_pronoun_brings_the_sentence_before():
    found = Article(STORM).evidence("Repairs will cost $4.5 million.")
    assert found.sentence == "She expects repairs to cost $4.5 million."
    assert found.premise.startswith("The harbour master, Ingrid Moe")


def test_a_short_article_is_read_whole_since_a_paraphrase_may_share_no_word():
    article = "The roof fell in. No one was hurt."
    assert Article(article).evidence("There were zero injuries.").premise == article


def test_a_tokenized_claim_gets_the_articles_capitals_and_spacing():
    found = Article(STORM).evidence("the u.s. navy -lrb- which is n't involved -rrb- offered help .")
    assert found.claim == found.sentence == "The U.S. Navy (which isn't involved) offered help."
    assert found.verbatim
    assert Article(STORM).evidence("Then ingrid moe left").claim == "Then ingrid moe left"


@pytest.mark.parametrize(
    "text", [STORM, "He said: \"It's 5% (or 0.5), isn't it?\" The boys' dog won $3, at .5 to 1."]
)
def test_detokenized_undoes_the_tokenizer_and_leaves_prose_alone(text):
    assert detokenized(text) == text
    tokens = map(Conventions().normalize, tokenize(text.replace(".5 ", "5 ")))
    assert detokenized(" ".join(tokens)).lower() == text.replace(".5 ", "5 ").lower()


@pytest.mark.parametrize(
    "claim",
    ["It was -5 in Oslo.", "It was 5 in Oslo?", "It was $5 in Oslo.", "It was 5.", "In Oslo it was 5."],
)
def test_only_a_whole_unchanged_sentence_is_verbatim(claim):
    article = Article("It was 5 in Oslo. It rained.")
    assert article.evidence("it was 5 in oslo").verbatim
    assert not article.evidence(claim).verbatim


def test_a_window_of_a_long_sentence_is_not_verbatim():
    article = Article("It is false that " + " ".join(f"word{number}" for number in range(200)))
    assert not article.evidence(article.passages[2]).verbatim


def test_a_missing_space_still_ends_a_sentence():
    assert Article("It opens at 11:00 BST.Ninety fans came.A few left.").passages == [
        "It opens at 11:00 BST.",
        "Ninety fans came.",
        "A few left.",
    ]


@pytest.mark.parametrize(
    "text", [" ".join(filler(300)).replace(".", "").lower(), "x" * 20_000, "雨" * 20_000]
)
def test_text_without_full_stops_gives_short_premises_that_hold_the_fact(text):
    fact = "germany beat argentina on sunday"
    for cut in range(5000, 5400, 37):
        premise = Article(f"{text[:cut]} {fact} {text[cut:6000]}").evidence(fact).premise
        assert fact in premise.lower()
        assert len(premise) < 810


def test_claims_end_at_line_breaks_and_need_a_word():
    assert claims_of("ferries stay in port\npiers damaged . repairs begin .\n...\n") == [
        "ferries stay in port",
        "piers damaged .",
        "repairs begin .",
    ]


def test_no_word_of_an_endless_claim_goes_unread():
    words = [f"word{number}" for number in range(1000)]
    claims = claims_of(" ".join(words))
    assert max(map(len, claims)) < 600
    assert set(" ".join(claims).split()) == set(words)


def test_a_wrapped_sentence_is_one_claim_and_headlines_are_several():
    assert claims_of("Germany beat Argentina in the\nfinal.") == ["Germany beat Argentina in the final."]
    assert claims_of("Germany wins\nArgentina mourns") == ["Germany wins", "Argentina mourns"]
