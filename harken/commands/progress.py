"""Progress on standard error, drawn only where a person is watching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def bar(*, beside_results: bool = False) -> Iterator[Callable[[float, str], None]]:
    """Yields `show(share done, step)`. Results that appear on the screen are progress enough."""
    if not sys.stderr.isatty() or (beside_results and sys.stdout.isatty()):
        yield lambda share, step: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=not beside_results) as progress:
        task = progress.add_task("", total=1)
        yield lambda share, step: progress.update(task, completed=share, description=escape(step))
