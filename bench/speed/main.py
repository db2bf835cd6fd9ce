"""Times every command, and compares `run` with peers that are already set up. Prints Markdown."""

import argparse
import shutil
import tempfile
from pathlib import Path

import workloads
from measure import Bench, table

PARTS = ("peers", "sdks", "sweep", "diff", "scale")


def named(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    return name, value


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", default="conformance", help="a release build of the orchestrator")
    add("--sdk", default="javascript,python,rust,vue2", help="targets to time; paths must be absolute")
    add("--only", choices=PARTS, action="append", help="run just this part")
    add("--repeats", type=int, default=5)
    add("--peer", type=named, action="append", default=[], metavar="NAME=URL", help="a peer's running wrapper")
    add("--peer-runner", metavar="COMMAND", help="the peer's runner; it gets each NAME=URL as an argument")
    add("--scenarios", type=Path, help="the scenario file that both runners run")
    add("--bare", type=named, action="append", default=[], metavar="NAME=COMMAND", help="prints a bare loop's rate")
    arguments = parser.parse_args()
    if arguments.peer and not (arguments.peer_runner and arguments.scenarios):
        parser.error("--peer needs --peer-runner and --scenarios")
    return arguments


def main() -> None:
    arguments = read_arguments()
    parts, sdks = arguments.only or PARTS, arguments.sdk.split(",")
    binary = Path(shutil.which(arguments.binary) or arguments.binary).resolve()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(str(binary), Path(folder), arguments.repeats)
        if "peers" in parts and arguments.peer:
            scenarios = str(arguments.scenarios.resolve())
            rows = workloads.against_peers(bench, arguments.peer_runner, dict(arguments.peer), sdks, scenarios)
            table("Against the peer", ["SDKs", "Its runner and wrappers", "Our runner, its wrappers", "Ours"], rows)
        if "sdks" in parts:
            heading = ["SDK", "Install", "Start", "One scenario", "Suite", "`check`", "`e2e`", "`e2e`, 10,000"]
            table("Each SDK", heading, workloads.per_sdk(bench, sdks))
        if "sweep" in parts:
            rows = workloads.sweep(bench, sdks, dict(arguments.bare))
            table("Assignments a second", ["SDK", "Sweep", "Bare loop, and the sweep's share"], rows)
        if "diff" in parts:
            table(
                "A default diff",
                ["SDKs", "Time", "Fewest assignments", "Findings"],
                workloads.default_diff(bench, sdks),
            )
        if "scale" in parts:
            table("21 targets", ["Command", "Scenarios", "Time", "Memory"], workloads.scale(bench))


if __name__ == "__main__":
    main()
