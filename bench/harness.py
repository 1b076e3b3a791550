"""What measures share: generated files, timed processes, and samples with their spread."""

import hashlib
import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.streams import Stream, rooms
from bench.workloads import Workload

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WEIR_BUILD", ROOT / "build")).resolve()
WEIR = BUILD / "weir"
SCRATCH = BUILD / "bench-files"

Command = Sequence[str | Path]


class BenchError(Exception):
    """A program failed, or results differ. No time is reported after it."""


class UnavailableError(Exception):
    """A measure needs something that this machine lacks."""


@dataclass(frozen=True)
class Options:
    repeats: int
    quick: bool  # a tenth of the events: shows that the measures work, and little else
    write: bool  # into docs/performance.md

    def events(self, count: int) -> int:
        return count // 10 if self.quick else count


def agree(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise BenchError(f"{what}: found {found!r:.300}, but expected {expected!r:.300}")


def scratch_file(name: str, pieces: Iterable[str]) -> Path:
    """Writes the file unless an earlier run did."""
    path = SCRATCH / name
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=SCRATCH, delete=False) as draft:
            draft.writelines(pieces)
        os.replace(draft.name, path)
    return path


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


GENERATOR_VERSION = digest((ROOT / "bench/streams.py").read_bytes())


def stream_file(stream: Stream) -> Path:
    return scratch_file(f"{GENERATOR_VERSION}-{stream.name}", stream.trig())


def rooms_file(sensors: int) -> Path:
    return scratch_file(f"{GENERATOR_VERSION}-rooms-{sensors}.ttl", rooms(sensors))


def query_file(name: str, text: str) -> Path:
    return scratch_file(f"{name}-{digest(text.encode())}.rq", [text])


def weir_run(workload: Workload, stream: Stream) -> Command:
    """The whole program, on a workload of one stream."""
    query = query_file(workload.name, workload.text)
    return [WEIR, "run", "--query", query, stream_file(stream)]


@dataclass(frozen=True)
class Usage:
    output: bytes
    errors: bytes
    cpu: float  # seconds, user and system, of all threads
    wall: float


def run(command: Command, cores: int = 1) -> Usage:
    """Runs a command to its end on so many cores, with its output going to a file."""
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < cores:
        raise UnavailableError(f"it needs {cores} cores")
    pinned: Command = ["taskset", "--cpu-list", ",".join(map(str, allowed[-cores:])), *command]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(pinned, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            message = errors.read(2000).decode(errors="replace")
            raise BenchError(f"{shlex.join(map(str, command))}: {process.returncode}\n{message}")
        return Usage(output.read(), errors.read(), usage.ru_utime + usage.ru_stime, wall)


def peak_mebibytes(usage: Usage) -> float:
    """Of a weir that was run with --stats."""
    return float(re.findall(rb"peak memory, MiB +(\S+)", usage.errors)[0])


def number(value: float) -> str:
    """Three significant digits."""
    if value >= 1e6:
        return f"{value / 1e6:.3g}M"
    rounded = float(f"{value:.3g}")
    return f"{rounded / 1e3:g}k" if rounded >= 1e4 else f"{rounded:,g}"


@dataclass(frozen=True)
class Samples:
    """One value for each repeat. A ratio pairs the values that were taken side by side."""

    values: tuple[float, ...]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __truediv__(self, other: "Samples") -> "Samples":
        return Samples(tuple(a / b for a, b in zip(self.values, other.values, strict=True)))

    def __str__(self) -> str:
        if len(self.values) == 1:
            return number(self.median)
        return f"{number(self.median)} ({number(min(self.values))}–{number(max(self.values))})"


def sample(options: Options, *trials: Callable[[], float]) -> list[Samples]:
    """Takes the trials in turn, so that a busy moment falls on all of them alike."""
    rounds = [[trial() for trial in trials] for _ in range(options.repeats)]
    return [Samples(values) for values in zip(*rounds, strict=True)]


def at_least(value: float, goal: float) -> str:
    return f"≥ {goal:g}: {'met' if value >= goal else '**missed**'}"


def at_most(value: float, goal: float) -> str:
    return f"≤ {goal:g}: {'met' if value <= goal else '**missed**'}"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Markdown, padded so that it reads as it stands."""
    lines = [list(map(str, line)) for line in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
