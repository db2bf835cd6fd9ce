"""The work that is timed. Each function yields the rows of one table."""

import json
import random
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

from measure import Bench, Job

Rows = Iterator[Sequence[str]]


def name_of(sdk: str) -> str:
    return sdk.split("@")[0]


def url_flags(urls: Mapping[str, str]) -> list[str]:
    return [f"--url={name}={url}" for name, url in urls.items()]


def against_peers(bench: Bench, runner: str, peers: Mapping[str, str], sdks: Sequence[str], scenarios: str) -> Rows:
    builds = {name_of(sdk): sdk for sdk in sdks}
    groups = [list(peers)[:1], list(peers)] if len(peers) > 1 else [list(peers)]
    for names in groups:
        with ExitStack() as stack:
            theirs = {name: peers[name] for name in names}
            ours = {name: stack.enter_context(bench.serving(builds.get(name, name)))[0] for name in names}
            env = {
                "SDK_SERVICES": ",".join(names),
                "SDK_URLS_OVERRIDE": ",".join(f"{name}={url}" for name, url in theirs.items()),
                "TEST_SCENARIOS_PATH": scenarios,
            }
            peer, mixed, whole = bench.medians(
                Job([*shlex.split(runner), *(f"{name}={url}" for name, url in theirs.items())], env),
                bench.ours("run", "--scenarios", scenarios, *url_flags(theirs)),
                bench.ours("run", "--scenarios", scenarios, *url_flags(ours)),
            )
        yield [
            ", ".join(names),
            f"{peer.wall:.2f} s",
            f"{mixed.wall:.2f} s, {peer.wall / mixed.wall:.1f}x, {mixed.cpu / peer.cpu:.0%} of its CPU",
            f"{whole.wall:.2f} s, {peer.wall / whole.wall:.1f}x",
        ]


def per_sdk(bench: Bench, sdks: Sequence[str]) -> Rows:
    listed = subprocess.run([bench.binary, "list", "scenarios", "--json"], capture_output=True, check=True).stdout
    first = json.loads(listed)["scenarios"][0]["name"]
    for sdk in sdks:
        with tempfile.TemporaryDirectory() as cache:
            install = bench.once(bench.ours("run", "--sdk", sdk, "--build-only", CONFORMANCE_CACHE_DIR=cache))
        costs = bench.medians(
            bench.ours("run", "--sdk", sdk, "--filter", first),
            bench.ours("run", "--sdk", sdk),
            bench.ours("check", "--sdk", sdk),
            bench.ours("e2e", "--sdk", sdk),
        )
        large = bench.once(bench.ours("e2e", "--sdk", sdk, "--units", "10000"))
        starts = []
        for _ in range(bench.repeats):
            with bench.serving(sdk) as (_, seconds):
                starts.append(seconds)
        times = [install.wall, statistics.median(starts), *(cost.wall for cost in costs), large.wall]
        yield [name_of(sdk), *(f"{seconds:.2f} s" for seconds in times)]


def sweep(bench: Bench, sdks: Sequence[str], bare_loops: Mapping[str, str]) -> Rows:
    """Two copies of one SDK, so that neither waits for a slower one."""
    for sdk in sdks:
        with bench.serving(sdk) as (first, _), bench.serving(sdk) as (second, _):
            cost = bench.once(bench.ours("diff", "--cases", "0", *url_flags({"a": first, "b": second})))
        rate = json.loads((bench.folder / "test-results/diff.json").read_text())["assignments"]["a"] / cost.wall
        command = bare_loops.get(name_of(sdk))
        bare = float(subprocess.run(shlex.split(command), capture_output=True, check=True).stdout) if command else 0
        yield [name_of(sdk), f"{rate:,.0f}", f"{bare:,.0f}, {rate / bare:.0%}" if bare else "-"]


def default_diff(bench: Bench, sdks: Sequence[str]) -> Rows:
    chosen = [sdk for sdk in sdks if name_of(sdk) not in ("react", "vue2")]
    cost = bench.once(bench.ours("diff", "--sdk", ",".join(chosen)))
    report = json.loads((bench.folder / "test-results/diff.json").read_text())
    fewest = min(report["assignments"].values())
    yield [", ".join(map(name_of, chosen)), f"{cost.wall:.0f} s", f"{fewest:,}", str(len(report["findings"]))]


def random_suite(count: int) -> str:
    """One expectation in ten is wrong, so that failures and their details are part of the work."""
    dice = random.Random(count)

    def scenario(index: int) -> object:
        steps = [
            {"action": "createContextWith", "params": {"units": {"visitor": f"{dice.getrandbits(64):x}"}}},
            {"action": "attribute", "params": {"name": "rank", "value": dice.random()}},
            {"action": "treatment", "params": {"experimentName": "exp"}, "expect": {"result": int(index % 10 > 0)}},
            {"action": "track", "params": {"goalName": f"goal-{index}"}, "expect": {}},
            {"action": "publish", "expect": {}},
        ]
        return {"id": f"topic-{index % 20}/{index}", "experiments": [{"split": [0, 1]}], "steps": steps}

    return json.dumps({"version": 1, "scenarios": [scenario(index) for index in range(count)]})


def scale(bench: Bench) -> Rows:
    """The Rust wrapper stands in for all 21 targets, since it costs the least itself."""
    with bench.serving("rust") as (url, _):
        targets = url_flags({f"sdk{index}": url for index in range(21)})
        for count in (500, 5000):
            (bench.folder / "large.json").write_text(random_suite(count))
            for title, job in {
                "run": bench.ours("run", "--scenarios", "large.json", *targets),
                "report render": bench.ours("report", "render", "test-results/report.json", "--format", "html"),
                "check": bench.ours("check", "large.json"),
                "list": bench.ours("list", "--scenarios", "large.json"),
            }.items():
                cost = bench.once(job)
                yield [f"`{title}`", f"{count:,}", f"{cost.wall:.2f} s", f"{cost.megabytes:.0f} MB"]
