"""POST /batch"""

from __future__ import annotations

from concurrent import futures
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from actions import diagnose
from hosted import Hosted
from lane import POOL, Lane
from payloads import Payloads
from replies import Hung, Json, NotFound, Reply, failure, reply_of, required

# Enough for scenarios that wait to overlap; more would only queue for the interpreter lock.
WIDTH = 16


def run_batch(params: Json, timeout: float, payloads: Payloads) -> list[list[Json]]:
    """Plays the scenarios on other threads, while this one watches for calls that are stuck."""
    echo = params.get("echo") is not False
    plays = [Play(steps, timeout, payloads, echo=echo) for steps in required(params, "scenarios")]
    waiting = iter(plays)

    def work() -> None:
        for play in waiting:
            play.run()

    def add_threads(count: int) -> None:
        for _ in plays[:count]:
            POOL.submit(work)

    # Where nothing waits, more threads would only hold each other up, and make calls look hung on a busy machine.
    add_threads(WIDTH if any(play.may_wait for play in plays) else 1)
    outcomes = [play.outcome for play in plays]
    left = len(outcomes)
    while unfinished := futures.wait(outcomes, timeout / 10).not_done:
        for play in plays:
            play.end_if_stuck()
        # The rest go on at the first pause: one after another, stuck calls would outlast the request's time-out.
        if len(unfinished) == left:
            add_threads(WIDTH)
        left = len(unfinished)
    return [outcome.result() for outcome in outcomes]


def _loads_slowly(creation: Json) -> bool:
    return "client" in creation or "payloadThrottle" in (creation.get("options") or {})


class Play:
    """One scenario of a batch."""

    def __init__(self, steps: list[Json], timeout: float, payloads: Payloads, *, echo: bool) -> None:
        self.outcome: Future[list[Json]] = Future()
        self._steps, self._timeout, self._payloads, self._echo = steps, timeout, payloads, echo
        self._replies: list[Json] = []
        self._contexts: list[Hosted] = []
        creations = [step.get("params") or {} for step in steps if step.get("action") == "create"]
        # A context needs a thread of its own only to go on working while no call is made on it.
        self._own_threads = len(creations) > 1 or any(step.get("action") == "events" for step in steps)
        self.may_wait = self._own_threads or any(_loads_slowly(params) for params in creations)

    def run(self) -> None:
        try:
            for step in self._steps:
                action = required(step, "action")
                status, body = self._take(action, step.get("params") or {})
                self._replies.append({"status": status, **body})
                if self.outcome.done() or (status != 200 and (status != 400 or action == "create")):
                    break
        except Exception as error:
            self._dispose()
            self.outcome.set_exception(error)
        else:
            self._end(self._replies)

    def end_if_stuck(self) -> None:
        replies = list(self._replies)
        if self.outcome.done() or not any(hosted.lane.overdue() for hosted in self._contexts):
            return
        status, body = failure(Hung())
        self._end([*replies, {"status": status, **body}])

    def _take(self, action: str, params: Json) -> Reply:
        if action == "diagnostic":
            return diagnose(params, self._timeout)
        if action == "create":
            return reply_of(lambda events: self._create(params, events))
        if not self._contexts:
            return failure(NotFound("no context yet"))
        return reply_of(lambda events: self._contexts[-1].run(action, params, events, self._timeout))

    def _create(self, params: Json, events: list[Json]) -> object:
        self._contexts.append(Hosted(Lane(own_thread=self._own_threads), self._payloads, echo=self._echo))
        return self._contexts[-1].create(params, events, self._timeout)

    def _end(self, replies: list[Json]) -> None:
        # A stuck call may return at any moment, so both threads can get here.
        with suppress(InvalidStateError):
            self.outcome.set_result(replies)
            self._dispose()

    def _dispose(self) -> None:
        for hosted in self._contexts:
            hosted.dispose()
