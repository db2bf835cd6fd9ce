"""One SDK context, with the logger, data provider and publisher that the wrapper gives it."""

from __future__ import annotations

import itertools
from concurrent.futures import Future
from typing import Any

from sdk.context_event_logger import EventType
from sdk.default_http_client import DefaultHTTPClient

import sdk_parts
from actions import action_call
from lane import POOL, Lane
from payloads import Payloads
from replies import Fault, Hung, Json, Unsupported, message, required

DEFAULT_WITHIN_MS = 3000

_ids = itertools.count(1)


class Hosted:
    def __init__(self, lane: Lane, payloads: Payloads, *, echo: bool) -> None:
        self.id = f"context-{next(_ids)}"
        self.lane = lane
        self._payloads = payloads
        self._payload_id: str | None = None
        self._echo = echo
        self._context: Any = None
        self._data: object = None
        self._own_http: DefaultHTTPClient | None = None
        self._provides_data = False
        self._fail_next_publish = False
        self._handles: dict[str, Future[object]] = {}

    def create(self, params: Json, events: list[Json], timeout: float) -> object:
        self._payload_id = self._payloads.named_by(params.get("endpoint"))
        if self._payload_id:
            params = {**params, "endpoint": self._payloads.endpoint(self._payload_id)}
        options = params.get("options") or {}
        e2e = params.get("mode") == "e2e"
        settings = sdk_parts.e2e_settings() if e2e else params.get("client")
        preset = {"attributes": params.get("attributes")} if e2e else params.get("preset")
        loggers = {options.get("logger", "sdk"): self}
        config = sdk_parts.context_config(params.get("units"), options, preset, loggers.get("context"))
        if "data" in params and not params.get("failLoad"):
            self._data = sdk_parts.context_data(params["data"])
        if settings is not None:
            http = self._own_http = sdk_parts.own_http_client(settings)
        elif "data" in params or params.get("failLoad"):
            self._provides_data = True
        else:
            settings = {"endpoint": required(params, "endpoint")}
            http = sdk_parts.shared_http_client(settings["endpoint"])
        throttle = self.lane.hold_first_delivery = options.get("payloadThrottle", 0) / 1000
        loads = self._data is None or throttle > 0
        waits = loads and not throttle and params.get("wait") is not False

        def begin() -> object:
            sdk = sdk_parts.absmartly(
                client=None if settings is None else sdk_parts.client(settings, http, self.lane),
                provider=self if self._provides_data else None,
                handler=None if self._own_http else self,
                logger=loggers.get("sdk"),
            )
            self._context = sdk.create_context(config) if loads else sdk.create_context_with(config, self._data)
            return self.lane.first_delivery if waits else self._state()

        state = self.lane.call(begin, events, timeout, wait=waits)
        return self.lane.call(self._state, events, timeout) if waits else state

    def _state(self) -> Json:
        context = self._context
        return {
            "contextId": self.id,
            "ready": context.is_ready(),
            "failed": context.is_failed(),
            "finalized": context.is_closed(),
        }

    def run(self, action: str, params: Json, events: list[Json], timeout: float) -> object:
        if self._payload_id and "newData" in params:
            self._payloads.by_id[self._payload_id] = params["newData"]
        if self.lane.hung:
            raise Hung
        if action in ("refresh", "refreshAsync") and "newData" in params and self._provides_data:
            self._data = sdk_parts.context_data(params["newData"])
        if action == "events":
            events += self.lane.take_background(params.get("count", 0), params.get("within", DEFAULT_WITHIN_MS) / 1000)
        elif action == "publishFail":
            if self._own_http:
                raise Unsupported("this context uses the SDK's own publisher")
            self._fail_next_publish = True
        elif action in ("publishAsync", "refreshAsync", "finalizeAsync"):
            handle = required(params, "handle")
            call = action_call(self._context, action.removesuffix("Async"), params)
            self._handles[handle] = self.lane.call(call, events, timeout, wait=False)
        elif action == "await":
            future = self._handles.get(required(params, "handle"))
            if future is None:
                raise Fault(f"no handle {params['handle']}")
            return self.lane.call(lambda: future, events, timeout)
        elif params.get("blocking"):
            # On the lane's thread it would wait for itself.
            call = action_call(self._context, action, params)
            return self.lane.call(lambda: POOL.submit(call), events, timeout)
        elif action == "ready":
            self.lane.call(action_call(self._context, action, params), events, timeout)
            return True
        else:
            return self.lane.call(action_call(self._context, action, params), events, timeout)
        return None

    def dispose(self) -> None:
        # Closing cancels the SDK's timers. A stopped lane sends nothing, so it does not publish.
        self.lane.stop(lambda: self._context and self._context.close_async())
        if self._own_http:
            sdk_parts.close_http_client(self._own_http)
        if self._payload_id:
            self._payloads.by_id.pop(self._payload_id, None)

    def handle_event(self, kind: EventType, data: object) -> None:
        """The SDK's `ContextEventLogger`."""
        if self.lane.stopped.is_set():
            return
        event: Json = {"type": "finalize" if kind.value == "close" else kind.value}
        if kind.value == "error":
            event["data"] = {"message": message(data)}
        elif kind.value in ("exposure", "goal"):
            # The SDK serialises these only as part of a batch, so report the fields that its logger was given.
            event["data"] = dict(vars(data))
        elif self._echo or kind.value not in ("ready", "refresh"):
            event["data"] = sdk_parts.as_json(data)
        self.lane.log(event)

    def get_context_data(self) -> Future[Any]:
        """The SDK's `ContextDataProvider`. It has no data under `failLoad`."""
        return self._answer(self._data, "Context load failed" if self._data is None else None)

    def publish(self, _context: object, _batch: object) -> Future[Any]:
        """The SDK's `ContextEventHandler`."""
        fail, self._fail_next_publish = self._fail_next_publish, False
        return self._answer(None, "Publish failed" if fail else None)

    def _answer(self, value: object, error: str | None) -> Future[Any]:
        def answer() -> object:
            if error:
                raise RuntimeError(error)
            return value

        return self.lane.submit(answer)
