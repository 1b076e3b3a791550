"""Seven queries together on real road traffic, beside serd's parsing."""

import gzip
import json

from bench.harness import (
    BUILD,
    ROOT,
    WEIR,
    Command,
    Options,
    Samples,
    UnavailableError,
    agree,
    run,
    sample,
    scratch_file,
    table,
)

DATA = ROOT.parent / "shared/data/aarhus"


def measure(options: Options) -> str:
    if not DATA.exists():
        raise UnavailableError(f"{DATA} is absent")
    with gzip.open(DATA / "traffic.trig.gz", "rt", encoding="utf-8") as packed:
        stream = scratch_file("aarhus.trig", packed)
    events = stream.read_bytes().count(b"{")
    totals = json.loads((DATA / "expected/totals.json").read_text())
    command: Command = [
        *(WEIR, "run", "--data", DATA / "roads.ttl", "--rules", DATA / "queries/congestion.ru"),
        *(f"--query={DATA}/queries/{name}.rq" for name in totals),
        stream,
    ]
    added = dict.fromkeys(totals, 0)
    for line in run(command).output.splitlines():
        report = json.loads(line)
        added[report["query"]] += len(report["added"])
    agree("rows", added, {name: total["full"]["added"] for name, total in totals.items()})
    serd = [BUILD / "bench-serd", stream]
    ours, theirs = sample(options, lambda: run(command).cpu, lambda: run(serd).cpu)
    rate = Samples(tuple(events / seconds for seconds in ours.values))
    return table(
        ["CPU seconds", "weir, whole run", "serd, parsing", "Ratio", "weir's events a second"],
        [[f"{events:,} events, {len(totals)} queries", ours, theirs, ours / theirs, rate]],
    )
