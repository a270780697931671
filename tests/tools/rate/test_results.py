import csv
import json
import re

import numpy as np
import pytest
from scipy import stats

import summjax
from summjax.base.errors import InputError
from summjax.tools.rate.statistics import krippendorff_alpha
from summjax.tools.rate.study import COLUMNS, Study

HEADER = ",".join(COLUMNS)
ANN = [
    "s,Ann,1,A,5,4,3,1",
    "s,Ann,1,B,1,2,3,0",
    "s,Ann,1,C,2,2,2,0",
    "s,Ann,2,A,3,3,3,0",
    "s,Ann,2,B,4,4,4,1",
]
BOB = ["s,Bob,1,A,4,4,4,0", "s,Bob,1,B,2,,2,1", "s,Bob,1,C,,,,0", "s,Bob,2,A,,,,", "s,Bob,2,B,,,,"]


@pytest.fixture
def read(tmp_path):
    """In the second example, model b wrote what the person wrote."""
    items = [
        {
            "number": 7,
            "source": "=HYPERLINK(1)",
            "candidates": [{"text": "-1 up", "systems": each} for each in writers],
        }
        for writers in ([["reference"], ["a"], ["b"]], [["a"], ["b", "reference"]])
    ]
    key = tmp_path / "key.json"
    key.write_text(
        Study(id="s", data="", seed=0, systems=["a", "b", "reference"], items=items).model_dump_json()
    )

    def results(*files, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(files))]
        for path, rows in zip(paths, files, strict=True):
            path.write_bytes((rows if isinstance(rows, str) else "\n".join([HEADER, *rows])).encode())
        return summjax.read_ratings(key, paths, **options)

    return results


