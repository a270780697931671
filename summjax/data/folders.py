"""Which files of a folder hold a split, by the names that corpora give them."""

import functools
import hashlib
import itertools
import json
import logging
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePath

from summjax.base.errors import InputError
from summjax.data.buckets import is_bucket
from summjax.data.fields import Columns, Record, Wanted
from summjax.data.files import list_folder, plain_name, read_lines
from summjax.data.formats.articles import read_story, read_xsum
from summjax.data.part import SPLIT_NAMES, Part, known_as
from summjax.data.records import read_parallel, read_records

logger = logging.getLogger(__name__)

_TABLE = r"\.(?:jsonl|ndjson|json|csv|tsv|parquet|xlsx)"
_SHARD = r"[-_.]\d+(?:-of-\d+(?:-[0-9a-f]+)?)?"
_TEXT = r"(?:\.filter)?(?:\.txt)?"
_LCSTS_PARTS = {"train": "i", "validation": "ii", "test": "iii"}
_ARTICLE_READERS = {".story": read_story, ".summary": read_xsum}
_ARTICLE_FOLDERS = r"cnn|dailymail|dm|.*stories.*|bbc.summary.data|xsum.*"
_DOWNLOADS_AT_ONCE = 32


class Folder:
    def __init__(self, path: str, columns: Columns) -> None:
        self._path, self._columns = path, columns
        self._list = functools.cache(_listing)

    def find(self, split: str) -> Part | None:
        """From the first layout that has this split."""
        names = f"(?:{SPLIT_NAMES[split]})"
        return (
            self._tables_or_text(split, names)
            or self._parallel(split, self._files(rf"{names}\.document"), self._files(rf"{names}\.summary"))
            or self._records(split, self._files(rf"{names}(?:{_SHARD})?{_TABLE}", "data"))
            or self._records(split, self._files(rf"(?:.*[-_])?\d+{_TABLE}", names, itself=False))
            or self._records(split, self._files(rf"{names}\.bin", "finished_files"))
            or self._records(split, self._files(rf"{names}{_SHARD}\.bin", "finished_files|chunked"))
            or self._records(split, self._files(rf"part_{_LCSTS_PARTS[split]}\.txt", "data"))
            or self._article_part(self._articles(names, itself=False))
            or self._listed_articles(split, names)
        )

    def undivided(self) -> Part | None:
        """Articles that nothing assigns to splits."""
        articles = [] if self._split_lists() else self._articles(_ARTICLE_FOLDERS)
        return None if articles and any(map(self.find, SPLIT_NAMES)) else self._article_part(articles)

    def _tables_or_text(self, split: str, names: str) -> Part | None:
        files = functools.partial(self._files, folders="train|giga")  # Those of Gigaword's archive.
        records = files(rf"{names}(?:{_SHARD})?{_TABLE}")
        sources = files(rf"{names}[._](?:article|src|source){_TEXT}")
        summaries = files(rf"{names}[._](?:title|tgt|target){_TEXT}")
        if split == "test" and not records + sources:
            sources, summaries = files(r"input\.txt"), files(r"task1_ref\d\.txt")
        elif len(summaries) > 1:
            raise self._ambiguous(split, summaries)
        if records and sources:
            raise self._ambiguous(split, records + sources)
        return self._records(split, records) or self._parallel(split, sources, summaries)

    def _records(self, split: str, files: list[str]) -> Part | None:
        if not files:
            return None
        shards = {PurePath(name).stem for name in map(plain_name, files) if re.search(r"\d", name)}
        if len(files) > max(len(shards), 1):
            raise self._ambiguous(split, files)
        return records_part(files, self._columns)

    def _parallel(self, split: str, sources: list[str], summaries: list[str]) -> Part | None:
        if len(sources) > 1:
            raise self._ambiguous(split, sources)
        if sources and summaries:
            read = functools.partial(read_parallel, sources[0], summaries, self._columns.text_encoding)
            return Part(sources[0], sources + summaries, read, f"parallel{self._columns.encoding or ''}")
        # A lone test.summary is more likely a model's output than half a split.
        if sources or (summaries and not plain_name(summaries[0]).endswith(".summary")):
            missing = "summaries" if sources else "sources"
            raise InputError(f"{(sources + summaries)[0]}: the matching file of {missing} is missing")
        return None

    def _articles(self, folders: str, *, itself: bool = True) -> list[str]:
        pattern = rf"(?!\.|(?:{'|'.join(SPLIT_NAMES.values())})\.).*\.(?:story|summary)"
        files = self._files(pattern, folders, itself=itself)
        if len(set(map(plain_name, files))) < len(files):
            places = ", ".join(sorted({str(PurePath(file).parent.name) for file in files}))
            raise InputError(f"{self._path}: holds some articles twice (see {places}); keep one copy")
        return files

    def _split_lists(self) -> list[str]:
        names = "|".join(SPLIT_NAMES.values())
        return self._files(rf"all_(?:{names})\.txt|xsum.*split.*\.json", f"url_lists|{_ARTICLE_FOLDERS}")

    def _listed_articles(self, split: str, names: str) -> Part | None:
        """In the order of See et al.'s list of URLs, or of XSum's list of ids."""
        lists = [file for file in self._split_lists() if re.match(rf"all_{names}\.|xsum", plain_name(file))]
        if not lists or not (articles := self._articles(_ARTICLE_FOLDERS)):
            return None
        if len(lists) > 1:
            raise self._ambiguous(split, lists)
        by_id = {plain_name(file).rpartition(".")[0]: file for file in articles}
        ids = _xsum_ids(lists[0], split) if plain_name(lists[0]).endswith(".json") else _story_ids(lists[0])
        found = {line: by_id[id_] for line, id_ in ids.items() if id_ in by_id}
        if found and len(found) < len(ids):
            logger.warning(
                f"{lists[0]}: {len(ids) - len(found):,} of its {len(ids):,} {split} articles are missing"
            )
        return self._article_part(list(found.values()), lists[0], list(found))

    def _article_part(self, files: list[str], label: str = "", lines: Sequence[int] = ()) -> Part | None:
        if not files:
            return None
        lines = lines or range(1, len(files) + 1)
        read = functools.partial(_read_articles, files, lines, Wanted(self._columns))
        return Part(
            label or files[0].rpartition("/")[0],
            files,
            read,
            f"articles {lines}{self._columns.encoding or ''}",
        )

    def _files(self, pattern: str, folders: str = "", *, itself: bool = True) -> list[str]:
        """The files named by `pattern`, here and up to two folders down, in those named by `folders`."""
        matches, enters = re.compile(pattern).fullmatch, re.compile(folders, re.IGNORECASE).fullmatch

        def search(folder: str, depth: int) -> Iterator[str]:
            files, plain_names, inner = self._list(folder)
            if depth or itself:
                yield from (
                    f"{folder}/{name}" for name in itertools.compress(files, map(matches, plain_names))
                )
            for name in filter(enters, inner) if depth < 2 else ():
                yield from search(f"{folder}/{name}", depth + 1)

        return list(search(self._path.rstrip("/"), 0))

    def _ambiguous(self, split: str, files: list[str]) -> InputError:
        names = ", ".join(PurePath(file).name for file in files[:10])
        return InputError(f"{self._path}: more than one candidate for the {split} split ({names}); keep one")


