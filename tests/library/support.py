"""The library's files, and the events that a run prints."""

import re
import shlex
from itertools import groupby

from tests.support import ROOT
from tests.w3c.manifest import parse_nquads

QUERIES = ROOT / "queries"
SETS = {path.stem: path for path in sorted(QUERIES.glob("*/*.ru"))}
TIME = "<http://www.w3.org/ns/prov#generatedAtTime>"


def example_of(path):
    """The arguments of `weir run` that the file's @example comments give."""
    return shlex.split(" ".join(re.findall(r"^# @example (.*)", path.read_text(), re.MULTILINE)))


def with_set(name, **values):
    return ["--rules", name, *(f"--set={key}={value}" for key, value in values.items())]


def timed(quads):
    """Each triple of a stream with its event's name and time, as names may come again."""
    rows, time = [], None
    for quad in quads:
        if len(quad) == 3 and quad[1] == TIME:
            time = quad[2]
        else:
            rows.append((*quad, time))
    return rows


def events(output):
    """The events of N-Quads output in order, each as (name, triples)."""
    runs = groupby(parse_nquads(output), key=lambda quad: quad[3:])
    return [(name[0], [quad[:3] for quad in quads]) for name, quads in runs if name]
