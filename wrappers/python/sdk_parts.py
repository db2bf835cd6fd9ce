"""Builds the SDK's own parts from the protocol's settings."""

from __future__ import annotations

import json
import os
import pickle
import threading
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlsplit

from sdk.absmartly import ABSmartly
from sdk.absmartly_config import ABSmartlyConfig
from sdk.client import Client
from sdk.client_config import ClientConfig
from sdk.context_config import ContextConfig
from sdk.default_audience_deserializer import DefaultAudienceDeserializer
from sdk.default_context_data_deserializer import DefaultContextDataDeserializer
from sdk.default_context_event_serializer import DefaultContextEventSerializer
from sdk.default_http_client import DefaultHTTPClient
from sdk.default_http_client_config import DefaultHTTPClientConfig
from sdk.default_variable_parser import DefaultVariableParser

from replies import Json, SdkError, Unsupported

# A negative delay would publish at once.
NEVER_SECONDS = 30 * 24 * 3600


class _OneAtATime:
    """Stands before a part of the SDK that uses `jsons`, which is not thread-safe."""

    _lock = threading.RLock()

    def __init__(self, part: object) -> None:
        self._part = part

    def __getattr__(self, name: str) -> Any:
        def locked(*args: object) -> object:
            with self._lock:
                return getattr(self._part, name)(*args)

        return locked


SERIALIZER = _OneAtATime(DefaultContextEventSerializer())
_PARSER = _OneAtATime(DefaultContextDataDeserializer())


@lru_cache(maxsize=32)
def _parsed(payload: bytes, offset: int, length: int) -> bytes:
    return pickle.dumps(_PARSER.deserialize(payload, offset, length))


class _Deserializer:
    """The SDK's own is slow, so a payload that it has just parsed is copied instead."""

    def deserialize(self, payload: bytes, offset: int, length: int) -> Any:
        return pickle.loads(_parsed(payload, offset, length))


DESERIALIZER = _Deserializer()


def context_data(data: object) -> Any:
    text = json.dumps(data).encode()
    parsed = DESERIALIZER.deserialize(text, 0, len(text))
    if parsed is None:
        raise SdkError("the SDK's deserializer rejected the data")
    return parsed


def as_json(model: object) -> object:
    return json.loads(SERIALIZER.serialize(model))


def unit_id(uid: object) -> object:
    return str(uid) if type(uid) in (int, float) else uid


def unit_ids(units: Any) -> Any:
    return {kind: unit_id(uid) for kind, uid in units.items()} if isinstance(units, dict) else units


def context_config(units: object, options: Json, preset: Json | None = None, logger: object = None) -> object:
    config: Any = ContextConfig()
    config.units, config.event_logger = unit_ids(units), logger
    if preset:
        config.attributes, config.overrides = preset.get("attributes"), preset.get("overrides")
        config.cassigmnents = preset.get("customAssignments")
    delay = options.get("publishDelay", -1)
    config.publish_delay = NEVER_SECONDS if delay < 0 else delay / 1000
    config.refresh_interval = options.get("refreshPeriod", 0) / 1000
    return config


def absmartly(client: object = None, provider: object = None, handler: object = None, logger: object = None) -> Any:
    """The SDK. It makes its own provider and handler from `client` where none is given."""
    config: Any = ABSmartlyConfig()
    config.client, config.context_event_logger = client, logger
    config.context_data_provider, config.context_event_handler = provider, handler
    config.variable_parser = _OneAtATime(DefaultVariableParser())
    config.audience_deserializer = _OneAtATime(DefaultAudienceDeserializer())
    return ABSmartly(config)


def client(settings: Json, http: DefaultHTTPClient, executor: object) -> Client:
    config: Any = ClientConfig()
    config.endpoint, config.api_key = settings.get("endpoint"), settings.get("apiKey")
    config.application, config.environment = settings.get("application"), settings.get("environment")
    config.serializer, config.deserializer, config.executor = SERIALIZER, DESERIALIZER, executor
    return Client(config, http)


def own_http_client(settings: Json) -> DefaultHTTPClient:
    for key in ("agent", "applicationVersion"):
        if key in settings:
            raise Unsupported(f"the SDK's client takes no {key}")
    config = DefaultHTTPClientConfig()
    if "retries" in settings:
        config.max_retries = settings["retries"]
    if "timeout" in settings:
        config.connection_timeout = config.connection_request_timeout = settings["timeout"] / 1000
    return _http_client(config, _is_loopback(settings.get("endpoint")))


def shared_http_client(endpoint: str) -> DefaultHTTPClient:
    """For plain fetches, so that they reuse connections."""
    return _shared_http_client(_is_loopback(endpoint))


def close_http_client(http: DefaultHTTPClient) -> None:
    # Closing the adapters alone would let a request that is under way go on retrying.
    adapter: Any
    for adapter in http.http_client.adapters.values():
        pools = adapter.poolmanager.pools
        for key in pools.keys():  # noqa: SIM118 (this container refuses iteration)
            pools[key].close()


def e2e_settings() -> Json:
    def setting(name: str) -> str | None:
        return os.environ.get(f"ABSMARTLY_E2E_{name}")

    if not (setting("ENDPOINT") and setting("API_KEY")):
        raise Unsupported("e2e mode needs ABSMARTLY_E2E_ENDPOINT and ABSMARTLY_E2E_API_KEY")
    return {
        "endpoint": setting("ENDPOINT"),
        "apiKey": setting("API_KEY"),
        "application": setting("APPLICATION") or "e2e-tests",
        "environment": setting("ENVIRONMENT") or "production",
    }


@cache
def _shared_http_client(loopback: bool) -> DefaultHTTPClient:
    return _http_client(DefaultHTTPClientConfig(), loopback)


def _http_client(config: DefaultHTTPClientConfig, loopback: bool) -> DefaultHTTPClient:
    http = DefaultHTTPClient(config)
    # Proxy settings must not catch loopback traffic, and looking them up is slow.
    http.http_client.trust_env = not loopback
    return http


def _is_loopback(endpoint: object) -> bool:
    return urlsplit(str(endpoint)).hostname in ("localhost", "127.0.0.1", "::1")
