"""A long `summarize -o` continues where it stopped."""

import gzip
import subprocess

import pytest

from summjax import InputError
from summjax.api.writing import write_summaries
from summjax.base.summarizer import Summarizer, Summary
from summjax.data.journal import Journal
from tests.processes import finish, start, wait_until

TEXTS = ["one", "", "three\nlines", "四", "five"]
LINES = "ONE\n\nTHREE LINES\n四\nFIVE\n"


class Shouting(Summarizer):
    def __init__(self, stop_at=None):
        self.stop_at, self.seen = stop_at, []

    def _stream(self, texts, sentences, tokenized, options):
        for text in texts:
            if text == self.stop_at:
                raise KeyboardInterrupt
            self.seen.append(text)
            yield Summary(text.upper())


@pytest.fixture
def interrupted(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_summaries(Shouting("五"), [*TEXTS[:4], "五"], tmp_path / "out.txt.gz", False)
    assert not (tmp_path / "out.txt.gz").exists()
    return tmp_path / "out.txt.gz"


def test_only_what_is_missing_or_cut_short_is_done_again(interrupted):
    (journal,) = interrupted.parent.iterdir()
    journal.write_bytes(journal.read_bytes()[:-2])
    write_summaries(model := Shouting(), TEXTS, interrupted, False)
    assert model.seen == TEXTS[3:]
    assert gzip.decompress(interrupted.read_bytes()).decode() == LINES
    assert list(interrupted.parent.iterdir()) == [interrupted]


@pytest.mark.parametrize(
    ("identity", "options", "texts", "reused"),
    [
        ("another model", {}, TEXTS, 0),
        ("", {"beam_size": 2}, TEXTS, 0),
        ("", {}, ["one", "two", *TEXTS[2:]], 1),
        ("", {}, TEXTS[:2], 2),
    ],
)
def test_no_line_is_reused_for_another_model_option_or_text(interrupted, identity, options, texts, reused):
    write_summaries(model := Shouting().identified_by(lambda: identity), texts, interrupted, False, **options)
    assert model.seen == texts[reused:]
    assert gzip.decompress(interrupted.read_bytes()).count(b"\n") == len(texts)


def test_a_second_writer_of_the_same_file_is_refused(tmp_path):
    with Journal(tmp_path / "out.txt", "job"), pytest.raises(InputError, match="another process is writing"):
        write_summaries(Shouting(), TEXTS, tmp_path / "out.txt", False)
    assert list(tmp_path.iterdir()) == []


def test_the_command_continues_after_sigkill(tmp_path):
    lines = [f"Story {number} begins here." for number in range(5000)]
    command = ["-m", "summjax", "summarize", "lead", "--lines", "-o", tmp_path / "out.txt"]
    journal, process = tmp_path / ".out.txt.partial", start(*command, stdin=subprocess.PIPE)
    process.stdin.write("".join(f"{line}\n" for line in lines))
    process.stdin.flush()
    wait_until(lambda: journal.exists() and journal.stat().st_size > 100, [process])
    process.kill()
    process.wait()
    (tmp_path / "in.txt").write_text("\n".join(lines))
    ((status, _, log),) = finish([start(*command, tmp_path / "in.txt")])
    assert (status, (tmp_path / "out.txt").read_text().splitlines()) == (0, lines)
    assert "Continuing" in log
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.txt"]
