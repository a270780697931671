"""The look of tables in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

_UNLIMITED_WIDTH = 10_000


def new_table(first: str, *headers: str) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column(first)
    for header in headers:
        table.add_column(header, justify="right")
    return table


def plain_console() -> Console:
    # Names come from users, so nothing is markup; and a narrow terminal must not cut digits off.
    return Console(markup=False, emoji=False, highlight=False, width=_UNLIMITED_WIDTH)


def number(value: float | None, digits: int = 2, missing: str = "n/a") -> str:
    return missing if value is None else f"{value:.{digits}f}"
