"""The four workloads in process, beside CLIPS, Jena and rsp-js."""

import sys

from bench.engines import CLIPS, JENA_QUERY, JENA_RULES, RSP_JS, WEIR, Trial
from bench.harness import ROOT, Options, Samples, UnavailableError, at_least, sample, table
from bench.plot import dot_plot
from bench.streams import Stream
from bench.workloads import MAIN, Workload

ENGINES = [WEIR, CLIPS, JENA_RULES, JENA_QUERY, RSP_JS]


def trials_of(workload: Workload, options: Options) -> dict[str, Trial]:
    """The slow peers get fewer events, after a warm-up that fills the window just the same."""
    stream = Stream(options.events(200_000))
    trials = {e.name: Trial(e, workload, stream, stream.events // 2) for e in (WEIR, CLIPS)}
    short = Stream(stream.events // 2)
    trials[JENA_RULES.name] = Trial(JENA_RULES, workload, short, short.events // 2)
    if workload.window:
        short = Stream(workload.window + 100 + options.events(100))
        trials[JENA_QUERY.name] = Trial(JENA_QUERY, workload, short, workload.window + 100)
        return trials
    short = Stream(options.events(60_000))
    trials[JENA_QUERY.name] = Trial(JENA_QUERY, workload, short, short.events // 2)
    short = Stream(options.events(200))
    try:
        trials[RSP_JS.name] = Trial(RSP_JS, workload, short, short.events // 2)
    except UnavailableError as reason:
        print(f"Left out: {reason}.", file=sys.stderr)
    return trials


def measure(options: Options) -> str:
    panels: dict[str, dict[str, Samples]] = {}
    ratios = []
    for workload in MAIN:
        trials = trials_of(workload, options)
        taken = sample(options, *(trial.rate for trial in trials.values()))
        rates = panels[workload.label] = dict(zip(trials, taken, strict=True))
        over = [rates[WEIR.name] / rates[peer.name] for peer in (CLIPS, JENA_RULES)]
        least = min(ratio.median for ratio in over)
        ratios.append([workload.label, *over, at_least(least, 10 if workload.window else 5)])
    picture = ""
    if options.write:
        picture = "![Events a second for each engine and workload](performance.svg)\n\n"
        plot = dot_plot("Events a second of CPU time (logarithmic; more is better)", panels)
        (ROOT / "docs/performance.svg").write_text(plot)
    names = [engine.name for engine in ENGINES]
    speeds = [[label, *(rates.get(n, "—") for n in names)] for label, rates in panels.items()]
    return (
        picture
        + table(["Events a second", *names], speeds)
        + "\n"
        + table(["weir's speed, as a multiple of", "CLIPS", "Jena rules", "Target"], ratios)
    )
