import json
import os
import random
import subprocess
import sys

import pytest

from summjax.data.corpus import Corpus
from summjax.text import chinese, subwords
from summjax.text.conventions import Conventions
from summjax.text.sentences import on_one_line, split_sentences
from summjax.text.surface import Source, Word
from summjax.text.tokens import token_spans, tokenize
from tests.helpers import write_pairs

CHARACTERS, WORDS = Conventions(), Conventions(chinese_words=True)
SEGMENTED = Conventions(tokenized=True, chinese_words=True)
SUBWORDS = Conventions(chinese_words=True, subwords=subwords.train({"公司": 3, "今天": 2, "Phone": 2}, 20))
RAW = "苹果公司今天发布了iPhone 6 Plus，售价5288元。"
SPACED = "苹果公司 今天 发布 了 iPhone 6 Plus ， 售价 5288 元 。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("台湾的经济发展很快", "台湾 的 经济 发展 很快"),
        ("臺灣的經濟發展很快", "臺灣 的 經濟 發展 很快"),
        ("GDP市场的café售价1,200.5元，don't", "GDP 市场 的 café 售价 1,200.5 元 ， do n’t"),
    ],
)
def test_words(text, expected):
    assert tokenize(text, chinese_words=True) == expected.split()


def test_words_cover_all_but_white_space():
    generator = random.Random(0)
    for _ in range(1000):
        text = "".join(generator.choices("北京臺灣經濟𠮷〇々の\uf900\ufe00aZ1. \n\u3000。", k=14))
        spans = token_spans(text, tokenized=False, chinese_words=True)
        assert [text[start:end] for _, start, end in spans] == tokenize(text, chinese_words=True)
        assert "".join(word for word, _, _ in spans) == "".join(chinese.words(text)) == "".join(text.split())


@pytest.mark.parametrize("tokenized", [None, True, False])
@pytest.mark.parametrize("conventions", [CHARACTERS, WORDS, SEGMENTED, SUBWORDS])
def test_segmented_input_gives_the_same_tokens_and_text_as_raw_input(conventions, tokenized):
    raw, spaced = Source.read(RAW, conventions, 99), Source.read(SPACED, conventions, 99, tokenized)
    assert spaced.words == raw.words
    for source in (raw, spaced):
        assert source.write([Word(word, place) for place, word in enumerate(source.words)]) == RAW


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("新 iPad Air 涨 5 % GDP", "新iPad Air涨5%GDP"),
        ("`` Mr. Li '' , CEO : 好 ( A ) · B", "“Mr. Li”,CEO:好(A)·B"),
        ("蘋果 ： 「 OK 」 ！", "蘋果：「OK」！"),
    ],
)
def test_only_latin_words_and_numbers_get_a_space(summary, expected):
    assert Source.read(SPACED, CHARACTERS, 99).write(list(map(Word, summary.split()))) == expected


@pytest.mark.parametrize(
    ("script", "seen", "text", "summary", "expected"),
    [
        ("simplified", "台湾的经济发展很快", "臺灣的經濟發展很快", "台湾头发增长", "臺灣頭髮增長"),
        ("traditional", "他們的頭髮長得很快", "他们的头发长得很快", "他們發展經濟", "他们发展经济"),
        ("traditional", "台北下雨", "台北下雨", "台北經濟", "台北經濟"),
    ],
)
def test_the_other_script_is_read_as_the_corpus_has_it_and_written_back(
    script, seen, text, summary, expected
):
    source = Source.read(text, Conventions(chinese_script=script), 99)
    assert source.words == list(seen)
    assert (
        source.write([Word(word, seen.index(word) if word in seen[:2] else None) for word in summary])
        == expected
    )


def test_a_corpus_has_a_script_only_if_it_has_one():
    simplified, traditional = ["台湾的经济发展很快"] * 5, ["臺灣的經濟發展很快"] * 5
    corpora = (simplified, traditional, simplified + traditional, ["東京の電車は時間に遅れない"])
    assert [Conventions.detect(each).chinese_script for each in corpora] == [
        "simplified",
        "traditional",
        None,
        None,
    ]


def test_a_chinese_name_in_english_keeps_its_spaces():
    source = Source.read("He moved to 北京 last year.", CHARACTERS, 99)
    assert source.write([Word(word, place) for place, word in enumerate(source.words)]) == source.text


