"""Having a Dask cluster do the work on each photo."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lesionseg.errors import LesionsegError, missing_extra
from lesionseg.parallel import Workers

CONNECT_S = 15


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """The scheduler gives the work of a worker that dies to another."""
    try:
        import distributed
    except ModuleNotFoundError as error:
        raise missing_extra("--scheduler", "cluster", error) from error
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
        client.wait_for_workers(1, CONNECT_S)
    except (OSError, ValueError, distributed.exceptions.WorkerStartTimeoutError) as error:
        raise LesionsegError(f"No Dask worker answers at {address}: {error}") from error

    def run(work: Callable[[], object]) -> object:
        try:
            return client.submit(_call, _Sealed(work), pure=False).result()
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise ConnectionError(f"The cluster could not finish its work: {error}") from error

    with client:
        # Twice as many as it has threads, so that none waits while a result travels.
        yield Workers(run, 2 * sum(client.nthreads().values()), remote=True)


class _Sealed:
    """Dask would take a task's own tuples and dataclasses apart in search of futures."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.work = work


def _call(sealed: _Sealed) -> object:
    return sealed.work()
