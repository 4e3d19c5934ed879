"""A parallel map of independent runs over local processes, or over a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence

import joblib

from semattn.errors import SemattnError, Unavailable

_TURN = threading.Lock()


def spread[T](tasks: Sequence[Callable[[], T]], jobs: int, scheduler: str | None) -> Iterator[T]:
    """Each task's result, in order."""
    if not scheduler:
        # joblib replaces a worker whose memory has grown, as a loaded model makes it do.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield from joblib.Parallel(jobs, return_as="generator", batch_size=1)(
            joblib.delayed(task)() for task in tasks
        )
        return
    try:
        from distributed import Client
    except ImportError:
        raise Unavailable(
            "A scheduler needs Dask. Install it with: pip install distributed"
        ) from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise SemattnError(f"No Dask scheduler answers at {scheduler}.") from None
    with client:
        for future in [client.submit(_alone, task, pure=False) for task in tasks]:
            yield future.result()


def _alone[T](task: Callable[[], T]) -> T:
    """torch's seed belongs to the process, so a worker's threads must take turns."""
    with _TURN:
        return task()
