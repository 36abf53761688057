"""Progress on standard error, drawn only where a person is watching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def bar() -> Iterator[Callable[[float, str], None]]:
    """Yields `show(share done, step)`."""
    if not sys.stderr.isatty():
        yield lambda share, step: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=1)
        yield lambda share, step: progress.update(task, completed=share, description=escape(step))
