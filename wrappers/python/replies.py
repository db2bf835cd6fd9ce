"""The protocol's requests and replies."""

from __future__ import annotations

import traceback
from typing import Any, Callable

Json = dict[str, Any]
Reply = tuple[int, Json]


class Refusal(Exception):
    """Ends a request with a reply that is not the SDK's."""

    status: int
    flag: str | None = None


class NotFound(Refusal):
    status = 404


class Fault(Refusal):
    status, flag = 500, "wrapperFault"


class Unsupported(Refusal):
    status = 501


class Hung(Refusal):
    status, flag = 504, "hung"

    def __init__(self) -> None:
        super().__init__("the SDK call did not finish in time")


class SdkError(Exception):
    """What the SDK raised, kept apart from the wrapper's own exceptions."""


def message(error: object) -> str:
    return str(error) or type(error).__name__


def named_message(error: BaseException) -> str:
    """Callers tell errors apart by class, so it comes first unless it is the plain one."""
    return message(error) if type(error) is Exception else f"{type(error).__name__}: {error}"


def required(params: Json, key: str) -> Any:
    if key not in params:
        raise Fault(f"missing parameter {key}")
    return params[key]


def reply_of(work: Callable[[list[Json]], object]) -> Reply:
    """Runs `work`, which adds the events that it causes to its argument, and words the outcome."""
    events: list[Json] = []
    try:
        return 200, {"result": work(events), "events": events}
    except SdkError as error:
        return 400, {"error": str(error), "events": events}
    except Exception as error:
        return failure(error)


def failure(error: Exception) -> Reply:
    if not isinstance(error, Refusal):
        traceback.print_exc()
        error = Fault(repr(error))
    return error.status, {"error": str(error), **({error.flag: True} if error.flag else {})}
