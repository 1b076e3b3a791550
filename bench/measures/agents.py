"""The network of eight agents on the events of INSTANS, beside reading them alone."""

import gzip
import re
import shlex
from collections.abc import Iterator
from datetime import date, timedelta

from bench.harness import (
    ROOT,
    WEIR,
    Command,
    Options,
    UnavailableError,
    agree,
    at_most,
    number,
    peak_mebibytes,
    run,
    sample,
    scratch_file,
    table,
)

EVENTS = ROOT.parent / "shared/data/instans/10000events.trig.gz"


def days(text: str, count: int) -> Iterator[str]:
    """The day's events again on later days, with new names."""
    for day in range(count):
        later = re.sub(r'"\d{4}-\d\d-\d\dT', f'"{date(2012, 3, 5) + timedelta(days=day)}T', text)
        yield re.sub(r"(Eve|_:)(?=\d)", rf"\g<1>{day}x", later)


def measure(options: Options) -> str:
    if not EVENTS.exists():
        raise UnavailableError(f"{EVENTS} is absent")
    text = gzip.decompress(EVENTS.read_bytes()).decode()
    stream = scratch_file("agents.trig", [text])
    reading: Command = [WEIR, "run", "--format=count", "--stats"]
    network = [*reading, *shlex.split((ROOT / "examples/agents/network.args").read_text())]
    # The filter passes the hours 13 to 16, and seven of the day's eight hours end.
    rows = dict(line.split() for line in run([*network, stream]).output.decode().splitlines())
    agree("triples", [rows["compose.output"], rows["aggregate.output"]], [str(4 * 6), str(7 * 4)])
    ours, alone = sample(
        options, lambda: run([*network, stream]).cpu, lambda: run([*reading, stream]).cpu
    )
    ratio = ours / alone
    lengths = [options.events(count) for count in (100_000, 1_000_000)]
    small, large = (
        peak_mebibytes(run([*network, scratch_file(f"agents-{n}.trig", days(text, n // 10_000))]))
        for n in lengths
    )
    return (
        table(
            ["CPU seconds", "The network", "Reading alone", "Ratio", "Target"],
            [["10,000 events", ours, alone, ratio, at_most(ratio.median, 10)]],
        )
        + "\n"
        + table(
            ["Peak resident MiB", *(f"{n:,} events" for n in lengths), "Ratio", "Target"],
            [["The network", small, large, number(large / small), at_most(large / small, 1.1)]],
        )
    )
