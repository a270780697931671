import itertools

import pytest

from summjax.data.corpus import Corpus
from summjax.text.conventions import Conventions
from summjax.text.scripts import common_scripts, is_mostly_in


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("Xi Jinping (习近平) met Пётр Иванов in Łódź on Friday.", "LATIN"),
        ("苹果今天在北京发布iPhone 15 Pro Max。", "CJK"),
        ("Правительство объявило о новых мерах для Apple.", "CYRILLIC"),
        ("أعلنت الحكومة عن إجراءات جديدة 2024", "ARABIC"),
        ("รัฐบาลประกาศมาตรการใหม่สำหรับธุรกิจขนาดเล็ก via BBC", "THAI"),
    ],
)
def test_a_text_is_in_the_script_of_most_of_its_words(text, script):
    names = ["LATIN", "CJK", "CYRILLIC", "ARABIC", "THAI"]
    assert [name for name in names if is_mostly_in(text, frozenset([name]))] == [script]


def test_a_script_is_common_by_its_share_or_by_its_count():
    words = ["word"] * 1000 + ["слово"] * 100 + ["λέξη"] * 10
    assert common_scripts(words) == {"LATIN", "CYRILLIC"}
    assert common_scripts(words, enough=10) == {"LATIN", "CYRILLIC", "GREEK"}


@pytest.mark.parametrize(("name", "script"), [("lcsts", "CJK"), ("gigaword", "LATIN")])
def test_a_corpus_has_one_script_and_all_its_texts_are_readable(real_data, name, script):
    sources = [each.source for each in itertools.islice(Corpus.open(real_data / name).split("train"), 1000)]
    assert Conventions.detect(sources).scripts == [script]
    assert all(is_mostly_in(source, frozenset([script])) for source in sources)
