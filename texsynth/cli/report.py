"""What a command says while it works."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator

import click


def say(line: str, *, err: bool = False) -> None:
    """One line, whatever a file name in it holds: control characters are shown, not obeyed."""
    shown = re.sub(r"[\0-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], line)
    stream = sys.stderr if err else sys.stdout
    with contextlib.suppress(UnicodeEncodeError):
        print(shown, file=stream, flush=True)
        return
    click.echo(os.fsencode(shown), err=err)  # A name that is not text goes out as it came in.


def complain(line: str) -> None:
    say(f"Error: {line}", err=True)


@contextlib.contextmanager
def progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the number of jobs done. Only a terminal shows the bar."""
    if not (total and sys.stderr.isatty()):
        yield lambda done: None
        return
    from rich import progress  # Slow to import.
    from rich.console import Console

    count = progress.MofNCompleteColumn() if total > 1 else progress.TaskProgressColumn()
    with progress.Progress(
        progress.BarColumn(),
        count,
        progress.TimeElapsedColumn(),
        "gone,",
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=600,  # Seconds. One job on an atlas outlasts the usual thirty.
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)
