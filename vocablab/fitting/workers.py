"""Computing fits: in this process, in a pool of processes, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec
from typing import Any

import torch

from vocablab.data.tasks import Task
from vocablab.fitting.measure import measure
from vocabscale.errors import InputError
from vocabtool.gated.held_out import Method


def fit_all(
    jobs: Mapping[str, tuple[Task, Method]], workers: int, scheduler: str | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each job's key and measurements, as it ends. A failure is raised once the others have."""
    if not jobs or (workers == 1 and not scheduler):
        yield from ((key, measure(*job)) for key, job in jobs.items())
        return
    with ExitStack() as stack:
        submit = _cluster(scheduler, stack) if scheduler else _pool(workers).submit
        futures = {submit(measure, *job): key for key, job in jobs.items()}
        for future in futures:
            stack.callback(future.cancel)  # if interrupted, start nothing more
        for future in as_completed(futures):
            if not future.exception():
                yield futures[future], future.result()
        for future in futures:
            future.result()


@cache
def _pool(workers: int) -> ProcessPoolExecutor:
    """It lasts as long as the process, so that each worker loads a model once."""
    threads = max(1, min(torch.get_num_threads(), (os.cpu_count() or 1) // workers))
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(workers, context, torch.set_num_threads, (threads,))


def _cluster(address: str, stack: ExitStack) -> Callable[..., Future]:
    if not find_spec("distributed"):
        raise InputError('The parameter `scheduler` needs Dask: pip install ".[cluster]".')
    from distributed import Client

    try:
        client = stack.enter_context(Client(address, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
    return client.get_executor(pure=False).submit
