"""A silence of thirty years in a stream whose windows step every second."""

from bench.harness import (
    WEIR,
    Command,
    Options,
    agree,
    at_most,
    query_file,
    run,
    sample,
    stream_file,
    table,
)
from bench.streams import PREFIXES, Stream
from bench.workloads import READING

WINDOW_STEPS = 10
QUERY = f"""{PREFIXES}SELECT (COUNT(*) AS ?n) {{
  STREAM :stream0 [RANGE {WINDOW_STEPS}s STEP 1s] {{ {READING} }} }}"""


def checked(stream: Stream) -> Command:
    command: Command = [
        *(WEIR, "run", "--format", "csv"),
        *("--query", query_file("gap", QUERY), stream_file(stream)),
    ]
    counted = sum(int(line.split(b",")[-1]) for line in run(command).output.splitlines()[1:])
    agree("events counted, over all windows", counted, WINDOW_STEPS * stream.events)
    return command


def measure(options: Options) -> str:
    events = options.events(100_000)
    plain, gappy = (checked(Stream(events, gap_days=days)) for days in (0, 30 * 365))
    without, within = sample(options, lambda: run(plain).cpu, lambda: run(gappy).cpu)
    ratio = within / without
    row = [f"COUNT, {events:,} events", without, within, ratio, at_most(ratio.median, 1.5)]
    return table(["CPU seconds", "No gap", "A gap of 30 years", "Ratio", "Target"], [row])
