import csv
import gzip
import io
import json
import random

import pyarrow as pa
import pytest
from pyarrow import parquet

from summjax import Columns, InputError
from summjax.data import files
from summjax.data.corpus import Corpus
from summjax.data.formats.delimited import read_columns
from summjax.data.records import read_records, read_sources, read_summaries

PAIRS = [('café, "one"', "1.\n2."), ("two; 2", "b")]
CLEAN = 'source,summary\n"café, ""one""","1.\n2."\ntwo; 2,b\n'
SEMICOLONS = 'source;summary\n"café, ""one""";"1.\n2."\n"two; 2";b\n'


def pairs(records):
    return [(record.source, *record.summaries) for record in records]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.csv"):
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("source,summary", " Article , HIGHLIGHTS").replace('",', '", ').replace(",b", ", b"),
        CLEAN.replace("source,summary", '"Source","Summary"').rstrip(),
        "\nSummary,\nExported,2024-01-01\n,\n" + CLEAN.replace("\ntwo", "\n\n , \ntwo") + ",\n\n",
        CLEAN.replace('."\n', '.",\n').replace("b\n", "b,\n"),
        CLEAN.replace("summary", "summary,"),
        CLEAN.replace("\ntwo", "\nsource,summary\ntwo"),
        SEMICOLONS,
        f"Here it is:\n```csv\n{CLEAN}```\n",
        CLEAN.replace("\ntwo", '\n\ufeff"source",summary\ntwo'),
        "\ufeffsep=;\r\nNews, 2024\r\n" + SEMICOLONS,
        SEMICOLONS.replace('";', '"\t').replace("e;s", "e\ts"),
        'sep=^\nid^Title^Summary^Text\n1^x^"1.\n2."^café, "one"\n2^y^b^two; 2',
    ],
    ids=range(13),
)
def test_tables_as_people_save_them(saved, text):
    for name in ("a.csv", "A.TSV", "a.csv.gz"):
        assert pairs(read_records(saved(text, name))) == PAIRS
    assert list(read_sources(saved(text))) == [source for source, _ in PAIRS]
    assert [texts for _, texts in read_summaries(saved(text))] == [(summary,) for _, summary in PAIRS]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_whatever_the_csv_module_writes_comes_back_with_its_line(saved, monkeypatch, separator, quoting):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 7)  # So that blocks end inside characters and line ends.
    rng = random.Random(0)
    letters = ["a", "é", "中", " ", '"', "\n", ",", ";", "|", "'", "\u2028"]
    rows = [[f"{''.join(rng.choices(letters, k=rng.randrange(6)))}x" for _ in "ab"] for _ in range(300)]
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerow(["text", "title"])
    expected = []
    for source, summary in rows:
        expected.append((source, (summary,), text.getvalue().count("\n") + 1))
        writer.writerow([source, summary])
    assert list(read_records(saved(text.getvalue()))) == expected


def test_tabs_without_any_quoting_keep_their_quotation_marks(saved):
    rows = [('"We won," he said', "a"), ('"Never closed', "b"), ("c", "d"), ('It is 12"', "e"), ("f", '"g')]
    text = "".join(f"{source}\t{summary}\n" for source, summary in [("source", "summary"), *rows])
    assert list(read_records(saved(text, "a.tsv"))) == [(a, (b,), n) for n, (a, b) in enumerate(rows, 2)]


def test_one_column_keeps_commas_and_empty_summaries(saved):
    found = read_summaries(saved('Results\n\nsummary\na, b\n""\n\n"c\nd"\n'))
    assert list(found) == [(4, ("a, b",)), (5, ("",)), (7, ("c\nd",))]


def test_a_text_may_be_longer_than_the_csv_modules_limit(saved):
    assert list(read_sources(saved(f'id,text\n1,"{"x" * 200_000}"\n'))) == ["x" * 200_000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a, b,c\n", "line 5: 3 cells where the header on line 1 has 2; put a text that holds ','"),
        (CLEAN + "a\nb,c\n", "line 5: 1 cells"),
        ("source,summary,notes\na,b,\nc, d,e,\n", "line 3: 4 cells"),
        (CLEAN + '"never closed,c\nd,e\n', "line 5: badly quoted"),
        (CLEAN + '"We won" he said,c\n', "line 5: badly quoted"),
        ("News\nbody,gist\na,b\n", "line 2: .*no field source .*it has body, gist.*--source-column"),
        ("id,kind,body\n1,article,a\n2,article,b\n", "line 1: .*no field source"),
        ("text,text,summary\na,b,c\n", "line 1: two fields are named text"),
        ("source,text,summary\na,b,c\n", "line 1: either of source and text"),
    ],
)
def test_an_ambiguous_table_is_refused(saved, text, message):
    with pytest.raises(InputError, match=f"a.csv, {message}"):
        list(read_sources(saved(text)))