def test_alpha_is_that_of_krippendorffs_worked_example():
    """Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011)."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[int(value) for value in unit if value != "."] for unit in zip(*observers, strict=True)]
    assert krippendorff_alpha(units, "nominal") == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(units, "ordinal") == pytest.approx(0.815, abs=5e-4)
    assert krippendorff_alpha([[1], [2]], "ordinal") is krippendorff_alpha([[3, 3]], "ordinal") is None


def test_figures_match_a_count_on_paper(read):
    results = read(ANN, BOB)
    assert [system["coherence"]["mean"] for system in results["systems"]] == [2.25, 3, 4.25]
    assert results["systems"][0]["coherence"]["interval"] == [1, 5]
    assert results["systems"][2]["coherence"]["difference"] == 2
    taken = [system["taken_for_person"] for system in results["systems"]]
    assert [each["mean"] for each in taken] == [25, 25, 50]
    assert [each["chance"] for each in taken] == pytest.approx([500 / 12, 350 / 12, 350 / 12])
    assert results["turing_test"]["mean"] == 50
    assert results["alpha"]["coherence"] == krippendorff_alpha([[5, 4], [1, 2]], "ordinal")
    assert (results["answers"], results["questions"]) == ({"ann": 17, "bob": 6}, 17)


def test_one_answer_gives_no_interval_and_no_agreement(read, summjax_command, tmp_path):
    results = read(["s,Ann,1,B,4,,,"])
    assert results["systems"][0]["coherence"] == {"mean": 4, "interval": None, "examples": 1}
    assert {
        results["turing_test"]["mean"],
        results["systems"][1]["coherence"]["mean"],
        *results["alpha"].values(),
    } == {None}
    command = ("rate", "read", tmp_path / "key.json", tmp_path / "0.csv")
    assert json.loads(summjax_command(*command, "--json")[1]) == results
    assert "4.00" in summjax_command(*command)[1]


def test_intervals_and_tests_are_those_of_scipy(tmp_path):
    rng = np.random.default_rng(0)
    points, fooled = rng.integers(1, 6, (2, 20)), rng.integers(0, 2, 20)
    systems = ["a", "reference"]
    item = {"number": 1, "source": "", "candidates": [{"text": "", "systems": [each]} for each in systems]}
    (tmp_path / "key").write_text(
        Study(id="s", data="", seed=0, systems=systems, items=[item] * 20).model_dump_json()
    )
    # Raters who agree add no examples, so they must not narrow an interval.
    rows = [
        f"s,{rater},{index + 1},{letter},{points[place, index]},{3 + place},{3 if index % 3 == own else ''},"
        f"{int(fooled[index] != place)}"
        for own, rater in enumerate("xyz")
        for index in range(20)
        for place, letter in enumerate("AB")
    ]
    (tmp_path / "all.csv").write_text("\n".join([HEADER, *rows]))
    results = summjax.read_ratings(tmp_path / "key", tmp_path / "all.csv")
    model, reference = results["systems"]
    paired, rate = stats.ttest_rel(points[1], points[0]), stats.binomtest(fooled.sum(), 20)
    assert model["coherence"]["interval"] == pytest.approx(
        stats.ttest_1samp(points[0], 0).confidence_interval()
    )
    assert reference["coherence"]["difference_interval"] == pytest.approx(paired.confidence_interval())
    assert reference["coherence"]["p_value"] == pytest.approx(paired.pvalue)
    assert reference["informativeness"]["p_value"] == pytest.approx(stats.binomtest(20, 20).pvalue)
    assert reference["factual_correctness"]["p_value"] == 1
    assert (
        reference["informativeness"]["interval"]
        is reference["informativeness"]["difference_interval"]
        is None
    )
    assert results["turing_test"]["interval"] == pytest.approx(
        100 * np.array(rate.proportion_ci(method="wilson"))
    )
    assert set(results["alpha"].values()) == {1, None}


def renamed(rows, name):
    return [row.replace("Ann", name) for row in rows]


@pytest.mark.parametrize("rows", [ANN, ANN[:4]], ids=["whole", "saved earlier"])
def test_a_copy_under_another_name_is_no_second_rater(read, caplog, rows):
    expected = read(ANN, BOB)
    assert read(BOB, ANN, renamed(rows, "Cy")) == expected | {"copies": {"cy": "ann"}}
    assert re.search(r"cy \(.*2.csv\) are identical to those of ann \(.*1.csv\)", caplog.text)
    assert set(read(ANN, renamed(rows, "Cy"))["alpha"].values()) == {None}


def test_raters_who_nearly_agree_both_count_and_are_pointed_out(read, caplog):
    assert read(ANN, renamed(ANN[:1], "Cy"))["answers"] == {"ann": 17, "cy": 4}
    assert caplog.text == ""
    assert read(ANN, ["s,Cy,1,A,1,4,3,1", *renamed(ANN[1:], "Cy")])["answers"] == {"ann": 17, "cy": 17}
    assert "16 of 17 answers of cy" in caplog.text


def test_a_file_given_twice_is_pointed_out(read, caplog):
    read(ANN, ANN)
    assert re.search(r"1.csv: repeats answers from .*0.csv", caplog.text)


def test_repeated_partial_joined_and_resaved_files_change_nothing(read):
    expected = read(ANN, BOB)
    assert read(ANN[:2], ANN, BOB, BOB, []) == expected
    assert read([*BOB[::-1], HEADER, *ANN]) == expected
    resaved = (
        "\r\n".join([HEADER.upper(), *ANN]).replace(",", ";").replace(";4;", ";4,0;").replace("Ann", " ann")
    )
    assert read(f"\ufeffMy ratings\r\n\r\n{resaved}\r\n;;;;;;;", BOB) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["t,Ann,1,A,5,4,3,1"], "line 2: study is 't'"),
        (["s,Ann,3,A,5,4,3,1"], "example must be a whole number from 1 to 2"),
        (["s,Ann,2,C,5,4,3,1"], "summary must be one of A, B, not 'C'"),
        (["s,Ann,1,A,6,4,3,1"], "coherence must be a whole number from 1 to 5"),
        (["s,Ann,1,A,4.5,4,3,1"], "not '4.5'"),
        (["s,,1,A,5,4,3,1"], "no name"),
        (["s,Ann,1,A,5,4,3,maybe"], "person must be"),
        (["s,Ann,1,A,5,4,3,1", "s,Ann,1,B,5,4,3,1"], "line 3: ann has another answer for person"),
        ([*ANN, "s,ANN,1,A,4,4,3,1"], r"line 7: .* coherence in example 1 at .*line 2"),
        ([], "no ratings"),
        ("source,summary\na,b", "no field study"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(rows)


def test_a_file_that_is_no_key_is_refused(read, tmp_path):
    read(ANN)
    with pytest.raises(InputError, match="not the key"):
        summjax.read_ratings(tmp_path / "0.csv", tmp_path / "key.json")
    key = json.loads((tmp_path / "key.json").read_text())
    (tmp_path / "key.json").write_text(json.dumps(key | {"systems": ["c", "reference"]}))
    with pytest.raises(InputError, match="not the key"):
        read(ANN)


def test_the_table_is_unblinded_and_holds_no_formula(read, tmp_path):
    for files in ([ANN, BOB], [ANN]):
        read(*files, table=tmp_path / "table.csv")
    rows = list(csv.reader((tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows[-1] == ["ann", "7", "reference", "4", "4", "4", "0.5", "'-1 up", "'=HYPERLINK(1)"]
    assert len(rows) == 1 + 2 * 3
    with pytest.raises(InputError, match="not replaced"):
        read(ANN, table=tmp_path / "0.csv")
