"""Times `summjax score` against ROUGE-1.5.5 and rouge-score, and checks that the scores are equal.

    .ci/install-oracles
    uv run --group oracles python -m benchmarks.scoring DATA [perl] [rouge-score] [scaling]

DATA holds the test sets and, in system_outputs/, the outputs that their papers released.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import run_summjax
from summjax.data.records import read_summaries

# Not imported as tests.metrics, because rouge-metric installs a package called tests.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests/metrics"))
import perl_rouge

_CNNDM = "system_outputs/cnndm_see2017"


def run_score(*arguments: object, repeats: int = 3) -> tuple[str, float, float]:
    """What the command prints, the median seconds of the whole process, and its peak megabytes."""
    runs = [run_summjax("score", *arguments) for _ in range(repeats)]
    return runs[-1].output, statistics.median(run.seconds for run in runs), runs[-1].peak_bytes / 2**20


def read(path: Path) -> list[tuple[str, ...]]:
    return [texts for _, texts in read_summaries(path)]


def released_outputs(data: Path) -> Iterator[tuple[Path, Path, str]]:
    """Each system's summaries, their references and the protocol."""
    for path in sorted(data.glob("system_outputs/*/*.xz")):
        corpus = path.parent.name.split("_")[0]
        if path.name.startswith(("reference", "cased_")):
            continue
        references = (
            path.with_name("reference.jsonl.xz") if corpus == "cnndm" else data / corpus / "test.jsonl.xz"
        )
        yield path, references, corpus.replace("duc2003", "duc2004")


def run_perl(summaries: Path, references: Path, protocol: str, saved: Path) -> tuple[str, float]:
    """What the script prints, and its seconds. Writing its input files is not counted."""
    if not saved.exists():
        with tempfile.TemporaryDirectory() as name:
            perl_rouge.write_inputs(Path(name), [texts[0] for texts in read(summaries)], read(references))
            perl_rouge.write_data(Path(name))
            start = time.perf_counter()
            printed = perl_rouge.run_script(Path(name), perl_rouge.PAPERS_FLAGS[protocol])
            saved.write_text(json.dumps({"printed": printed, "seconds": time.perf_counter() - start}))
    run = json.loads(saved.read_text())
    return run["printed"], run["seconds"]


def against_perl(data: Path, saved: Path) -> Iterator[bool]:
    for summaries, references, protocol in released_outputs(data):
        name = f"{summaries.parent.name}-{summaries.name.split('.')[0]}"
        theirs, their_seconds = run_perl(summaries, references, protocol, saved / f"{name}.json")
        ours, seconds, _ = run_score(summaries, references, "--protocol", protocol, "--perl-layout")
        kind, averages = "R" if protocol == "duc2004" else "F", perl_rouge.averages(ours)
        scores = "/".join(f"{averages[f'ROUGE-{n} {kind}']:.2f}" for n in "12L")
        verdict = _verdict(their_seconds, seconds, ours == theirs)
        print(f"{name:42} {scores:17} Perl {their_seconds:5.1f} s, {verdict}")
        yield ours == theirs


def against_rouge_score(data: Path) -> Iterator[bool]:
    from rouge_score.rouge_scorer import RougeScorer

    names = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
    # The tokenizers differ on other letters by design, so both get the same ASCII text.
    summaries, references = (
        [texts[0].encode("ascii", "replace").decode() for texts in read(data / _CNNDM / f"{name}.jsonl.xz")]
        for name in ("pointer-gen-cov", "reference")
    )
    scorer = RougeScorer(names, use_stemmer=True)
    start = time.perf_counter()
    theirs = list(map(scorer.score, references, summaries))
    their_seconds = time.perf_counter() - start
    printed, seconds, _ = _score_texts(summaries, references, "--json", repeats=3)
    ours = json.loads(printed)
    equal = all(
        abs(ours[name][field] - 100 * statistics.fmean(example[name][k] for example in theirs)) < 1e-9
        for name in names
        for k, field in enumerate(("precision", "recall", "f1"))
    )
    print(f"no protocol: rouge-score's loop {their_seconds:.1f} s, {_verdict(their_seconds, seconds, equal)}")
    yield equal


def scaling(data: Path) -> None:
    sides = [
        [texts[0] for texts in read(data / _CNNDM / f"{name}.jsonl.xz")]
        for name in ("pointer-gen-cov", "reference")
    ]
    for copies in (1, 4, 18):
        summaries, references = (side * copies for side in sides)
        _, seconds, megabytes = _score_texts(summaries, references, "--protocol", "cnndm")
        print(f"cnndm, {len(summaries):7,} summaries: {seconds:5.1f} s, {megabytes:.0f} MB")
    summaries, references = ([" ".join(" ".join(side).split()[:20_000])] for side in sides)
    _, seconds, megabytes = _score_texts(summaries, references, "--protocol", "xsum")
    print(f"xsum, one line of 20,000 words against another: {seconds:.1f} s, {megabytes:.0f} MB")


def _score_texts(
    summaries: list[str], references: list[str], *flags: str, repeats: int = 1
) -> tuple[str, float, float]:
    with tempfile.TemporaryDirectory() as name:
        paths = Path(name, "summaries.jsonl"), Path(name, "references.jsonl")
        for path, texts in zip(paths, (summaries, references), strict=True):
            path.write_text("".join(json.dumps({"summary": text}) + "\n" for text in texts))
        return run_score(*paths, *flags, repeats=repeats)


def _verdict(their_seconds: float, seconds: float, equal: bool) -> str:
    return f"summjax {seconds:.2f} s, {their_seconds / seconds:.1f}x, {'equal' if equal else 'DIFFERENT'}"


def main() -> None:
    all_parts = ["perl", "rouge-score", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=all_parts)
    parser.add_argument(
        "--perl-runs", type=Path, help="a folder in which to keep, and find, the script's runs"
    )
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(all_parts):
        parser.error(f"the parts are {', '.join(all_parts)}")
    if not (arguments.data / _CNNDM).is_dir():
        parser.error(f"{arguments.data / _CNNDM} is missing")
    equal: list[bool] = []
    if "perl" in arguments.parts:
        with tempfile.TemporaryDirectory() as name:
            saved = arguments.perl_runs or Path(name)
            saved.mkdir(parents=True, exist_ok=True)
            equal += against_perl(arguments.data, saved)
    if "rouge-score" in arguments.parts:
        equal += against_rouge_score(arguments.data)
    if "scaling" in arguments.parts:
        scaling(arguments.data)
    sys.exit(0 if all(equal) else "some scores differ")


if __name__ == "__main__":
    main()
