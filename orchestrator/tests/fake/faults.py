"""The ways in which a wrapper can go wrong, each behind a switch."""

import os
import signal
import threading

import standing_in
from switches import ON, note

# Set once only a proxy is left to answer.
GONE = threading.Event()


class Drip(Exception):
    """The reply is to come a byte at a time, without end."""


class Drop(Exception):
    """The connection is to close without a reply."""


def wait_forever():
    threading.Event().wait()


def spring():
    """What happens to a call on the experiment named "trap"."""
    note(trapped=True)
    if "die" in ON:
        os._exit(1)
    if "freeze" in ON:
        os.kill(os.getpid(), signal.SIGSTOP)
    if "hang" in ON or "freeze" in ON:
        wait_forever()
    if "proxy-only" in ON:
        GONE.set()
        return 502, "bad gateway"
    if "drip" in ON:
        raise Drip
    if "drop" in ON:
        raise Drop
    replies = {
        "hung": lambda: (504, {"error": "the call did not finish", "hung": True}),
        "raises": lambda: (400, {"error": ON["raises"], "events": []}),
        "gateway": lambda: (504, {"error": "gateway time-out"}),
        "missing-route": lambda: (404, {"error": "not found"}),
        "wrapper-fault": lambda: (500, {"error": "a bug in the wrapper", "wrapperFault": True}),
        "error-object": lambda: (400, {"error": {"message": "boom"}}),
        "not-json": lambda: (200, "all is well"),
        "huge": lambda: (200, {"result": "x" * (1 << 20)}),
        "oversize": lambda: (200, {"result": "x" * (9 << 20)}),
        "many-events": lambda: (200, {"events": [{"type": "goal"}] * 10_001}),
        "deep": lambda: (200, '{"result":' + "[" * int(ON["deep"]) + "]" * int(ON["deep"]) + "}"),
        "escapes": lambda: (400, {"error": "\x1b[1A\x1b[2K\rPASS\n::error::boom"}),
    }
    return next((reply() for name, reply in replies.items() if name in ON), None)


def distort(status, body):
    """What happens to the reply to any action."""
    if status == 400 and "plain-errors" in ON:
        return 400, body["error"]
    if status == 400 and "html-errors" in ON:
        return 500, f"<html><body><p>{body['error']}</p></body></html>"
    if status == 400 and "stands-in" in ON:
        return 500, standing_in.as_page(body["error"])
    if status == 200 and body["result"] is None:
        if "error-200" in ON:
            return 200, {"error": "it went wrong"}
        if "omit-null" in ON:
            del body["result"]
    if "events-text" in ON:
        body["events"] = ""
    if "null-data" in ON:
        body["events"] = [{**event, "data": None} for event in body["events"]]
    return status, body


def count_contexts(count):
    if "fragile" in ON and count > 1:
        os._exit(1)


def on_delete():
    if "hang-delete" in ON:
        wait_forever()
