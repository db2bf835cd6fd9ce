"""The thread on which one context runs."""

from __future__ import annotations

import math
import threading
import time
from concurrent import futures
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, Callable

from replies import Hung, Json, Refusal, SdkError, named_message

# Reuses idle threads, and is large enough that stuck calls and held requests make nothing wait.
POOL = futures.ThreadPoolExecutor(max_workers=10_000)


class Lane:
    """Runs a context's calls, and the callbacks of its futures, one after another on one thread.

    The SDK needs that, as its assigner works only on the thread that made it. It also tells which call an event
    belongs to, and when the SDK has done reacting to a future.

    Without `own_thread` it borrows its maker's, which saves two thread switches for each call. It then works only
    during calls, and another thread must watch `overdue` and `stop` it.
    """

    def __init__(self, *, own_thread: bool = True) -> None:
        self.stopped = threading.Event()
        # Done once the SDK has reacted to its first future, even if it swallowed an exception and stays not ready.
        self.first_delivery: Future[None] = Future()
        self.hold_first_delivery = 0.0
        self.hung = False
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._own_thread = own_thread
        self._thread = None if own_thread else threading.get_ident()
        self._deadline = math.inf
        # Where the running job's events go, and those of the futures that it starts. None is the background.
        self._now: list[Json] | None = None
        self._later: list[Json] | None = None
        self._background: list[Json] = []
        self._background_grew = threading.Condition()
        if own_thread:
            POOL.submit(self._run, lambda: False)

    def _run(self, done: Callable[[], bool]) -> None:
        self._thread = threading.get_ident()
        while not done() and (job := self._jobs.get()):
            job()

    def overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def call(self, sdk_call: Callable[[], object], events: list[Json], timeout: float, *, wait: bool = True) -> Any:
        """Makes one SDK call. With `wait`, a future that it returns is part of the call."""
        outcome: Future[object] = Future()

        def job() -> None:
            self._now, self._later = events, (events if wait else None)
            value = _attempt(sdk_call)
            if wait and value.exception() is None and isinstance(value.result(), Future):
                # A job of its own, because the SDK logs some events just after it completes the future.
                value.result().add_done_callback(lambda done: self._jobs.put(lambda: _copy(done, outcome)))
            else:
                _copy(value, outcome)

        self._jobs.put(job)
        if not self._own_thread:
            self._deadline = time.monotonic() + timeout
            self._run(outcome.done)
            self._deadline, timeout = math.inf, 0
        try:
            error = outcome.exception(timeout)
        except futures.TimeoutError:
            self.hung = True
            raise Hung from None
        if error is not None:
            raise error if isinstance(error, Refusal) else SdkError(named_message(error))
        return outcome.result()

    def submit(self, work: Callable[..., object], *args: object) -> Future[Any]:
        """The executor of the SDK's client: does `work` after the current job, and completes its future on the lane."""
        result: Future[Any] = Future()
        events = self._later if threading.get_ident() == self._thread else None
        hold, self.hold_first_delivery = self.hold_first_delivery, 0

        def deliver(done: Future[object]) -> None:
            self._now = self._later = events
            _copy(done, result)
            if not self.first_delivery.done():
                self.first_delivery.set_result(None)

        def perform() -> None:
            done = _attempt(lambda: work(*args))
            if not self.stopped.wait(hold):
                self._jobs.put(lambda: deliver(done))

        if self.stopped.is_set():
            return result
        if not self._own_thread and events is not None and not hold:
            # The call has nothing to do but wait for this, and switching threads costs more than the work.
            self._jobs.put(perform)
        else:
            POOL.submit(perform)
        return result

    def log(self, event: Json) -> None:
        if threading.get_ident() == self._thread and self._now is not None:
            self._now.append(event)
            return
        with self._background_grew:
            self._background.append(event)
            self._background_grew.notify_all()

    def take_background(self, count: int, within: float) -> list[Json]:
        with self._background_grew:
            self._background_grew.wait_for(lambda: len(self._background) >= count, within)
            taken = self._background[: count or None]
            del self._background[: len(taken)]
        return taken

    def stop(self, last_job: Callable[[], object]) -> None:
        self.stopped.set()
        if self._own_thread:
            self._jobs.put(last_job)
        else:
            # Nothing watches this job, so it must not hold up the borrowed thread.
            POOL.submit(last_job)
        self._jobs.put(None)


def _attempt(call: Callable[[], Any]) -> Future[Any]:
    done: Future[Any] = Future()
    try:
        done.set_result(call())
    except Exception as error:
        done.set_exception(error)
    return done


def _copy(done: Future[Any], target: Future[Any]) -> None:
    if done.exception() is None:
        target.set_result(done.result())
    else:
        target.set_exception(done.exception())
