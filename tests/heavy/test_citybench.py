"""CityBench's queries, unchanged, against Oxigraph on snapshots of their windows.

The benchmark replays rows on the wall clock, and so do we: each stream has a pace of its own.
"""

import csv
import functools
import json
import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from tests.support import missing, shared, weir

try:
    import pyoxigraph as ox
except ImportError:
    ox = None

SERVICE = "http://www.insight-centre.org/dataset/SampleEventService#"
PREFIXES = f"""PREFIX : <{SERVICE}>
PREFIX ssn: <http://purl.oclc.org/NET/ssnx/ssn#>
PREFIX sao: <http://purl.oclc.org/NET/sao/>
PREFIX ct: <http://www.insight-centre.org/citytraffic#>
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
MIDNIGHT = "2014-08-01T00:"
SPAN = 9000  # all times are milliseconds from midnight
PACE = {
    "AarhusTrafficData182955": 1000,
    "AarhusTrafficData158505": 1300,
    "AarhusWeatherData0": 3700,
    "AarhusParkingDataKALKVAERKSVEJ": 1700,
    "UserLocationService": 900,
}
COLUMNS = {
    "CongestionLevel": "vehicleCount",
    "AvgSpeed": "avgSpeed",
    "VehicleCount": "vehicleCount",
    "Temperature": "tempm",
    "Humidity": "hum",
    "WindSpeed": "wspdm",
    "ParkingVacancy": "vehiclecount",
}
WINDOW = r"stream\s*<[^>]*#(\w+)>\s*\[range (\d+)(m?s)\s*(?:(?:step|slide) (\d+)s)?\]"
FROM_GRAPH = r"from\s*(?:named\s*)?<([^>]*)>"


def citybench(*parts):
    return shared("data", "citybench", *parts)


def static_file(name):
    is_cultural = "cultural" in name.lower()
    return citybench("dataset", "AarhusCulturalEvents.n3" if is_cultural else "SensorRepository.n3")


@functools.cache
def static_triples(path):
    return [quad.triple for quad in ox.parse(path=path, format=ox.RdfFormat.TURTLE)]


def properties_of(stream):
    """The sensor's properties in the repository, each with the column that gives its value."""
    store = ox.Store()
    store.extend(ox.Quad(*triple) for triple in static_triples(static_file("sensors")))
    rows = store.query(f"{PREFIXES} SELECT ?p ?kind {{ :{stream} ssn:observes ?p . ?p a ?kind }}")
    kinds = sorted((str(row["p"]), row["kind"].value.split("#")[-1]) for row in rows)
    return [(iri, kind) for iri, kind in kinds if kind in COLUMNS]


def observation(stream, name, observed, value):
    return (
        f":{stream}-{name} a ssn:Observation ; ssn:observedBy :{stream} ;"
        f" ssn:observedProperty {observed} ; sao:hasValue {value} .\n"
    )


def value_of(kind, row):
    value = float(row[COLUMNS[kind]])
    if kind == "ParkingVacancy":
        value = float(row["totalspaces"]) - value
    return f"{value:e}"


