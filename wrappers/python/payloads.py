"""Payloads stored on the wrapper, for runners that have no collector of their own."""

from __future__ import annotations

from dataclasses import dataclass, field

from replies import Json


@dataclass
class Payloads:
    own_url: str
    by_id: Json = field(default_factory=dict)

    def named_by(self, endpoint: object) -> str | None:
        payload_id = str(endpoint).partition("/context_payload/")[2]
        return payload_id if payload_id in self.by_id else None

    def endpoint(self, payload_id: str) -> str:
        """The caller's name for this server, such as a published port, may not work from inside a container."""
        return f"{self.own_url}/context_payload/{payload_id}"
