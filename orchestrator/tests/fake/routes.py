"""The protocol's routes over the toy SDK. Each gives a status and a body."""

import itertools
import threading

import faults
import standing_in
from sdk import Context, SdkError, now, request
from switches import ON

CONTEXTS, PAYLOADS, IDS = {}, {}, itertools.count(1)
MISSING = 404, {"error": "no such route or context"}
UNSUPPORTED = ["variableKeys", "customAssignment", "customFieldValue", "getAttributes"]
ACTIONS = {
    "peek": lambda c, p: c.peek(p["experimentName"]),
    "treatment": lambda c, p: c.treatment(p["experimentName"]),
    "variableValue": lambda c, p: c.variable(p["key"], p.get("defaultValue")),
    "peekVariableValue": lambda c, p: c.variable(p["key"], p.get("defaultValue")),
    "override": lambda c, p: c.overrides.update({p["experimentName"]: p["variant"]}),
    "setUnit": lambda c, p: c.set_unit(p["unitType"], p["uid"]),
    "getUnit": lambda c, p: c.units.get(p["unitType"]),
    "getUnits": lambda c, p: c.units,
    "attribute": lambda c, p: c.attributes.update({p["name"]: p["value"]}),
    "getAttribute": lambda c, p: c.attributes.get(p["name"]),
    "track": lambda c, p: c.record("goal", {"name": p["goalName"], "achievedAt": now()}),
    "experiments": lambda c, p: [found["name"] for found in c.data["experiments"]][:: -1 if "reversed" in ON else 1],
    "pending": lambda c, p: len(c.queue),
    "isReady": lambda c, p: c.data is not None,
    "isFailed": lambda c, p: c.failed,
    "isFinalized": lambda c, p: c.finalized,
    "publish": lambda c, p: c.publish(),
    "refresh": lambda c, p: c.refresh(),
    "finalize": lambda c, p: c.finalize(),
}


def capabilities():
    if "capabilities-list" in ON:
        return []
    if "empty-capabilities" in ON:
        return {}
    flags = {"getUnits": "omit-capability" not in ON, "getAttributes": "false-capability" in ON}
    if "stands-in" in ON:
        flags.update(readyError=True)
    if "wraps-itself" in ON:
        flags.update(isWrapper=True, wrapsSDK="fake", passThroughOperations=list(ACTIONS))
    if "legacy" not in ON:
        flags.update(concurrency=8, batch="no-batch" not in ON, assign=True, dataRefresh=True)
        flags.update(collector=True, clientRetries=True)
    return {**flags, "getUnits": "yes"} if "text-capability" in ON else flags


def create(body):
    if "create-fails" in ON:
        return 400 if ON["create-fails"] is True else int(ON["create-fails"]), {"error": "cannot create a context"}
    if "stands-in" in ON:
        body = standing_in.at_creation(body)

    def load():
        if body.get("failLoad"):
            raise SdkError("Context load failed")
        if "data" in body:
            return body["data"]
        if "never-fetches" in ON:
            return PAYLOADS[body["endpoint"].rsplit("/", 1)[1]]
        return request(body.get("client") or body)

    context, name = Context(body["units"], load, body.get("client")), f"context {next(IDS)}"
    CONTEXTS[name] = context, body
    faults.count_contexts(len(CONTEXTS))
    delay = body.get("options", {}).get("payloadThrottle")
    if delay or body.get("wait") is False:
        threading.Thread(target=context.start, args=[delay or 0], name="background", daemon=True).start()
    else:
        context.start()
    state = {"ready": context.data is not None, "failed": context.failed, "finalized": False}
    if "stands-in" in ON:
        state = standing_in.after_creation(body, state)
    return 200, {"result": state if "no-id" in ON else {"contextId": name, **state}, "events": drain(context)}


def drain(context):
    events, context.events = context.events, []
    return events


def act(name, action, params):
    if action in UNSUPPORTED:
        return 501, {"error": f"the toy has no {action}"}
    if "stands-in" in ON and name in CONTEXTS and (own := standing_in.answer(CONTEXTS[name][0], action, params)):
        return own
    if action == ON.get("lacks"):
        return 500, {"error": "there is no such method"}
    if name not in CONTEXTS or action not in ACTIONS:
        return (400, MISSING[1]) if "no-404" in ON else MISSING
    context, creation = CONTEXTS[name]
    if "newData" in params and "data" in creation:
        creation["data"] = params["newData"]
    if params.get("experimentName") == "trap" and (sprung := faults.spring()):
        return sprung
    try:
        return faults.distort(200, {"result": ACTIONS[action](context, params), "events": drain(context)})
    except SdkError as error:
        return faults.distort(400, {"error": str(error), "events": drain(context)})


def run_scenario(steps):
    replies, names = [], [None]
    for step in steps:
        creates = step["action"] == "create"
        status, body = create(step["params"]) if creates else act(names[-1], step["action"], step["params"])
        if "batch-differs" in ON and step["action"] == "pending":
            body["result"] += 1
        replies.append({"status": status, **body})
        if status != 200 and (creates or status != 400):
            break
        if creates:
            names.append(body["result"].get("contextId"))
    for name in names:
        CONTEXTS.pop(name, None)
    return replies


def assign(body):
    def variants(unit):
        context = Context({body["unitType"]: "same" if "assign-differs" in ON else unit}, lambda: body["data"])
        context.start()
        return [context.peek(name) for name in body["experiments"]]

    return [variants(unit) for unit in body["units"]]


def route(method, path, body):
    if path == ["health"] and "stands-in" in ON:
        return 200, {"status": "healthy", "sdk": "fake", "version": "1.0.0"}
    if path == ["health"]:
        return 200, {"status": "healthy", "sdk": "fake", "sdkVersion": ON.get("version")}
    if path == ["capabilities"]:
        return 200, capabilities()
    if path == ["context"]:
        return create(body)
    if path == ["batch"]:
        return 200, {"result": [run_scenario(steps) for steps in body["scenarios"]]}
    if path == ["assign"]:
        return 200, {"result": assign(body)}
    if path[0] == "context_payload":
        if method == "PUT":
            PAYLOADS[path[1]] = body["data"]
        return 200, PAYLOADS[path[1]]
    if path[0] == "context" and method == "DELETE":
        faults.on_delete()
        return (200, {}) if CONTEXTS.pop(path[1], None) else MISSING
    return act(path[1], path[2], body) if path[0] == "context" else MISSING
