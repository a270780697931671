import collections
import functools
import json
import random
import re

import numpy as np
import pytest

import summjax
from summjax import InputError
from summjax.data.fields import Record
from summjax.facts import claims as making
from summjax.facts.claims import SampledSource, sample_records
from summjax.facts.claims_config import ClaimsConfig
from summjax.facts.corruptions import CORRUPTIONS
from summjax.facts.drafts import Draft
from summjax.facts.evidence import Article
from summjax.facts.parsing import parse
from summjax.facts.shortening import shortened
from summjax.text.tokens import tokenize
from tests.pretrained.tiny import write_bert

pytest.importorskip("en_core_web_sm")

SENTENCES = [
    "Germany beat Argentina in the final on Sunday.",
    "Laura Bennett, a coach from London, has trained 40 goalkeepers in Spain.",
    "She said that her team did not travel to Brazil on Friday.",
    "The stadium was closed after 300 fans broke the gates, David Miller said.",
    "Workers from the city will repair the roof if the council pays them.",
]
ARTICLE = " ".join(SENTENCES)
SUMMARY = "Laura Bennett has trained 40 goalkeepers in Spain.\nPenguins adore the wild northern lights."
NO_TRANSLATION = {"translation": {"sentences": 0}}


def as_tokens(text):
    return " ".join(tokenize(text)).lower()


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.fixture(scope="module")
def source():
    return parse(SENTENCES, cased=True)


def errors(kind, sentence, source=()):
    return {draft.text for draft in CORRUPTIONS[kind](list(sentence), source)}


def made(texts=(ARTICLE,), summary=SUMMARY, **changes):
    records = [Record(text, (summary,), line) for line, text in enumerate(texts)]
    return list(making.make_claims(records, ClaimsConfig(**NO_TRANSLATION | changes)))


def test_entities_numbers_and_dates_give_way_only_to_their_own_type(source):
    assert errors("date", source[0], source) == {"Germany beat Argentina in the final on Friday."}
    assert errors("number", source[1], source) == {SENTENCES[1].replace("40", "300")}
    assert errors("entity", source[0], source) == {
        SENTENCES[0].replace(old, new)
        for old in ("Germany", "Argentina")
        for new in ("London", "Spain", "Brazil")
    }


def test_a_person_is_not_swapped_for_their_own_surname():
    docs = parse(["Laura Bennett opened the shop.", "Mrs Bennett thanked David Miller."], cased=True)
    assert errors("entity", docs[0], docs) == {"David Miller opened the shop."}


def test_lower_cased_tokens_have_entities_too():
    sentences = SampledSource.of(Record(as_tokens(ARTICLE), (), 1), 10).sentences
    found = {(each.text.lower(), each.label_) for doc in parse(sentences, cased=False) for each in doc.ents}
    assert {("laura bennett", "PERSON"), ("david miller", "PERSON"), ("brazil", "GPE")} <= found


def test_pronouns_stay_in_their_class():
    (doc,) = parse(["They gave her the keys to her car."], cased=True)
    assert errors("pronoun", doc) == {
        *(f"{subject} gave her the keys to her car." for subject in ("He", "She")),
        *(f"They gave {other} the keys to her car." for other in ("him", "them")),
        *(f"They gave her the keys to {owner} car." for owner in ("his", "their")),
    }


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The shop is open.", {"The shop is not open."}),
        ("The shop is not open.", {"The shop is open."}),
        ("She won't come.", {"She will come."}),
        ("She can’t come.", {"She can come."}),
        ("She has never been there.", set()),
        ("She wrote her will in May.", set()),
    ],
)
def test_negation_is_added_or_removed(sentence, expected):
    assert errors("negation", *parse([sentence], cased=True)) == expected


def test_parts_of_the_source_are_joined_wrongly(source):
    assert errors("roles", source[0]) == {"Argentina beat Germany in the final on Sunday."}
    assert "The council beat Argentina in the final on Sunday." in errors("phrase", source[0], source)
    assert "Germany broke the gates." in errors("splice", source[0], source)
    assert "Laura Bennett, a coach from London, has trained 40 goalkeepers in the final." in errors(
        "splice", source[1], source
    )


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_an_error_changes_the_claim_and_takes_its_words_from_the_source(source, kind):
    allowed = {*words(ARTICLE), "he", "they", "him", "his", "their"}
    starts = [shortened(doc, [], random.Random(seed)) for doc in source for seed in range(4)]
    changed = [
        (Draft(start).text, each.text) for start in starts for each in CORRUPTIONS[kind](start, source)
    ]
    assert changed
    for right, wrong in changed:
        assert words(wrong) != words(right)
        assert set(words(wrong)) <= allowed


