"""The protocol's routes."""

from __future__ import annotations

import re
import time
from concurrent import futures
from importlib import metadata
from pathlib import Path
from typing import Any

import sdk

import sdk_parts
from actions import CAPABILITIES, diagnose
from batch import run_batch
from hosted import Hosted
from lane import POOL, Lane
from payloads import Payloads
from replies import Hung, Json, NotFound, reply_of, required


def sdk_version() -> str | None:
    """The version stated beside the `sdk` package that was imported, whichever one is installed."""
    root = Path(sdk.__file__).parent.parent
    for name, pattern in (("pyproject.toml", r"""^version\s*=\s*["'](.+?)["']"""), ("PKG-INFO", r"^Version: (\S+)")):
        if (root / name).is_file() and (found := re.search(pattern, (root / name).read_text("utf-8"), re.MULTILINE)):
            return found[1]
    return next((package.version for package in metadata.distributions(name="absmartly", path=[str(root)])), None)


class Wrapper:
    def __init__(self, own_url: str) -> None:
        self._health = {"status": "healthy", "sdk": "python", "sdkVersion": sdk_version()}
        self._payloads = Payloads(own_url)
        self._contexts: dict[str, Hosted] = {}

    def route(self, method: str, path: str, params: Json, timeout: float) -> tuple[int, object]:
        root, _, below = path[1:].partition("/")
        key, _, action = below.partition("/")
        route = f"{method} /{root}/ID" if key else f"{method} {path}"
        if route == "GET /health":
            return 200, self._health
        if route == "GET /capabilities":
            return 200, CAPABILITIES
        if route == "GET /context_payload/ID" and action in ("", "context") and key in self._payloads.by_id:
            return 200, self._payloads.by_id[key]
        if route == "PUT /context_payload/ID" and not action:
            return reply_of(lambda _: self._payloads.by_id.update({key: required(params, "data")}))
        if route == "POST /context":
            return reply_of(lambda events: self._create(params, events, timeout))
        if route in ("GET /context/ID", "POST /context/ID"):
            return reply_of(lambda events: self._find(key).run(action, params, events, timeout))
        if route == "DELETE /context/ID" and not action:
            return reply_of(lambda _: self._delete(key))
        if route == "POST /diagnostic":
            return diagnose(params, timeout)
        if route == "POST /batch":
            return reply_of(lambda _: run_batch(params, timeout, self._payloads))
        if route == "POST /assign":
            return reply_of(lambda _: _assign(params, timeout))
        raise NotFound(f"no route {method} {path}")

    def _create(self, params: Json, events: list[Json], timeout: float) -> object:
        hosted = Hosted(Lane(), self._payloads, echo=True)
        try:
            state = hosted.create(params, events, timeout)
        except Exception:
            hosted.dispose()
            raise
        self._contexts[hosted.id] = hosted
        return state

    def _find(self, context_id: str) -> Hosted:
        if context_id not in self._contexts:
            raise NotFound(f"no context {context_id}")
        return self._contexts[context_id]

    def _delete(self, context_id: str) -> None:
        self._find(context_id).dispose()
        del self._contexts[context_id]


def _assign(params: Json, timeout: float) -> list[object]:
    unit_type, units, experiments = (required(params, key) for key in ("unitType", "units", "experiments"))
    absmartly, data = sdk_parts.absmartly(), sdk_parts.context_data(required(params, "data"))
    rows: list[Any] = []

    def assign_all() -> None:
        for unit in units:
            config = sdk_parts.context_config({unit_type: unit}, {})
            try:
                context = absmartly.create_context_with(config, data)
                rows.append([context.peek_treatment(name) for name in experiments])
            except Exception:
                rows.append(None)

    # The time limit is for one call, so only a lack of progress counts as hung.
    work, seen, progressed_at = POOL.submit(assign_all), 0, time.monotonic()
    while futures.wait([work], timeout / 10).not_done:
        if len(rows) > seen:
            seen, progressed_at = len(rows), time.monotonic()
        elif time.monotonic() - progressed_at >= timeout:
            raise Hung
    work.result()
    return rows
