"""Where mutants run: on this machine's cores, or on a Dask cluster. On both, each thread drives a Worker."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from itertools import batched
from math import ceil
from pickle import PicklingError
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from estelle.support.diagnostics import InputError, OptionError
from estelle.support.machine import usable_cores
from estelle.support.settings import Limits
from estelle.support.stops import Cause, Stopped
from estelle.support.watch import Watch, memory_limit
from fcce.workers.worker import Lost, Worker

Submit = Callable[[Sequence[Any]], list[Any]]
"""From the items to their futures."""
_POLL_SECONDS = 0.1
_CONNECT_SECONDS = 10
_WORKER_BYTES = 250 << 20
"""By default, there are no more workers than can each have this."""
_BLAMED = Lost("the cluster's workers died each time that they ran it")

_workers: dict[tuple[str, int], Worker] = {}
"""The Worker of each run and thread. Under Dask, each of its processes has such a table."""


def _call(run: str, pickled_function: bytes, seconds: float, item: object) -> Any:
    key = run, threading.get_ident()
    return _workers.setdefault(key, Worker(pickled_function, seconds)).call(item)


def _dismiss(run: str) -> None:
    for key in [key for key in list(_workers) if key[0] == run]:
        if worker := _workers.pop(key, None):
            worker.close()


class Executor(ABC):
    def map[Item, Answer](
        self, function: Callable[[Item], Answer], items: Sequence[Item], seconds: float, watch: Watch
    ) -> Generator[tuple[Item, Answer | Lost]]:
        """Each item with its result, as they come. Raises Stopped when the watch says so."""
        if not items:
            return
        try:
            pickled_function = cloudpickle.dumps(function)
        except (TypeError, ValueError, PicklingError) as error:
            yield from self._map_unpicklable(function, items, watch, error)
            return
        done: SimpleQueue[tuple[Item, Any]] = SimpleQueue()
        with self._running(os.urandom(8).hex(), pickled_function, seconds) as submit:
            futures = submit(items)
            for item, future in zip(items, futures, strict=True):
                future.add_done_callback(lambda future, item=item: done.put((item, future)))
            left = len(items)
            while left:
                watch.poll()
                self._require_workers()
                with suppress(Empty):
                    item, future = done.get(timeout=_POLL_SECONDS)
                    left -= 1
                    yield item, self._result(future)

    @abstractmethod
    def _running(
        self, run: str, pickled_function: bytes, seconds: float
    ) -> AbstractContextManager[Submit]: ...

    @abstractmethod
    def _map_unpicklable[Item, Answer](
        self, function: Callable[[Item], Answer], items: Sequence[Item], watch: Watch, error: Exception
    ) -> Iterator[tuple[Item, Answer]]: ...

    def _require_workers(self) -> None:
        return

    def _result(self, future: Any) -> Any:
        return future.result()


class Cores(Executor):
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs

    def _map_unpicklable[Item, Answer](
        self, function: Callable[[Item], Answer], items: Sequence[Item], watch: Watch, error: Exception
    ) -> Iterator[tuple[Item, Answer]]:
        """In this process, one at a time."""
        for item in items:
            watch.poll()
            yield item, function(item)

    @contextmanager
    def _running(self, run: str, pickled_function: bytes, seconds: float) -> Iterator[Submit]:
        """Each worker has a lane of neighbours, which are often alike, and then helps from another's end."""
        threads, lanes = ThreadPoolExecutor(self.jobs), list[deque[tuple[object, Future[Any]]]]()

        def drive(lane: deque[tuple[object, Future[Any]]]) -> None:
            with suppress(IndexError):
                while True:
                    item, future = lane.popleft() if lane else max(lanes, key=len).pop()
                    try:
                        future.set_result(_call(run, pickled_function, seconds, item))
                    except BaseException as error:
                        future.set_exception(error)

        def submit(items: Sequence[object]) -> list[Future[Any]]:
            futures = [Future[Any]() for _ in items]
            lanes.extend(
                map(
                    deque,
                    batched(zip(items, futures, strict=True), ceil(len(items) / self.jobs), strict=False),
                )
            )
            threads.map(drive, lanes)
            return futures

        try:
            yield submit
        finally:
            for lane in lanes:
                lane.clear()
            _dismiss(run)
            threads.shutdown()
            _dismiss(run)  # A thread may have been about to start its worker.


