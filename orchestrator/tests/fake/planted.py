"""An SDK that takes every generated case, with differences planted by switches.

Its answers follow from its input alone. A planted answer is noted in the journal, unless an earlier switch had
already spoiled that case or unit.
"""

import itertools
import json
import threading
import time
import zlib

from switches import ON, note

REQUEST = threading.local()
CALLS = itertools.count(1)
BULK_REQUESTS = itertools.count(1)
CAPABILITIES = "batch assign dataRefresh variableKeysMap globalCustomFieldKeys getUnits getAttributes"
SLOW_FOR_MS = 2500


class Raised(Exception):
    pass


class Hung(Exception):
    pass


def draw(*parts):
    return zlib.crc32(json.dumps(parts).encode())


def is_hit(name, value, action, unit, seed):
    """Whether the switch acts on this call. Those that act on assignments hit one in `value`."""
    kind = name.rstrip("0123456789")
    if kind in ("constant", "slow", "hangs"):
        return action == value
    if kind in ("astral", "astral-raises"):
        return action == "peek" and any(ord(character) > 0xFFFF for character in str(unit))
    if kind == "hangs-by-chance":
        return action == ON.get("hanging", "peek") and next(CALLS) % int(value) == 0
    if kind == "once":
        return action == "peek" and next(CALLS) == int(value)
    if kind == "chance":
        return action == "peek" and next(CALLS) % int(value) == 0
    return kind in ("rare", "raises") and action == "peek" and draw(name, unit, seed) // 7 % int(value) == 0


class Context:
    def __init__(self, unit, data):
        self.unit, self.spoiled_by = unit, None
        self.seeds = {found["name"]: found["seedLo"] for found in (data or {}).get("experiments", [])}

    def call(self, action, params):
        seed = self.seeds.get(params.get("experimentName"))
        result = draw(self.unit, seed) % 2 if action in ("peek", "treatment") else None
        name = next((name for name, value in ON.items() if is_hit(name, value, action, self.unit, seed)), None)
        if name is None:
            return result
        if "hangs" in name or ("slow" in name and REQUEST.call_timeout < SLOW_FOR_MS):
            raise Hung
        if "slow" in name and "wrong-when-slow" not in ON:
            return result
        if self.spoiled_by is None:
            self.spoiled_by = name
            note(planted=name)
        if "raises" in name:
            raise Raised(f"{ON.get('error', 'ValueError')}: cannot assign {self.unit!r} at {time.time()}")
        return int(ON.get("wrong", 7))


def run_scenario(steps):
    creation = steps[0]["params"]
    context = Context(next(iter(creation["units"].values())), creation.get("data"))
    replies = [{"status": 200, "result": {"contextId": "only"}}]
    for step in steps[1:]:
        if step["action"] == ON.get("unsupported"):
            return [*replies, {"status": 501, "error": "there is no such call"}]
        try:
            replies.append({"status": 200, "result": context.call(step["action"], step["params"])})
        except Raised as error:
            replies.append({"status": 400, "error": str(error), "events": []})
        except Hung:
            return [*replies, {"status": 504, "hung": True}]
    return replies


def variants(unit, body):
    context = Context(unit, body["data"])
    try:
        return [context.call("peek", {"experimentName": name}) for name in body["experiments"]]
    except Raised:
        return None


def route(path, body):
    if path == ["capabilities"]:
        return 200, {**dict.fromkeys(CAPABILITIES.split(), True), "concurrency": 2}
    if path == ["batch"]:
        return 200, {"result": [run_scenario(steps) for steps in body["scenarios"]]}
    if path == ["assign"]:
        if "silent-once" in ON and next(BULK_REQUESTS) == 1:
            threading.Event().wait()
        time.sleep(float(ON.get("seconds-a-unit", 0)) * len(body["units"]))
        try:
            return 200, {"result": [variants(unit, body) for unit in body["units"]]}
        except Hung:
            return 504, {"error": "the call did not finish", "hung": True}
    return 200, {}