def test_shortening_keeps_negations_and_conditions(source):
    found = [
        {Draft(shortened(doc, source[:place], random.Random(seed))).text for seed in range(60)}
        for place, doc in enumerate(source)
    ]
    assert "Laura Bennett has trained 40 goalkeepers." in found[1]
    assert "Her team did not travel to Brazil on Friday." in found[2]
    assert any(text.startswith("Laura Bennett said") for text in found[2])
    assert all("did not travel to Brazil on Friday" in text for text in found[2])
    assert "300 fans broke the gates." in found[3]
    assert all("if the council pays them" in text for text in found[4])


@pytest.mark.parametrize(
    "sentence",
    [
        "Nobody said the minister had stolen the money from the bank.",
        "He denied that the minister met the banker in Paris on Monday.",
        "She failed to pay the monthly rent on time in May.",
        "Had Germany scored in the first half, they would have won the cup.",
    ],
)
def test_what_is_denied_or_supposed_stays_whole(sentence):
    (doc,) = parse([sentence], cased=True)
    assert {Draft(shortened(doc, [], random.Random(seed))).text for seed in range(20)} == {sentence}


def test_a_pronoun_gets_no_name_if_it_may_mean_another():
    first, second = parse(
        ["John Smith was attacked by a woman.", "She was arrested at her home."], cased=True
    )
    assert not any(
        "Smith" in Draft(shortened(second, [first], random.Random(seed))).text for seed in range(20)
    )


def test_a_number_is_not_swapped_for_itself_in_digits():
    docs = parse(["Police arrested two men.", "They held 2 men and 5 women."], cased=True)
    assert errors("number", docs[0], docs) == {"Police arrested 5 men."}


def test_only_the_past_tense_of_say_becomes_the_present():
    (doc,) = parse(["She said that he has said it."], cased=True)
    assert Draft(list(doc)).in_present().text == "She says that he has said it."


def test_another_language_gives_no_claims():
    assert not made(
        ["Der Minister hat die Bank in der Stadt nicht mit dem Auto und auch nicht zu Fuß besucht."]
    )


def test_noise_has_its_rate_and_spares_what_decides_the_label(source):
    draft, chance = Draft(list(source[2]), edited=range(2)), random.Random(0)
    counts = [collections.Counter(draft.with_noise(0.2, chance).words) for _ in range(1000)]
    for token in source[2]:
        shares = np.bincount([each[token] for each in counts], minlength=3) / len(counts)
        spared = token.text in ("She", "said", "not", "Brazil", "Friday")
        assert shares == pytest.approx([0, 1, 0] if spared else [0.16, 0.8, 0.04], abs=0 if spared else 0.04)


@pytest.mark.parametrize("written", [str, as_tokens])
def test_claims_come_in_pairs_with_the_evidence_that_a_check_finds(written):
    text = written(ARTICLE)
    claims = made([text], written(SUMMARY), pairs_per_source=12, noisy_share=0)
    assert len(claims) > 10
    assert [claim.consistent for claim in claims] == [True, False] * (len(claims) // 2)
    assert {claim.origin for claim in claims} == {"sentence", "reference"}
    for claim in claims:
        assert claim.source == Article(text).evidence(claim.claim).premise
        assert claim.consistent == CORRUPTIONS.keys().isdisjoint(claim.changes)
        assert claim.consistent or " ".join(words(claim.claim)) not in " ".join(words(ARTICLE))
        assert "penguins" not in words(claim.claim)


def test_the_seed_decides_and_the_order_of_the_records_does_not():
    texts = [ARTICLE, " ".join(SENTENCES[::-1])]
    assert made(texts) == made(texts[::-1]) != made(texts, seed=1)
    records = [Record(f"text {line}", (), line) for line in range(1000)]
    sample = sample_records(records, 100, 0)
    assert sample[:10] == sample_records(records, 10, 0)
    assert 400 < np.mean([record.line for record in sample]) < 600


def test_a_kind_without_weight_is_never_made():
    claims = made(errors=dict.fromkeys(CORRUPTIONS, 0) | {"date": 1}, noisy_share=0)
    assert {claim.changes[-1] for claim in claims if not claim.consistent} == {"date"}


@pytest.mark.parametrize(("loser", "kept"), [("Argentina", 1), ("Armenia", 0)])
def test_only_a_faithful_translation_becomes_a_claim(monkeypatch, loser, kept):
    paraphrase = f"On Sunday, Germany beat {loser} in the final."
    monkeypatch.setattr(making, "back_translations", lambda sentences, _: [paraphrase] * len(sentences))
    claims = made(translation={"sentences": 1}, noisy_share=0)
    assert [each.claim for each in claims if each.origin == "translation" and each.consistent] == [
        paraphrase
    ] * kept


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    for split, text in (("train", ARTICLE), ("validation", ARTICLE.replace("Germany", "Italy"))):
        records = [{"source": source, "summary": SUMMARY} for source in (text, "", "雨 停 了")]
        (tmp_path / f"data/{split}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return tmp_path / "data"


def test_the_command_writes_the_claims_and_makes_them_once(data, tmp_path, summjax_command):
    def run(*options):
        status, _, log = summjax_command(
            "claims", data, tmp_path / "out.jsonl", "--set", "claims.translation.sentences=0", *options
        )
        assert not status
        return [json.loads(line)["claim"] for line in (tmp_path / "out.jsonl").open()], "Making" in log

    expected = [claim.claim for claim in made()]
    assert run() == (expected, True)
    assert run() == (expected, False)
    assert run("--set", "claims.seed=1")[0] != expected
    assert not any("Germany" in claim for claim in run("--split", "validation")[0])


def test_claims_never_replace_the_corpus(data, summjax_command):
    corpus = data / "train.jsonl"
    before = corpus.read_bytes()
    for source in (data, corpus):
        assert "is not replaced" in summjax_command("claims", source, corpus)[0]
    assert corpus.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"config": "demo"}, "has no claims section"),
        ({"overrides": {"claims.source": 3}}, "did you mean 'sources'"),
        ({"overrides": {"claims.errors": dict.fromkeys(CORRUPTIONS, 0)}}, "at least one weight"),
        ({}, "train.jsonl: gives no claims"),
    ],
)
def test_mistakes_are_named_and_write_nothing(data, tmp_path, options, message):
    (data / "train.jsonl").write_text(json.dumps({"source": "Too short.", "summary": "Short."}))
    with pytest.raises(InputError, match=message):
        summjax.write_claims(data, tmp_path / "out.jsonl", **options)
    assert not (tmp_path / "out.jsonl").exists()


