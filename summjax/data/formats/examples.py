"""`tf.Example` records, without TensorFlow: See et al.'s `.bin` files and the shards of TFDS."""

import itertools
import re
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from summjax.base.errors import InputError
from summjax.data.fields import Chosen, FieldError, Record, Wanted
from summjax.data.files import (
    COMPRESSED_SUFFIXES,
    MAX_LINE_CHARACTERS,
    PathLike,
    local_copy,
    open_bytes,
    open_decompressed,
)

_MAX_RECORD_BYTES = 4 * MAX_LINE_CHARACTERS
_BATCH_RECORDS = 1024
_LISTS_OF_REFERENCES = ("summaries", "references")
_TAGGED = ("<s>", "<p>", "<d>")
_SENTENCE = re.compile(r"<s>(.*?)(?:</s>|\Z)", re.DOTALL)


def read_bin(path: PathLike, wanted: Wanted) -> Iterator[Record]:
    """The format of textsum and the pointer-generator."""
    for source, summaries, number in parse_examples(str(path), _framed(path, checksums=False), wanted):
        yield Record(_untagged(source), tuple(map(_untagged, summaries)), number)


def _untagged(text: str) -> str:
    if not text.lstrip().startswith(_TAGGED):
        return text
    return "\n".join(filter(None, map(str.strip, _SENTENCE.findall(text))))


def parse_examples(place: str, serialized: Iterable[bytes], wanted: Wanted) -> Iterator[Record]:
    from google.protobuf.message import DecodeError
    from tensorflow_datasets.proto import tf_example_pb2

    chosen, parse = None, tf_example_pb2.Example.FromString
    for number, data in enumerate(serialized, start=1):
        try:
            features = parse(data).features.feature
            chosen = chosen or wanted.choose(sorted(features))
            yield _record(features, chosen, number)
        except FieldError as error:
            raise InputError(f"{place}, record {number}: {error}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{place}, record {number}: not UTF-8 text") from error
        except DecodeError as error:
            raise InputError(f"{place}, record {number}: damaged, or not a tf.Example") from error


def _record(features: Any, chosen: Chosen, number: int) -> Record:
    source, summaries = _texts(features, chosen.source), _texts(features, chosen.summary)
    if len(summaries) == 1 or (summaries and str(chosen.summary).lower() in _LISTS_OF_REFERENCES):
        return Record("\n".join(source), summaries, number)
    return Record("\n".join(source), ("\n".join(summaries),), number)


def _texts(features: Any, name: str | None) -> tuple[str, ...]:
    if name is None:
        return ()
    feature = features[name]
    values = feature.bytes_list.value
    if len(values) == 1:
        return (values[0].decode(),)
    if feature.WhichOneof("kind") not in ("bytes_list", None):
        raise FieldError(
            f"{name} must be text, not a number; name the texts with --source-column and --summary-column"
        )
    return tuple(value.decode() for value in values)


def read_tfrecord(path: PathLike) -> Iterator[bytes]:
    return _framed(path, checksums=True)


def _framed(path: PathLike, *, checksums: bool) -> Iterator[bytes]:
    """Records that each follow their length. TFRecord adds a checksum to both."""
    from google_crc32c import value as crc32c

    header = struct.Struct("<Q4x" if checksums else "<Q")
    # By name only: a first record of 35,615 bytes starts just as gzip does.
    is_compressed = str(path).lower().endswith(COMPRESSED_SUFFIXES)
    with open_decompressed(path) if is_compressed else open_bytes(path) as file:
        for number in itertools.count(1):
            if not (start := file.read(header.size)):
                return
            length = header.unpack(start)[0] if len(start) == header.size else _MAX_RECORD_BYTES + 1
            if length > _MAX_RECORD_BYTES or len(data := file.read(length)) < length:
                raise InputError(f"{path}, record {number}: the file is cut short, or holds no tf.Examples")
            if checksums:
                crc = crc32c(data)
                masked = (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF
                if int.from_bytes(file.read(4), "little") != masked:
                    raise InputError(f"{path}, record {number}: the file is damaged (wrong checksum)")
            yield data


def read_array_record(path: PathLike) -> Iterator[bytes]:
    from array_record.python.array_record_module import ArrayRecordReader

    with local_copy(path) as local:
        reader = ArrayRecordReader(str(local), "max_parallelism:0")
        try:
            count = reader.num_records()
            for start in range(0, count, _BATCH_RECORDS):
                yield from reader.read(start, min(start + _BATCH_RECORDS, count))
            reader.close()
        except RuntimeError as error:
            raise InputError(f"{path}: the file is missing or damaged ({error})") from error
