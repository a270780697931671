import json
import sys

import pytest

import summjax
from summjax.base.errors import InputError
from summjax.knowledge.extraction import fingerprint, mentions

TEXT = "Fans cheered. Germany (the hosts) didn't beat Spain. Then Germany beat a tired Argentina."
SENTENCES = {
    "Germany -LRB- the hosts -RRB- did n't beat Spain .": ("Germany", "is", "hosts"),
    "Then Germany beat a tired Argentina .": ("Germany", "beat", "Argentina"),
}
TRIPLES = list(SENTENCES.values())
SPANS = [(((14, 21),), (), ((27, 32),)), (((58, 65),), ((66, 70),), ((79, 88),))]


def each_line(layout):
    return "".join(layout.format(*triple, text) + "\n" for text, triple in SENTENCES.items())


def corenlp(**layout):
    sentences = [
        {
            "openie": [{"subject": s, "subjectSpan": [0, 1], "relation": r, "object": o}],
            "tokens": [{"word": word} for word in text.split()],
        }
        for text, (s, r, o) in SENTENCES.items()
    ]
    return json.dumps({"docId": "a.txt", "sentences": sentences}, **layout)


FORMATS = {
    "default": each_line("1.0\t{}\t{}\t{}"),
    "ollie": each_line("1.000: ({}; {}; {})"),
    "reverb": each_line("a.txt\t1\t{0}\t{1}\t{2}\t0\t1\t-1\t0\t3\t4\t1.000\t{3}\tNNP VBD\t{0}\t{1}\t{2}"),
    "qa_srl": each_line("1.2.3\t{}\t{}\t{}\t1.0\t{}"),
    "corenlp": corenlp(indent=2),
    "corenlp on a line": corenlp(),
    "record": json.dumps({"article": TEXT, "summary": "x", "triples": TRIPLES}),
    "record with spans": json.dumps({"source": TEXT, "triples": TRIPLES, "spans": SPANS}),
    "record without text": json.dumps({"triples": TRIPLES}),
}


@pytest.fixture(autouse=True)
def no_spacy(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "triples.txt"


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("windows", [False, True])
def test_every_format_gives_the_same_mentions(path, name, windows):
    text = FORMATS[name]
    path.write_bytes(
        ("\ufeff\n" + text + "\n\n").replace("\n", "\r\n").encode() if windows else text.encode()
    )
    assert list(mentions([TEXT, " "], supplied=path)) == [list(zip(TRIPLES, SPANS, strict=True)), []]


def test_spans_alone_will_do(path):
    path.write_text(json.dumps({"source": TEXT, "spans": SPANS}))
    assert summjax.triples([TEXT], supplied=path) == [[("Germany", "", "hosts"), TRIPLES[1]]]


@pytest.mark.parametrize("name", ["default", "reverb"])
def test_triples_do_not_stray_into_other_texts(path, name, caplog):
    path.write_text(FORMATS[name])
    assert summjax.triples(["Then Argentina beat a tired Germany.", "Rain fell."], supplied=path) == [[], []]
    assert "no triples for any of the 2 texts" in caplog.text


def test_a_sentence_is_found_in_any_tokenization_but_not_inside_another(path):
    path.write_text(FORMATS["reverb"])
    texts = [
        "germany ( the hosts ) did n't beat spain .",
        "Few think that then Germany beat a tired Argentina.",
    ]
    assert summjax.triples(texts, supplied=path) == [TRIPLES[:1], []]


def test_repeated_words_go_to_the_place_that_fits(path):
    text = "Bob saw Ann. Ann saw Bob and Bob saw Eve."
    triples = [["Ann", "saw", "Bob"], ["Bob", "saw", "Eve"], ["Bob", "saw", "Ann"], ["Zed", "met", "Kim"]]
    path.write_text(json.dumps({"source": text, "triples": triples}))
    [found] = mentions([text], supplied=path)
    starts = [[start for part in each.spans for start, _ in part] for each in found]
    assert starts == [[13, 17, 21], [29, 33, 37], [0, 4, 8], []]


def test_a_folder_is_read_whole_and_again_once_it_changes(tmp_path):
    (tmp_path / "a.jsonl").write_text(FORMATS["record"])
    (tmp_path / "b.jsonl").write_text(json.dumps({"source": "x y z", "triples": [["x", "y", "z"]]}))
    assert summjax.triples(["x y z", TEXT], supplied=tmp_path) == [[("x", "y", "z")], TRIPLES]
    before = fingerprint(tmp_path)
    (tmp_path / "b.jsonl").write_text(json.dumps({"source": "x y z", "triples": []}))
    assert summjax.triples(["x y z"], supplied=tmp_path) == [[]]
    assert len({before, fingerprint(tmp_path), fingerprint()}) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Germany beat Argentina", "line 2: expected a JSON object, or a line in Stanford"),
        ('{"source": "a", "triples": [["a", "b"]]}', "line 2: triples.0"),
        ('{"source": "a"}', "line 2: no field triples; found source"),
        ('{"sentences": [{"tokens": []}]}', "line 2: openie"),
        ('{"triples": [', "line 2: EOF"),
        ('{"source": "a", "triples": [], "spans": [[[], [], []]]}', "line 2: 0 triples, but spans for 1"),
        ('{"source": "a", "spans": [[[[0, 9]], [], []]]}', "line 2: .*outside"),
    ],
)
def test_bad_files_are_named(path, line, message):
    path.write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=f"triples.txt, {message}"):
        summjax.triples(["a"], supplied=path)


def test_a_text_that_the_records_lack_is_not_taken_to_have_no_facts(path, caplog):
    path.write_text(FORMATS["record"])
    with pytest.raises(InputError, match="needs spacy"):
        summjax.triples(["The records lack this text."], supplied=path)
    assert "lacks some texts" in caplog.text


def test_accents_match_however_they_are_composed_and_an_empty_file_is_refused(path):
    path.write_text("1.0\tZoe\u0308\tsold\tcafe\u0301\n")
    assert next(mentions(["Zoë sold the café."], supplied=path))[0].spans == (
        ((0, 3),),
        ((4, 8),),
        ((13, 17),),
    )
    path.write_text("\n")
    with pytest.raises(InputError, match="has no triples"):
        summjax.triples([TEXT], supplied=path)
