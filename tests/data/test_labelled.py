import pytest

from summjax import Columns, InputError
from summjax.data.corpus import Corpus
from summjax.data.records import read_labelled


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.jsonl",
            '{"source": "a", "claim": "b", "summary": "x", "consistent": true}\n'
            '{"text": "c", "label": 1.0}\n{"text": "d", "summary": "e", "Label": " Maybe"}',
        ),
        (
            "a.csv",
            "\ufeffChecked claims\r\n\r\nText;Claim;Label\r\na;b;TRUE\r\n;;\r\nc;;1.0\r\nd;e;Maybe\r\n",
        ),
        ("a.tsv", "consistent\tsummary\tarticle\nTrue\tb\ta\n1\t\tc\nMaybe\te\td\n"),
    ],
)
def test_labels_are_spelled_alike_from_every_format(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    expected = [("a", "b", "true"), ("c", "", "1"), ("d", "e", "Maybe")]
    assert [record[:3] for record in read_labelled(tmp_path / name)] == expected


def test_parquet_with_named_columns(tmp_path):
    import pyarrow.parquet

    table = pyarrow.table({"premise": ["a", "c"], "hypothesis": ["b", "d"], "label": [0, None]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    records = read_labelled(tmp_path / "a.parquet", Columns("premise", "hypothesis"))
    assert next(records) == ("a", "b", "0", 1)
    with pytest.raises(InputError, match=r"a\.parquet, row 2: label is empty"):
        next(records)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"text": "a", "label": 0}\n{"text": "b"}', "line 2: no field label or consistent"),
        ("a.jsonl", '\n{"text": "a", "label": null}', "line 2: label is empty"),
        ("a.jsonl", '{"text": "a", "label": 0.5}', "line 1: label must be text, an integer, true or false"),
        ("a.jsonl", '{"text": "a", "label": [1]}', "line 1: label must be text"),
        ("a.csv", "text,label\na,1\nb,\n", "line 3: label is empty"),
        ("a.csv", "text,class\na,1\n", "line 1: no field label or consistent .it has text, class"),
        ("a.txt", "a", "has no labels"),
    ],
)
def test_a_bad_label_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.* {message}"):
        list(read_labelled(tmp_path / name))


def test_one_file_is_divided_as_it_is_for_summarizers(tmp_path):
    (tmp_path / "a.csv").write_text("text,summary,label\n" + "".join(f"{n},b,1\n" for n in range(100)))
    corpus = Corpus.open(tmp_path / "a.csv")
    for split in map(corpus.split, ("train", "validation")):
        lines = [record.line for _, record in split.labelled(corpus.columns)]
        assert 0 < len(lines) < 100
        assert lines == [record.line for record in split]