def test_named_columns(saved):
    found = read_records(saved("News\nBody;text;gist\na;b;c\n"), Columns("body", "gist"))
    assert pairs(found) == [("a", "c")]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary()])
def test_parquet_gives_text_whatever_holds_it(tmp_path, kind):
    table = {"id": [1, 2], "Article": pa.array(["café", None], kind), "summaries": [["a", "b"], None]}
    parquet.write_table(pa.table(table), path := tmp_path / "a.parquet", row_group_size=1)
    assert list(read_records(path)) == [("café", ("a", "b"), 1), ("", ("",), 2)]
    assert list(read_sources(path)) == ["café", ""]
    with pytest.raises(InputError, match=r"a\.parquet, row 1: id must be text"):
        list(read_records(path, Columns(source="id")))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"a\.parquet: .*corrupted"):
        list(read_records(path))


@pytest.mark.parametrize(
    "name",
    ["train-0000{}-of-00002.parquet", "data/train-0000{}-of-00002-9e1f.parquet", "train/000{}.parquet"],
)
def test_shards_as_hugging_face_names_them(tmp_path, name):
    (tmp_path / "dataset_info.json").write_text("{}")
    for number in (1, 0):
        (path := tmp_path / name.format(number)).parent.mkdir(exist_ok=True)
        parquet.write_table(pa.table({"text": [f"{number}"], "title": ["a"]}), path)
    assert pairs(Corpus.open(tmp_path).split("train")) == [("0", "a"), ("1", "a")]


def test_the_commands_take_tables(saved, summjax_command):
    table = saved("Text;Title\nCats sleep. Dogs bark.;Cats sleep.\nIt rains. We stay.;It rains.\n")
    assert summjax_command("summarize", "lead", table, "--sentences", 1)[:2] == (
        0,
        "Cats sleep.\nIt rains.\n",
    )
    status, output, _ = summjax_command(
        "score", table, saved("summary\nCats sleep.\nIt rains.\n", "b.tsv"), "--json"
    )
    assert (status, json.loads(output)["rouge2"]["f1"]) == (0, 100)


def test_markdowns_fences_and_rules_are_no_rows(saved):
    assert list(read_sources(saved('```\ntext\na\n"b\n```\nc"\n```\n'))) == ["a", "b\n```\nc"]
    assert list(read_sources(saved("| id | text |\n|---|:---:|\n|1|a|\n"))) == ["a"]


def test_any_columns_by_name(saved):
    table = saved("Ratings\n\n Score ;note;RATER\n3;;Ana\n;;\n4;x;Bo\n", "a.txt")
    assert list(read_columns(table, ["rater", "score"])) == [(4, ["Ana", "3"]), (6, ["Bo", "4"])]
    with pytest.raises(InputError, match=r"line 3: no field study \(it has Score, note, RATER\)$"):
        list(read_columns(table, ["rater", "study"]))


def test_a_table_under_the_name_of_a_text_is_pointed_out(saved, caplog):
    assert len(list(read_sources(saved("Text, he said, is cheap.\nb\n", "a.txt")))) == 2
    assert not caplog.text
    list(read_sources(saved("id\ttext\n1\tb\n", "a.txt")))
    assert "a.txt: is read as plain text, but starts like a table" in caplog.text


OBJECTS = [{"source": source, "summary": summary} for source, summary in PAIRS]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(OBJECTS),
        json.dumps(OBJECTS, indent=2).replace("\n", "\r\n"),
        f"```json\n{json.dumps(OBJECTS, indent=0)}\n```",
        "```\n{}\n{}\n```\n".format(*map(json.dumps, OBJECTS)),
        "\ufeff{}\n\ufeff{}\n".format(*map(json.dumps, OBJECTS)),
    ],
    ids=["list", "indented", "fenced list", "fenced lines", "joined files"],
)
def test_json_as_people_save_it(saved, monkeypatch, text):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 7)
    assert pairs(read_records(saved(text, "a.json"))) == PAIRS
    assert list(read_sources(saved(text, "a.txt"))) == [source for source, _ in PAIRS]


def test_a_json_list_may_be_longer_than_a_line_and_its_mistakes_are_placed(saved):
    long = "x" * files.MAX_LINE_CHARACTERS
    assert list(read_sources(saved(f'[{{"text": "{long}"}}]', "a.json"))) == [long]
    with pytest.raises(InputError, match=r"a\.json, record 2: no field source"):
        list(read_sources(saved('[{"text": "a"}, {"body": "b"}]', "a.json")))
    with pytest.raises(InputError, match="trailing comma at line 3"):
        list(read_sources(saved('[\n{"text": "a"},\n]', "a.json")))
