"""Where torch runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

from ml_core.errors import Refusal
from ml_core.language import gettext as _

Result = TypeVar("Result")


def resolve(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    usable = {"cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))}
    if name.replace("cuda", "cuda:0") not in usable and name not in usable:
        raise Refusal(_("This computer has no device %(name)s; use auto or cpu.") % {"name": name})
    return torch.device(name)


@contextmanager
def repeatable(seed: int, device: torch.device) -> Iterator[None]:
    with (
        torch.random.fork_rng([device] if device.type == "cuda" else []),
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
    ):
        torch.manual_seed(seed % 2**63)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """For a network so small that threads would spend their time waiting for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def in_parts(work: Callable[[slice], Result], count: int, most: int) -> list[Result]:
    """Work through `count` items, `most` at once, and half as many whenever memory runs out."""
    results, done = [], 0
    while done < count:
        most = min(most, count - done)
        try:
            results.append(work(slice(done, done + most)))
            done += most
        except torch.OutOfMemoryError:
            if not (most := most // 2):
                raise
    return results


def replayed(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """On CUDA, the step as one recorded graph: a small network otherwise waits on Python.

    Recording needs the step's lazy set-up done, so it is first run a few times.
    """
    if device.type != "cuda":
        return step
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
    stream.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(stream):
        for _round in range(3):
            step()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay
