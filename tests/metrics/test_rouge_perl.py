"""Under a protocol, every average and interval is the one that ROUGE-1.5.5 prints."""

import dataclasses
import re

import pytest

from summjax.base.errors import InputError
from summjax.metrics import PROTOCOLS, lcs, score, texts
from summjax.metrics.perl_script import perl_layout, write_perl_inputs

from .generated import generated_pairs

WITH_GAP = "rouge1,rouge2,rougeL,rougeW,rougeS{0},rougeSU{0}"


@pytest.mark.parametrize("protocol", ["gigaword", "duc2004", "cnndm", "xsum"])
def test_protocols_on_generated_text(perl, protocol):
    summaries, references = generated_pairs(protocol, 120)
    ours = perl_layout(score(summaries, references, protocol=protocol))
    assert ours == perl.perl_rouge(summaries, references, perl.PAPERS_FLAGS[protocol])


@pytest.mark.parametrize(
    ("flags", "changes", "gap"),
    [
        ("", {"stemmer": "none"}, 0),
        ("-m -b 40", {"max_bytes": 40}, 4),
        ("-m -b 9", {"max_bytes": 9}, 1),
        ("-m -l 10", {"max_words": 10}, 4),
        ("-m -l 2", {"max_words": 2}, 2),
        ("-m -f B", {"best_reference": True}, 4),
        ("-m -f B -b 60", {"best_reference": True, "max_bytes": 60}, 9),
        ("-m", {"stemmer": "porter"}, 4),
    ],
)
def test_changed_settings_on_generated_text(perl, flags, changes, gap):
    summaries, references = generated_pairs(flags, 100)
    protocol = dataclasses.replace(PROTOCOLS["gigaword"], **changes)
    ours = perl_layout(score(summaries, references, protocol=protocol, metrics=WITH_GAP.format(gap)))
    flags = f"{flags} -n 2 -w 1.2 -2 {gap} -U"
    assert ours == perl.perl_rouge(summaries, references, flags, exceptions=protocol.stemmer == "wordnet")


@pytest.mark.parametrize("count", [1, 2, 4, 10])
def test_tiny_sets_whose_means_often_fall_on_a_rounding_tie(perl, count):
    summaries, references = generated_pairs(count, count)
    ours = perl_layout(score(summaries, references, protocol="xsum"))
    assert ours == perl.perl_rouge(summaries, references, perl.PYROUGE_FLAGS)


@pytest.mark.parametrize(
    ("summaries", "references", "protocol", "every"),
    [
        ("duc2004_west2019/bottlesum_self.txt.xz", "duc2004/test.jsonl.xz", "duc2004", 1),
        ("gigaword_song2020/beam.txt.xz", "gigaword/test.jsonl.xz", "gigaword", 4),
        ("cnndm_see2017/baseline.jsonl.xz", "system_outputs/cnndm_see2017/reference.jsonl.xz", "cnndm", 60),
    ],
)
def test_released_outputs(perl, real_pairs, summaries, references, protocol, every):
    pairs = real_pairs(f"system_outputs/{summaries}", references, every)
    assert perl_layout(score(*pairs, protocol=protocol)) == perl.perl_rouge(
        *pairs, perl.PAPERS_FLAGS[protocol]
    )


@pytest.mark.parametrize(
    ("system", "published"),
    [
        ("baseline", [31.33, 11.81, 28.83]),
        ("pointer-gen", [36.44, 15.66, 33.42]),
        ("pointer-gen-cov", [39.53, 17.28, 36.38]),
    ],
)
def test_see_et_al_come_out_as_published(real_pairs, system, published):
    pairs = real_pairs(*(f"system_outputs/cnndm_see2017/{name}.jsonl.xz" for name in (system, "reference")))
    names = ["rouge1", "rouge2", "rougeL"]
    result = score(*pairs, protocol="cnndm", metrics=names)
    assert [result[name]["f1"] for name in names] == pytest.approx(published, abs=0.05)
    assert result["comparable_with_published"]
    assert result["notes"] == []


def test_lcsts_is_the_script_on_character_numbers(perl, real_pairs, tmp_path):
    titles, _ = real_pairs("lcsts/test.jsonl.xz", "lcsts/test.jsonl.xz", every=4)
    summaries = [f"{title[6:]}！ {title[:8]}" for title in titles]
    references = [[title] for title in titles]

    def numbered(text):
        return "\n".join(
            " ".join(str(ord(c)) for c in s if not c.isspace()) for s in re.split("(?<=[。！？])", text)
        )

    theirs = perl.perl_rouge(list(map(numbered, summaries)), [[numbered(title)] for title in titles], "-n 2")
    assert perl_layout(score(summaries, references, protocol="lcsts")) == theirs


@pytest.mark.parametrize(
    ("protocol", "summary", "reference"),
    [
        ("gigaword", "<unk> beats\nrivals & co", "UNK beat <b> rival"),
        ("lcsts", "北京下雨。很大", "很大！北京 下雪"),
    ],
)
def test_exported_files_give_the_script_the_same_texts(perl, tmp_path, protocol, summary, reference):
    write_perl_inputs(tmp_path, [summary], [[reference]], PROTOCOLS[protocol])
    perl.write_data(tmp_path)
    ours = perl_layout(score([summary], [reference], protocol=protocol))
    assert ours == perl.run_script(tmp_path, perl.PAPERS_FLAGS[protocol])


def test_export_leaves_existing_files_alone(tmp_path):
    (tmp_path / "files.txt").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_perl_inputs(tmp_path, ["a"], [["a"]], PROTOCOLS["xsum"])
    assert (tmp_path / "files.txt").read_text() == "mine"


def test_values_that_the_script_printed():
    summary = "The children were running to school.\nPolice said the agreement failed."
    references = [
        "A child runs to the school.\nThe agreement has failed, police say.",
        "Children ran to school as talks failed.",
    ]
    result = score([summary], [references], protocol="gigaword", metrics=WITH_GAP.format(4))
    names = WITH_GAP.format(4).split(",")
    assert [result[name]["recall"] for name in names] == [73.684, 23.529, 63.158, 37.649, 33.846, 40.244]
    assert [result[name]["precision"] for name in names] == [63.636, 20, 54.545, 47.358, 27.5, 33]


@pytest.mark.parametrize("protocol", [None, "cnndm", "duc2004"])
def test_scores_do_not_depend_on_the_size_of_batches(monkeypatch, protocol):
    summaries, references = generated_pairs(0, 40)
    options = {"protocol": protocol, "metrics": "rouge,cider", "sources": summaries[::-1]}
    expected = score(summaries, references, **options)
    monkeypatch.setattr(texts, "BATCH_CHARACTERS", 700)
    monkeypatch.setattr(lcs, "_SENTENCE_PAIRS_AT_ONCE", 10)
    monkeypatch.setattr(lcs, "_CELLS_PER_DIAGONAL", 20)
    assert score(summaries, references, **options) == expected
