"""Congestion, and congestion near moving users, beside a plain calculation of both."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from bench import traffic
from bench.harness import (
    ROOT,
    WEIR,
    Command,
    Options,
    Usage,
    agree,
    digest,
    number,
    peak_mebibytes,
    run,
    scratch_file,
    table,
)

VERSION = digest((ROOT / "bench/traffic.py").read_bytes())
STATE = "http://example.org/roads"


def reported(output: bytes) -> Iterator[traffic.Detection]:
    for report in map(json.loads, output.splitlines()):
        second = int((datetime.fromisoformat(report["time"]) - traffic.START).total_seconds())
        facts: dict[str, str] = defaultdict(str)
        for row in report["added"]:
            facts[re.split("[:#]", row["predicate"]["value"])[-1]] = row["object"]["value"]
        ends = [int(re.sub(r"\D", "", facts[key]) or -1) for key in ("about", "with")]
        road, user = reversed(ends) if facts["with"] else ends
        yield second, facts["type"].removeprefix("urn:weir:"), road, user


def checked_run(events: int) -> tuple[Usage, Counter[str]]:
    """Runs the two sets, and counts their detections by class once all are found to be right."""
    command: Command = [
        *(
            WEIR,
            "run",
            "--stats",
            "--data",
            scratch_file(f"{VERSION}-roads.ttl", traffic.network()),
        ),
        *("--rules", "congestion", f"--set=state={STATE}"),
        *("--rules", "congestion-near", f"--set=roads={STATE}"),
        scratch_file(f"{VERSION}-traffic-{events}.trig", traffic.trig(events)),
    ]
    usage = run(command)
    found, expected = Counter(reported(usage.output)), Counter(traffic.detections(events))
    agree("detections too many and too few", [*(found - expected), *(expected - found)], [])
    return usage, Counter(detection[1] for detection in found.elements())


def measure(options: Options) -> str:
    rows = []
    for events in map(options.events, (500_000, 5_000_000)):
        usage, counts = checked_run(events)
        found = [f"{counts[kind]:,}" for kind in ("Ingress", "Egress", "Atomic")]
        rows.append([f"{events:,}", *found, number(events / usage.cpu), peak_mebibytes(usage)])
    heading = ["Events", "Ingress", "Egress", "Near a user", "Events a second", "Peak MiB"]
    return table(heading, rows)