def _listing(folder: str) -> tuple[list[str], list[str], list[str]]:
    files, folders = list_folder(folder)
    return files, list(map(plain_name, files)), folders


def records_part(files: Sequence[str], columns: Columns) -> Part:
    formats = [PurePath(plain_name(file)).suffix for file in files]
    recipe = f"{formats} {columns}{columns.encoding or ''}"
    return Part(files[0], files, functools.partial(_read_files, files, columns), recipe)


def _read_files(files: Sequence[str], columns: Columns) -> Iterator[Record]:
    return itertools.chain.from_iterable(read_records(file, columns) for file in files)


def _read_articles(files: Sequence[str], lines: Sequence[int], wanted: Wanted) -> Iterator[Record]:
    def read(file: str, line: int) -> Record:
        (record,) = _ARTICLE_READERS[PurePath(plain_name(file)).suffix](file, wanted)
        return record._replace(line=line)

    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        apply = pool.map if is_bucket(files[0]) else map  # A bucket takes long to answer each request.
        step = 8 * _DOWNLOADS_AT_ONCE
        for start in range(0, len(files), step):
            yield from apply(read, files[start : start + step], lines[start : start + step])


def _story_ids(path: str) -> dict[int, str]:
    urls = enumerate(map(str.strip, read_lines(path)), start=1)
    return {line: hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest() for line, url in urls if url}


def _xsum_ids(path: str, split: str) -> dict[int, str]:
    text = "\n".join(read_lines(path))
    try:
        lists = dict(json.loads(text))
        return dict(enumerate(map(str, lists.get(known_as(split, lists), ())), start=1))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path}: expected lists of ids under train, validation and test ({error})"
        ) from error
