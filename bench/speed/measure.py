"""Runs commands and says what they cost."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    env: Mapping[str, str]


@dataclass(frozen=True)
class Bench:
    binary: str
    folder: Path
    repeats: int

    def ours(self, *arguments: str, **env: str) -> Job:
        return Job([self.binary, *arguments], env)

    def once(self, job: Job) -> Cost:
        """CPU and memory include the children that the command waited for."""
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                job.command, cwd=self.folder, env={**os.environ, **job.env}, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            # Failures and findings exit 1. Anything else means that the work was not done.
            if process.returncode not in (0, 1):
                output.seek(0)
                raise SystemExit(f"{job.command} exited {process.returncode}:\n{output.read()[-2000:].decode()}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def medians(self, *jobs: Job) -> list[Cost]:
        """Takes turns after one warm-up round, so that drift in the machine hits all jobs alike."""
        rounds = [[self.once(job) for job in jobs] for _ in range(self.repeats + 1)][1:]
        return [
            Cost(
                statistics.median(cost.wall for cost in costs),
                statistics.median(cost.cpu for cost in costs),
                max(cost.megabytes for cost in costs),
            )
            for costs in zip(*rounds)
        ]

    @contextmanager
    def serving(self, sdk: str) -> Iterator[tuple[str, float]]:
        """A running wrapper's URL, and the seconds that it took to start."""
        started = time.perf_counter()
        command = [self.binary, "serve", "--sdk", sdk]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                url = process.stdout.readline().decode().strip() if process.stdout else ""
                if not url:
                    raise SystemExit(f"{sdk} did not start")
                yield url, time.perf_counter() - started
            finally:
                process.terminate()


def table(title: str, heading: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
