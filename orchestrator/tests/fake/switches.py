"""The faults that the fake has, from FAKE and from the file FAKE_FILE, such as "legacy,variant=7"."""

import json
import os
from pathlib import Path

_text = os.environ.get("FAKE", "")
if "FAKE_FILE" in os.environ:
    _text += "," + Path(os.environ["FAKE_FILE"]).read_text()
ON = {name: value or True for name, _, value in (word.strip().partition("=") for word in _text.split(","))}


def note(**entry):
    """Tells the test what happened, through the file FAKE_JOURNAL."""
    if "FAKE_JOURNAL" in os.environ:
        with open(os.environ["FAKE_JOURNAL"], "ab", buffering=0) as journal:
            journal.write(json.dumps(entry).encode() + b"\n")
