"""One invented, model-labelled input for each kind of text that once got a wrong result.

The rows for trained models run only if HEADLINE_RUN names `headlines_quick` trained on `headline_mix`, since
they also fetch T5 and BART. Tiny models stand in for them in tests/summarizers and tests/text.
"""

import json
import os
import re
from pathlib import Path

import pytest

CASES = list(
    map(json.loads, Path(__file__).with_name("everyday_texts.jsonl").read_text("utf-8").splitlines())
)


def words(text):
    return set(re.findall(r"[a-z]{4,}", text.lower()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_result_is_right(case, summjax_command, tmp_path):
    (path := tmp_path / case["filename"]).write_text(case["input"], "utf-8")
    command, places = case["command"], {"{}": path, "HEADLINE_RUN": os.environ.get("HEADLINE_RUN")}
    if command[0] == "triples":
        pytest.importorskip("en_core_web_sm")
    if command[0] == "summarize" and command[1] not in ("lead", "lexrank") and not places["HEADLINE_RUN"]:
        pytest.skip("HEADLINE_RUN is not set")

    status, output, _ = summjax_command(*(places.get(word, word) for word in command))

    assert status == 0
    assert output.strip() or case.get("may_refuse")
    assert output.strip() == case.get("equals", output.strip())
    assert case.get("contains", "") in output
    assert case.get("not_contains", "\0") not in output
    assert len(words(output) - words(case["input"])) <= case.get("new_words_at_most", len(output))


def test_a_folder_with_an_unreadable_file_gives_the_other_results_and_then_fails(summjax_command, tmp_path):
    (folder := tmp_path / "pages").mkdir()
    (folder / "a.html").write_text("<script>draw()</script>")
    (folder / "b.txt").write_text("It rained.")
    failure = "error: 1 of 2 files could not be read; the results of the others are complete"
    assert summjax_command("summarize", "lead", folder)[:2] == (failure, "\nIt rained.\n")
    assert summjax_command("keywords", folder, "--together", "-o", tmp_path / "out.txt")[0] == failure
    assert (tmp_path / "out.txt").read_text() == "rained\n"
