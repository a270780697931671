"""The real corpora that benchmarks run on, found through SUMMJAX_DATA."""

import json
import os
import random
import sys
from pathlib import Path

from summjax.data.corpus import Corpus


def data_root() -> Path:
    if "SUMMJAX_DATA" not in os.environ:
        sys.exit("error: set SUMMJAX_DATA to the folder that holds gigaword, headline_mix and cnndm")
    return Path(os.environ["SUMMJAX_DATA"]).resolve()


def headline_corpus(folder: Path) -> Path:
    """Links headline_mix's training split and Gigaword's other two into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for corpus, split in (("headline_mix", "train"), ("gigaword", "validation"), ("gigaword", "test")):
        for file in (data_root() / corpus).glob(f"{split}.*"):
            (folder / file.name).unlink(missing_ok=True)
            (folder / file.name).symlink_to(file)
    return folder


def held_out(data: Path, folder: Path, count: int) -> Path:
    """The training split of `data`, with `count` random pairs moved to a validation split."""
    records = list(Corpus.open(data).split("train"))
    random.Random(0).shuffle(records)
    folder.mkdir(parents=True)
    for split, part in (("validation", records[:count]), ("train", records[count:])):
        lines = (json.dumps({"source": each.source, "summary": each.summaries[0]}) + "\n" for each in part)
        (folder / f"{split}.jsonl").write_text("".join(lines))
    return folder
