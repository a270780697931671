"""How fast each format is read, and in how much memory.

    uv run python -m benchmarks.formats [--pairs 1000000]

The pairs are generated, and of Gigaword's size. Each file is read by a process of its own, imports included.
"""

import argparse
import csv
import json
import struct
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.preparation import in_new_process, write_corpus
from summjax.base.memory import peak_resident_bytes
from summjax.data.fields import Record, Wanted
from summjax.data.formats.examples import parse_examples, read_array_record, read_tfrecord
from summjax.data.records import read_parallel, read_records

FILES = {
    "parallel text": "train.article.txt",
    "JSON Lines": "a.jsonl",
    "CSV": "a.csv",
    "TSV": "a.tsv",
    "Parquet": "a.parquet",
    "`.bin`": "a.bin",
    "TFRecord": "a.tfrecord",
    "ArrayRecord": "a.array_record",
    "LCSTS": "PART_I.txt",
}


def write_formats(folder: Path, count: int) -> None:
    import pyarrow
    from array_record.python.array_record_module import ArrayRecordWriter
    from google_crc32c import value as crc32c
    from pyarrow import parquet
    from tensorflow_datasets.proto import tf_example_pb2

    write_corpus(folder, count, "tokenized")
    # Most real sentences have a comma, and so need quotes in CSV.
    pairs = [
        (one.source.replace(" ", " , ", 1), *one.summaries) for one in records(folder / "train.article.txt")
    ]
    rows = [{"source": source, "summary": summary} for source, summary in pairs]
    (folder / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "a.parquet")
    for name, separator in (("a.csv", ","), ("a.tsv", "\t")):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([("source", "summary"), *pairs])
    document = "<doc id=0>\n<summary>\n{1}\n</summary>\n<short_text>\n{0}\n</short_text>\n</doc>\n"
    (folder / "PART_I.txt").write_text("".join(document.format(*pair) for pair in pairs))

    def checksum(data: bytes) -> bytes:
        crc = crc32c(data)
        return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    arrays = ArrayRecordWriter(str(folder / "a.array_record"), "group_size:1")  # As TFDS writes them.
    with (folder / "a.bin").open("wb") as plain, (folder / "a.tfrecord").open("wb") as checked:
        for row in rows:
            example = tf_example_pb2.Example()
            for name, text in row.items():
                example.features.feature[name].bytes_list.value.append(text.encode())
            data = example.SerializeToString()
            length = struct.pack("<Q", len(data))
            plain.write(length + data)
            checked.write(length + checksum(length) + data + checksum(data))
            arrays.write(data)
    arrays.close()


def records(path: Path) -> Iterator[Record]:
    if path.name == "train.article.txt":
        return read_parallel(path, [path.with_name("train.title.txt")])
    if shard := {".tfrecord": read_tfrecord, ".array_record": read_array_record}.get(path.suffix):
        return parse_examples(str(path), shard(path), Wanted())
    return read_records(path)


def read(path: Path) -> tuple[float, int]:
    """Records for each second of processor time, and the peak memory."""
    start = time.process_time()
    rate = sum(1 for _ in records(path)) / (time.process_time() - start)
    return rate, peak_resident_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        write_formats(Path(scratch), parser.parse_args().pairs)
        print("| format | pairs a CPU second | peak memory |\n|---|---|---|")
        for name, file in FILES.items():
            _, (rate, memory) = in_new_process(read, Path(scratch, file))
            print(f"| {name} | {round(rate, -3):,.0f} | {memory / 1e6:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