class Cluster(Executor):
    """Its machines need the same version of fcce."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--cluster needs Dask: pip install distributed") from None
        self._dask, self._address = distributed, address
        self._client: Any = None
        self._had_workers = 0.0

    def _map_unpicklable[Item, Answer](
        self, function: Callable[[Item], Answer], items: Sequence[Item], watch: Watch, error: Exception
    ) -> Iterator[tuple[Item, Answer]]:
        raise OptionError("cluster", f"the primitives cannot be sent ({error})", "give them as a file")

    def _require_workers(self) -> None:
        """A worker that died may be started again, so this waits a while."""
        if (idle := time.monotonic() - self._had_workers) > 1 and self._client.nthreads():
            self._had_workers = time.monotonic()
        elif idle > _CONNECT_SECONDS:
            problem = f"the scheduler at {self._address} has had no workers for {_CONNECT_SECONDS} s"
            raise OptionError("cluster", problem, f"start some with `dask worker {self._address}`")

    def map[Item, Answer](
        self, function: Callable[[Item], Answer], items: Sequence[Item], seconds: float, watch: Watch
    ) -> Generator[tuple[Item, Answer | Lost]]:
        """Dask blames every task of a worker that dies, so each of those gets another chance alone."""
        blamed = []
        with closing(super().map(function, items, seconds, watch)) as results:
            for item, result in results:
                if result is _BLAMED:
                    blamed.append(item)
                else:
                    yield item, result
        for item in blamed:
            yield from super().map(function, [item], seconds, watch)

    @contextmanager
    def _running(self, run: str, pickled_function: bytes, seconds: float) -> Iterator[Submit]:
        try:
            client = self._dask.Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--cluster: no scheduler answers at {self._address}: {error}") from None
        self._client, self._had_workers = client, time.monotonic()
        with client:
            # As a task and not as scattered data, it is made again if the workers that hold it die.
            shared, futures = client.submit(bytes, pickled_function, pure=False), []

            def submit(items: Sequence[object]) -> list[Any]:
                for item in map(cloudpickle.dumps, items):
                    futures.append(client.submit(_call_pickled, run, shared, seconds, item, pure=False))
                return futures

            try:
                yield submit
            finally:
                with suppress(OSError):
                    client.cancel(futures)
                    client.run(_dismiss, run, on_error="ignore")

    def _result(self, future: Any) -> Any:
        try:
            return future.result()
        except self._dask.KilledWorker:
            return _BLAMED
        except (self._dask.CancelledError, ConnectionError) as error:
            raise Stopped(Cause.OTHER, f"the cluster gave up: {error}") from None


def executor_for(limits: Limits, cluster: str | None, jobs: int | None = None) -> tuple[Executor, int | None]:
    """With how many workers share a machine, unless that is for each machine to say."""
    if cluster:
        return Cluster(cluster), None
    jobs = local_jobs(limits, jobs)
    return Cores(jobs), jobs


def local_jobs(limits: Limits, jobs: int | None) -> int:
    return jobs or limits.jobs or max(1, int(min(usable_cores(), memory_limit(limits) / _WORKER_BYTES)))


def share_of(limits: Limits, jobs: int | None) -> Limits:
    """The limits of one worker: a core, and its part of the memory."""
    memory = 0 if limits.memory == 0 else int(memory_limit(limits)) // (jobs or usable_cores())
    return replace(limits, configurations=0, seconds=0, memory=memory, jobs=1)


def _call_pickled(run: str, pickled_function: bytes, seconds: float, pickled_item: bytes) -> Any:
    """Dask would look inside an item that is a tuple."""
    return _call(run, pickled_function, seconds, cloudpickle.loads(pickled_item))
