"""Messages and progress bars. They go to standard error, so that standard output holds results only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

# Markup is off because names and paths are the user's text.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False)
results = Console(markup=False, highlight=False, emoji=False)
_quiet = ContextVar("quiet", default=False)


def say(text: str, style: str | None = None) -> None:
    messages.print(text, style=style, soft_wrap=True)


def plain_table(*headers: str, justify: Literal["left", "right"] = "right") -> Table:
    """A name, then figures. On a narrow terminal cells fold, so no digit is cut off."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        table.add_column(header, justify=justify if position else "left", overflow="fold")
    return table


@contextmanager
def quietly() -> Iterator[None]:
    """No progress bars, for side work that the user did not ask for."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left. Yields a function that advances it by so many steps."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    if _quiet.get():
        yield lambda _: None
        return
    with Progress(*columns, console=messages, redirect_stdout=False, speed_estimate_period=300) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)
        bar.update(task, completed=total)  # fractions of steps may add up to just under it
