"""Messages and progress bars. They go to standard error, so that standard output holds results only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

# Markup is off because names and paths are the user's text.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False)
results = Console(markup=False, highlight=False, emoji=False)


def say(text: str, style: str | None = None) -> None:
    messages.print(text, style=style, soft_wrap=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left. Yields a function that advances it by so many steps."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    with Progress(*columns, console=messages, redirect_stdout=False, speed_estimate_period=300) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)
