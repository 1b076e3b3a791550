"""Instructions an event, by callgrind: the figures that CI holds weir to."""

import json
import re
import shutil
import tempfile

from bench.engines import WEIR, Trial
from bench.harness import ROOT, Command, Options, UnavailableError, run, table, weir_run
from bench.streams import Stream
from bench.workloads import FILTER, MAIN, by_sensor

RECORD = ROOT / "bench/instructions.json"
MARGIN = 1.15

# The difference between two runs leaves out the start, and the filling of the windows.
SHORT, LONG = Stream(15_000), Stream(25_000)


def instructions(command: Command, *options: str) -> int:
    with tempfile.NamedTemporaryFile() as profile:
        tool = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile.name}", *options]
        return int(re.findall(rb"Collected : (\d+)", run([*tool, *command]).errors)[0])


def each_event(short: Command, long: Command, *options: str) -> int:
    added = instructions(long, *options) - instructions(short, *options)
    return round(added / (LONG.events - SHORT.events))


def count_all() -> dict[str, int]:
    if not shutil.which("valgrind"):
        raise UnavailableError("valgrind is absent")
    counts = {"whole run: filter": each_event(weir_run(FILTER, SHORT), weir_run(FILTER, LONG))}
    for workload in [*MAIN, by_sensor(1000)]:
        short, long = (Trial(WEIR, workload, stream, 0).timed for stream in (SHORT, LONG))
        counts[f"in process: {workload.label}"] = each_event(
            short, long, "--toggle-collect=feed_batch*"
        )
    return counts


def measure(options: Options) -> str:
    counts = count_all()
    if options.write:
        RECORD.write_text(json.dumps(counts, indent=2) + "\n")
    return table(["Work", "Instructions an event"], [[k, f"{n:,}"] for k, n in counts.items()])
