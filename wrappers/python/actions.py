"""What each action and diagnostic calls in the SDK."""

from __future__ import annotations

from typing import Any, Callable

from sdk.context import Assignment, Context
from sdk.internal import murmur32

import sdk_parts
from lane import Lane
from replies import Fault, Json, NotFound, Reply, Unsupported, reply_of, required

# An action's method of `Context`, then the parameters that are its arguments.
# Where the loaded SDK lacks the method, the action is unsupported: 0.2.4 has no getters for units and attributes.
ACTIONS = {
    "setUnit": ("set_unit", "unitType", "uid"),
    "getUnit": ("get_unit", "unitType"),
    "getUnits": ("get_units",),
    "attribute": ("set_attribute", "name", "value"),
    "getAttribute": ("get_attribute", "name"),
    "getAttributes": ("get_attributes",),
    "override": ("set_override", "experimentName", "variant"),
    "customAssignment": ("set_custom_assignment", "experimentName", "variant"),
    "setUnits": ("set_units", "values"),
    "setAttributes": ("set_attributes", "values"),
    "setOverrides": ("set_overrides", "values"),
    "setCustomAssignments": ("set_custom_assignments", "values"),
    "treatment": ("get_treatment", "experimentName"),
    "peek": ("peek_treatment", "experimentName"),
    "variableValue": ("get_variable_value", "key", "defaultValue"),
    "peekVariableValue": ("peek_variable_value", "key", "defaultValue"),
    "variableKeys": ("get_variable_keys",),
    "variableKeysMap": ("get_variable_keys",),
    "customFieldValue": ("get_custom_field_value", "experimentName", "fieldName"),
    "customFieldValueType": ("get_custom_field_type", "experimentName", "fieldName"),
    "customFieldKeys": ("get_custom_field_keys",),
    "globalCustomFieldKeys": ("get_custom_field_keys",),
    "experiments": ("get_experiments",),
    "contextData": ("get_data",),
    "track": ("track", "goalName", "properties"),
    "pending": ("get_pending_count",),
    "isReady": ("is_ready",),
    "isFailed": ("is_failed",),
    "isFinalized": ("is_closed",),
    "isFinalizing": ("is_closing",),
    # The blocking forms would hold up the thread that completes these futures.
    "ready": ("wait_until_ready_async",),
    "publish": ("publish_async",),
    "refresh": ("refresh_async",),
    "finalize": ("close_async",),
}
ACTIONS.update(setOverride=ACTIONS["override"], setCustomAssignment=ACTIONS["customAssignment"])
NOT_IN_THE_SDK = ("mergeConfig", "readyError", "abort")
NULL_IF_LEFT_OUT = ("value", "defaultValue", "properties")

TRANSLATE_RESULT: dict[str, Callable[[Any], object]] = {
    "variableKeys": list,
    "variableKeysMap": lambda keys: {key: [name] if isinstance(name, str) else name for key, name in keys.items()},
    "contextData": sdk_parts.as_json,
    # The SDK's setter hands back the previous override, which the protocol has no place for.
    "override": lambda _: None,
    "setOverride": lambda _: None,
}


def _loaded_sdk_has(action: str) -> bool:
    return action in ACTIONS and hasattr(Context, ACTIONS[action][0])


CAPABILITIES = {
    # All threads share one interpreter lock. More would be no faster, and would delay requests past scenarios' waits.
    "concurrency": 16,
    "attrsSeq": hasattr(Assignment(), "attrs_seq"),
    **{name: _loaded_sdk_has(name) for name in ("getUnits", "getAttributes", "globalCustomFieldKeys")},
    **dict.fromkeys(("assign", "asyncCreation", "backgroundEvents", "batch", "bulkSetters", "clientRetries"), True),
    **dict.fromkeys(("clientTimeout", "collector", "dataRefresh", "diagnostics", "isFinalizing", "murmur3"), True),
    **dict.fromkeys(("overlap", "publishFail", "timers", "variableKeysMap"), True),
    **dict.fromkeys(("contextData", "loggerChoice", "preset", "ready"), True),
}


def action_call(context: Context, action: str, params: Json) -> Callable[[], object]:
    if action not in ACTIONS and action not in NOT_IN_THE_SDK:
        raise NotFound(f"no action {action}")
    if not _loaded_sdk_has(action):
        raise Unsupported(f"the SDK has no {action}")
    method, *names = ACTIONS[action]
    if params.get("blocking"):
        method = method.removesuffix("_async")
    args = [params.get(name) if name in NULL_IF_LEFT_OUT else required(params, name) for name in names]
    if action == "setUnit":
        args[1] = sdk_parts.unit_id(args[1])
    if action == "setUnits":
        args[0] = sdk_parts.unit_ids(args[0])
    translate: Callable[[Any], object] = TRANSLATE_RESULT.get(action, lambda result: result)
    return lambda: translate(getattr(context, method)(*args))


def diagnose(params: Json, timeout: float) -> Reply:
    lane = Lane()
    reply = reply_of(lambda events: lane.call(_diagnostic_call(params), events, timeout))
    lane.stop(lambda: None)
    return reply


def _diagnostic_call(params: Json) -> Callable[[], object]:
    operation, value = required(params, "operation"), params.get("value")
    if operation == "hashUnit":
        # The SDK's only helper for this is a method of a context.
        context = sdk_parts.absmartly().create_context_with(
            sdk_parts.context_config({}, {}), sdk_parts.context_data({"experiments": []})
        )
        return lambda: context.get_unit_hash("unit", sdk_parts.unit_id(value)).decode()
    if operation == "murmur3":
        return lambda: murmur32.digest(value, params.get("seed", 0)) & 0xFFFFFFFF
    if operation in ("base64UrlNoPadding", "utf8Bytes", "isObject", "isNumeric", "isPromise"):
        raise Unsupported(f"the SDK has no {operation}")
    raise Fault(f"no operation {operation}")