def test_summaries_of_several_sentences_end_each_in_chinese():
    conventions = Conventions(several_sentences=True)
    words = map(conventions.normalize, conventions.split_summary("北京下雨\n他說：「別去。」\n好"))
    assert (
        Source.read(RAW, conventions, 99).write(list(map(Word, words)))
        == "北京下雨。\n他說：「別去。」\n好。"
    )


@pytest.mark.parametrize(
    "sentences",
    [
        "他说：“今天下雨了。”|我们没去。|真的吗？！|是的……好吧",
        "他說：「她喊『快走！』」|我們就走了。|（見圖。）|然後呢？",
        "《你好！李焕英》上映了。|“好！”，他说。|他说：“下雨了。别去。”|“为什么？”",
        '他说:"好!"|然后走了.|售价3.5元,见a.cn/b?c=1吗?|Mr. Li来了!',
        "他说“没关系。|后来走了。",
        "北京 下雨 了 。 ” |我们 没 去 ！",
    ],
)
def test_sentences(sentences):
    assert split_sentences(sentences.replace("|", "")) == [each.strip() for each in sentences.split("|")]


def test_a_heading_is_a_sentence_and_wrapped_lines_are_joined():
    lines = ["北京大雨", "\u3000\u3000今天北京下了一场很大很大", "的雨，道路积水。市民都没有", "出门。"]
    assert split_sentences("\r\n".join([*lines, "", "It rained. We left."])) == [
        "北京大雨",
        "今天北京下了一场很大很大的雨，道路积水。",
        "市民都没有出门。",
        "It rained.",
        "We left.",
    ]


def test_sentences_join_without_spaces():
    assert (
        on_one_line("他说：“好。”\n走了!\n再见。\nHe left.\nBye.") == "他说：“好。”走了!再见。He left. Bye."
    )


def test_a_limit_in_words_counts_chinese_characters():
    assert chinese.COUNTED_WORD.findall("新iPad Air，涨\u30005%") == ["新", "iPad", "Air", "，", "涨", "5%"]


def test_real_posts_are_not_changed_by_a_full_copy(real_data):
    def plain(text):
        return text.translate(str.maketrans("“”‘’", "\"\"''", "\u3000\u00a0"))

    for record in Corpus.open(real_data / "lcsts").split("validation"):
        assert not chinese.is_segmented(record.source)
        assert plain("".join(split_sentences(record.source))) == plain(record.source)
        assert chinese.is_in_words(" ".join(tokenize(record.source, chinese_words=True)))
        source = Source.read(record.source, WORDS, 200)
        written = source.write([Word(word, place) for place, word in enumerate(source.words)])
        assert plain(written) == plain(record.source)


PAIRS = [
    ("北京今天下了大雨，很多道路积水。", "北京大雨致道路积水"),
    ("蘋果公司昨天發表了iPhone 6 Plus，售價5288元。", "蘋果發表iPhone 6 Plus"),
    ("统计局说：“去年GDP增长7.5%。”市场反应平淡。", "统计局：GDP增长7.5%"),
    ("上海的新地铁线将在明年开通。", "“新地铁”明年开通！"),
]


def test_memorized_pairs_come_back_exactly_under_an_ascii_locale(tmp_path):
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "JAX_NUM_CPU_DEVICES": "1"}

    def command(*arguments, text=""):
        line = [sys.executable, "-m", "summjax", *arguments]
        return subprocess.check_output(line, input=text.encode(), env=os.environ | ascii_locale).decode()

    pairs, run = tmp_path / "data" / "train.jsonl", tmp_path / "run"
    pairs.parent.mkdir()
    write_pairs(pairs, PAIRS * 2)
    keys = ["data.min_count=1", "data.max_target_length=16", "decoding.max_length=16", "precision=float32"]
    command("train", "demo", pairs.parent, run, "--steps", "150", *(f"--set={key}" for key in keys))

    sources, summaries = map(list, zip(*PAIRS, strict=True))
    segmented = [" ".join(tokenize(source, chinese_words=True)) for source in sources]
    written = command("summarize", run, "--lines", text="\n".join(sources + segmented))
    assert written.splitlines() == summaries * 2
    scores = command("score", "-", pairs, "--protocol", "lcsts", "--json", text=written)
    assert json.loads(scores)["rouge2"]["f1"] == 100
