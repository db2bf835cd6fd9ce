"""The answers that wrappers written for cross-sdk-tests give in their SDK's place, behind the switch "stands-in"."""

ERROR_PAGE = "<!DOCTYPE html><html><style>{}</style><body><h2>{}</h2></body></html>"


def at_creation(body):
    """Only a payload that is fetched is held back."""
    return {**body, "options": {}} if "data" in body else body


def after_creation(body, state):
    return {**state, "ready": False} if body.get("failLoad") else state


def answer(context, action, params):
    if action == "refresh" and "newData" not in params:
        return 500, {"error": "null is not a map"}
    if action == "refresh" and context.finalized:
        return 200, {"result": None, "events": []}
    if action == "treatment" and context.data is None:
        return 200, {"result": 0, "events": []}
    if action == "override" and context.finalized:
        return 400, {"error": "Context finalized"}
    if action == "readyError":
        return 400, {"error": "context.readyError is not a function"}
    return None


def as_page(message):
    return ERROR_PAGE.format("p { margin: 0 } " * 400, message.replace("'", "&#x27;"))