@functools.cache
def events_of(stream):
    """Each event's time, and its triples as Turtle."""
    lines = citybench("streams", f"{stream}.stream").read_text(encoding="utf-8").splitlines()
    times = range(0, SPAN, PACE[stream])
    if stream == "UserLocationService":
        # Spread over the whole walk, so that some places are near an event and some are not.
        places = [line.split("|")[1].split(",") for line in lines[:: len(lines) // len(times)]]
        return [
            (
                time,
                observation(stream, time, ":location", f":place{time}")
                + f":place{time} ct:hasLatitude {latitude}e0 ; ct:hasLongitude {longitude}e0 .",
            )
            for time, (latitude, longitude) in zip(times, places, strict=False)
        ]
    properties = properties_of(stream)
    return [
        (
            time,
            "".join(
                observation(stream, f"{time}-{kind}", iri, value_of(kind, row))
                for iri, kind in properties
            ),
        )
        for time, row in zip(times, csv.DictReader(lines), strict=False)
    ]


def stream_text(stream):
    return PREFIXES + "".join(
        f':e{time} prov:generatedAtTime "{MIDNIGHT}00:{time / 1000:06.3f}Z"^^xsd:dateTime .\n'
        f":e{time} {{ {triples} }}\n"
        for time, triples in events_of(stream)
    )


def time_of(report):
    minutes, seconds = report["time"].removeprefix(MIDNIGHT).removesuffix("Z").split(":")
    return int(minutes) * 60000 + round(float(seconds) * 1000)


def cell(term):
    """Oxigraph keeps neither a number's spelling nor a blank node's label."""
    if term.get("datatype", "").endswith(("#double", "#decimal")):
        return f"{float(term['value']):.12g}"
    return "[]" if term["type"] == "bnode" else term["value"]


def rows_of(bindings):
    return Counter(frozenset((name, cell(term)) for name, term in row.items()) for row in bindings)


class Snapshots:
    """The query as plain SPARQL, with each window as a graph or merged into the default one."""

    def __init__(self, text, is_merged):
        self.is_merged = is_merged
        self.windows = [
            (stream, int(size) * (1 if unit == "ms" else 1000), bool(step))
            for stream, size, unit, step in re.findall(WINDOW, text, re.IGNORECASE)
        ]
        self.graphs = re.findall(FROM_GRAPH, text, re.IGNORECASE)
        text = re.sub(f"(from\\s+{WINDOW})|{FROM_GRAPH}", "", text, flags=re.IGNORECASE)
        self.query = re.sub(WINDOW, r"GRAPH <\1>", text, flags=re.IGNORECASE)
        self.store = ox.Store()
        for name in self.graphs if is_merged else ["sensors", *self.graphs]:
            graph = self.graph(name) if name != "sensors" else ox.DefaultGraph()
            self.store.extend(
                ox.Quad(*triple, graph) for triple in static_triples(static_file(name))
            )

    def graph(self, name):
        return ox.DefaultGraph() if self.is_merged else ox.NamedNode(f"http://example.org/{name}")

    def rows(self, holds):
        quads = [
            ox.Quad(*quad.triple, self.graph(stream))
            for stream, size, is_stepped in self.windows
            for time, triples in events_of(stream)
            if holds(stream, time, size, is_stepped)
            for quad in ox.parse(PREFIXES + triples, ox.RdfFormat.TURTLE)
        ]
        self.store.extend(quads)
        answer = self.store.query(self.query, base_iri="http://example.org/")
        document = json.loads(answer.serialize(format=ox.QueryResultsFormat.JSON))
        for quad in quads:
            self.store.remove(quad)
        return rows_of(document["results"]["bindings"])

    def at_closes(self):
        """Sliding windows stop with the input; an event at the very close comes after it."""
        last = max(events_of(stream)[-1][0] for stream, _, _ in self.windows)
        end = max(
            events_of(stream)[-1][0] + size for stream, size, stepped in self.windows if stepped
        )
        for close in range(1000, end + 1, 1000):

            def holds(_, time, size, is_stepped, close=close):
                return (
                    close - size <= time if is_stepped else min(close, last) - size < time
                ) and (time < close)

            yield close, self.rows(holds)

    def gains(self):
        """The rows gained at each time that has an event."""
        streams = [stream for stream, _, _ in self.windows]
        before = Counter()
        for now in sorted({time for stream in streams for time, _ in events_of(stream)}):
            after = self.rows(lambda _, time, size, __, now=now: now - size < time <= now)
            if after - before:
                yield now, after - before
            before = after


class CityBench(unittest.TestCase):
    def test_every_query_compiles_unchanged(self):
        paths = sorted(citybench().glob("*_query/*.txt"))
        self.assertEqual(len(paths), 17)
        for path in paths:
            with self.subTest(path=path):
                done = weir("explain", path)
                self.assertEqual(done.returncode, 0, done.stderr)

    def reports(self, path, snapshots):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        arguments = [] if snapshots.is_merged else ["--data", static_file("sensors")]
        for graph in snapshots.graphs:
            arguments += ["--data", f"{graph}={static_file(graph)}"]
        for stream, _, _ in snapshots.windows:
            (folder / f"{stream}.trig").write_text(stream_text(stream), encoding="utf-8")
            arguments += ["--stream", f"{SERVICE}{stream}={folder / stream}.trig"]
        done = weir("run", "--query", path, *arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        found = {}
        for report in map(json.loads, done.stdout.splitlines()):
            found.setdefault(time_of(report), Counter()).update(rows_of(report["added"]))
        return found

    def test_the_rows_are_those_of_snapshots(self):
        if not ox:
            missing("pyoxigraph")
        for dialect in ["cqels", "csparql"]:
            for number in range(1, 7):
                with self.subTest(dialect=dialect, query=number):
                    path = citybench(f"{dialect}_query", f"Q{number}.txt")
                    snapshots = Snapshots(path.read_text(encoding="utf-8"), dialect == "csparql")
                    is_stepped = any(stepped for _, _, stepped in snapshots.windows)
                    expected = dict(snapshots.at_closes() if is_stepped else snapshots.gains())
                    self.assertTrue(any(expected.values()))
                    found = self.reports(path, snapshots)
                    self.assertEqual(sorted(found), sorted(expected))
                    for time, rows in expected.items():
                        self.assertTrue(found[time] == rows, f"the rows at {time} ms differ")
