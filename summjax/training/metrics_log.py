"""A run's metrics, as JSON Lines and TensorBoard events."""

import contextlib
import json
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary

from summjax.base.errors import writing_to
from summjax.data.files import is_bucket
from summjax.devices import hosts
from summjax.runs.folder import write_files

_RECORDS, _EVENTS = "metrics.jsonl", "tensorboard"


class MetricsLog(contextlib.ExitStack):
    """Only the primary host keeps one. A bucket can't append, so there `publish` uploads local files."""

    def __init__(self, folder: Path, first_step: int) -> None:
        super().__init__()
        self._folder, self._first_step, self._writes = folder, first_step, hosts.is_primary()

    def __enter__(self) -> Self:
        if not self._writes:
            return self
        remote = is_bucket(self._folder)
        self._local = Path(self.enter_context(tempfile.TemporaryDirectory()) if remote else self._folder)
        self.enter_context(writing_to(self._local))
        write_files(self._local, {_RECORDS: self._earlier_records()})
        self._records = self.enter_context((self._local / _RECORDS).open("ab", buffering=0))
        (self._local / _EVENTS).mkdir(exist_ok=True)
        # Not SummaryWriter: a full disk kills its thread, and then its queue blocks for ever.
        self._events = EventsWriter(str(self._local / _EVENTS / "events"))
        self.callback(self._events.close)
        self._write_event(self._first_step + 1, session_log=SessionLog(status=SessionLog.START))
        return self

    def record(self, step: int, split: str, metrics: dict[str, float]) -> None:
        if self._writes:
            self._records.write(f"{json.dumps({'step': step, 'split': split, **metrics})}\n".encode())
            values = [{"tag": f"{split}/{name}", "simple_value": value} for name, value in metrics.items()]
            self._write_event(step, summary=Summary(value=values))

    def publish(self) -> None:
        if self._writes and is_bucket(self._folder):
            names = [_RECORDS, *(f"{_EVENTS}/{path.name}" for path in (self._local / _EVENTS).iterdir())]
            write_files(self._folder, {name: (self._local / name).read_bytes() for name in names})

    def _write_event(self, step: int, **content: object) -> None:
        self._events.write_event(Event(wall_time=time.time(), step=step, **content))
        self._events.flush()

    def _earlier_records(self) -> bytes:
        """A killed run may have logged past its last checkpoint, in steps that will be done again."""
        kept = (record for record in read_metrics(self._folder) if record["step"] <= self._first_step)
        return "".join(f"{json.dumps(record)}\n" for record in kept).encode()


def read_metrics(folder: Path) -> list[dict[str, Any]]:
    """What `MetricsLog.record` wrote. An export has nothing."""
    path, records = folder / _RECORDS, []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError):  # A kill may have cut the line.
            records.append(json.loads(line))
    return records
