import pytest

from summjax.facts import translation
from summjax.facts.claims_config import TranslationConfig
from summjax.facts.translation import back_translations, is_faithful
from tests.pretrained.tiny import write_t5

ORIGINAL = "Mara Voss said she did not sell 1,200 tickets for the two concerts in the old town hall."


@pytest.mark.parametrize(
    ("old", "new", "faithful"),
    [
        ("did not", "didn't", True),
        ("tickets", "seats", True),
        ("1,200", "1200", True),
        ("Mara Voss", "MARA VOSS", False),
        ("Voss", "Foss", False),
        ("1,200", "1,300", False),
        ("two", "three", False),
        ("did not", "did", False),
        ("she", "he", False),
        ("concerts in the old town hall", "goats at a country fair", False),
        (ORIGINAL, "", False),
    ],
)
def test_a_paraphrase_must_differ_and_keep_the_facts(old, new, faithful):
    assert is_faithful(ORIGINAL, ORIGINAL.replace(old, new), ["Mara Voss"], 0.75) == faithful


def test_each_sentence_returns_by_its_own_language_and_only_once(monkeypatch):
    loaded = []

    class Translator:
        def __init__(self, name, devices):
            loaded.append(name)
            self.name = name

        def summarize(self, texts, prefix, **search):
            return [f"{text}\n{self.name}:{prefix}" for text in texts]

    monkeypatch.setattr(translation, "load_pretrained", Translator)
    config = TranslationConfig(model="x", back_model="y", prompts=[("de", "de-en"), ("fr", "fr-en")])
    for _ in range(2):
        found = back_translations(["a", "b", "c"], config)
        assert found == ["a x:de y:de-en", "b x:fr y:fr-en", "c x:de y:de-en"]
    assert loaded == ["x", "y"]


def test_a_model_s_limits_for_summaries_do_not_bind_a_translation(tmp_path):
    pytest.importorskip("tokenizers")
    folder = str(write_t5(tmp_path / "t5"))
    config = TranslationConfig(model=folder, back_model=folder, prompts=[("a", "b")])
    (found,) = back_translations(["c d e"], config)
    assert len(found.split()) > 9
