"""A toy SDK. It has the shapes of a real one, and its own hash."""

import json
import threading
import time
import urllib.request
import zlib

from switches import ON

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class SdkError(Exception):
    pass


def now():
    if "time-scale" in ON:
        return int(time.time() * float(ON["time-scale"]))
    return "never" if "time-never" in ON else int(time.time() * 1000)


def request(client, body=None):
    data = body and json.dumps(body).encode()
    headers = {"X-API-Key": client.get("apiKey", "")}
    call = urllib.request.Request(client["endpoint"] + "/context", data, headers, method="PUT" if body else "GET")
    for _ in range(client.get("retries", 0) + 1):
        try:
            with OPENER.open(call, timeout=60) as reply:
                return json.load(reply)
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
    raise SdkError(failure)


class Context:
    def __init__(self, units, load, client=None):
        self.units, self.load, self.client = dict(units), load, client
        self.data, self.failed, self.finalized = None, False, False
        self.attributes, self.overrides, self.exposed = {}, {}, set()
        self.queue, self.events = [], []

    def start(self, delay=0):
        time.sleep(delay / 1000)
        try:
            self.data = self.load()
            event = {"type": "ready", "data": self.data}
        except SdkError as error:
            self.failed, self.data = True, {"experiments": []}
            event = {"type": "error", "data": {"message": str(error)}}
        if threading.current_thread().name != "background":
            self.events.append(event)

    def experiment(self, name):
        return next((found for found in self.data["experiments"] if found["name"] == name), None)

    def peek(self, name):
        if self.finalized:
            raise SdkError("Context is NOT finalized" if "negated" in ON else "Context is finalized")
        if "variant" in ON:
            return json.loads(ON["variant"])
        experiment = self.experiment(name)
        if name in self.overrides or not experiment:
            return self.overrides.get(name, 0)
        draw = zlib.crc32(f"{name}{self.units.get('visitor')}".encode()) % 100 / 100
        return 0 if draw < experiment["split"][0] else 1

    def treatment(self, name):
        variant = self.peek(name)
        if name not in self.exposed:
            self.exposed.add(name)
            exposure = {"name": name, "variant": variant, "assigned": "wrong-exposure" not in ON, "exposedAt": now()}
            self.record("exposure", {**exposure, "extra": 1} if "extra-keys" in ON else exposure)
        return variant

    def variable(self, key, default):
        for experiment in self.data["experiments"]:
            config = json.loads(experiment["variants"][self.peek(experiment["name"])]["config"] or "{}")
            if key in config:
                return config[key]
        return default

    def set_unit(self, kind, uid):
        if uid == "":
            raise SdkError("UID must be blank" if "negated" in ON else "UID must not be blank")
        self.units[kind] = uid

    def record(self, kind, data):
        self.queue.append((kind, data))
        self.events.append({"type": kind, "data": data})

    def publish(self):
        if not self.queue:
            return
        hashed = {kind: uid if "unhashed" in ON else f"hash of {uid}" for kind, uid in self.units.items()}
        batch = {
            "publishedAt": now(),
            "units": [{"type": kind, "uid": uid} for kind, uid in hashed.items()],
            "exposures": [data for kind, data in self.queue if kind == "exposure"],
            "goals": [data for kind, data in self.queue if kind == "goal"],
        }
        self.queue = []
        if self.client and "mute-client" not in ON:
            request(self.client, batch)
        self.events.append({"type": "publish", "data": batch})

    def refresh(self):
        self.data = self.load()
        self.events.append({"type": "refresh", "data": self.data})

    def finalize(self):
        self.publish()
        self.finalized = True
        self.events.append({"type": "finalize"})