def test_only_a_classifier_of_release_0_1_resumes_on_claims_that_have_changed(data, tmp_path):
    pytest.importorskip("tokenizers")
    changes = {"pretrained": str(write_bert(tmp_path / "bert", layers=3)), "precision": "float32"}
    changes |= {
        "claims": NO_TRANSLATION,
        "model.layers": 2,
        "model.frozen_layers": 1,
        "data.source_buckets": 1,
    }
    train = functools.partial(
        summjax.train, "fact_classifier", data, tmp_path / "run", overrides=changes, devices=1
    )
    train(steps=1)
    manifest = json.loads((path := tmp_path / "run/run.json").read_text())
    manifest["data"]["digest"] = "of other sentences"
    path.write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="trained differently"):
        train(steps=2)
    path.write_text(json.dumps(manifest | {"sources_digest": None}))
    assert train(steps=2)["steps"] == 2


def test_a_classifier_trains_on_summaries_and_then_checks(data, tmp_path):
    pytest.importorskip("tokenizers")
    bert = write_bert(tmp_path / "bert", layers=3)
    changes = {"pretrained": str(bert), "claims": NO_TRANSLATION, "precision": "float32"}
    changes |= {"model.layers": 2, "model.frozen_layers": 1, "data.source_buckets": 1}
    for steps in (1, 3):
        summjax.train("fact_classifier", data, tmp_path / "run", steps=steps, overrides=changes, devices=1)
    summjax.export(tmp_path / "run", tmp_path / "export")

    before, after = (summjax.load_classifier(folder).params for folder in (bert, tmp_path / "export"))
    assert np.array_equal(before["embedding"], after["embedding"])
    moved = {
        name[0]: not np.array_equal(before["encoder"][name]["kernel"], layer["kernel"])
        for name, layer in after["encoder"].items()
        if name.endswith("feed_forward_outer")
    }
    assert moved == {"0": False, "1": True}

    verdicts = [summjax.check(ARTICLE, "Spain won.", model=tmp_path / name) for name in ("run", "export")]
    classifier, (judged,) = summjax.load_classifier(tmp_path / "run"), verdicts[0].sentences
    expected = classifier.classify([(judged.premise, judged.claim)])[0, classifier.labels.index("true")]
    assert [each.probability for each in verdicts] == pytest.approx([expected] * 2, abs=1e-5)

    config = tmp_path / "export/config.yaml"
    config.write_text(config.read_text().replace("threshold: 0.9", "threshold: 0.5"))
    unscaled = summjax.check(ARTICLE, "Spain won.", model=tmp_path / "export").probability
    assert unscaled / (1 - unscaled) == pytest.approx(9 * expected / (1 - expected), rel=1e-3)
