"""The agents give the outputs that were published for INSTANS.

INSTANS holds decimals as 32-bit floats, not always the nearest, so they may differ in the last of
those bits. Events are compared one by one, each up to the labels of its blank nodes.
"""

import math
import re
import shlex
import struct
from collections import Counter, defaultdict

from tests.cli.support import CliTest
from tests.support import ROOT, shared
from tests.w3c.manifest import XSD, parse_nquads, read_rdf, text_of

FOLDER = ROOT / "examples/agents"
LINES = {line.split()[1]: line for line in (FOLDER / "network.args").read_text().splitlines()}

# The published name, the sets that it takes, and the graphs that it shows.
AGENTS = [
    ("1-filter", ["filter"], "Poststateless"),
    ("2-stateful-filter", ["stateful-filter"], "Poststateful"),
    ("3-enrich", ["enrich"], "Translated"),
    ("4-project", ["enrich", "project"], "Projected"),
    ("5-split", ["split"], "GeoEvents|SensorEvents"),
    ("6-aggregate", ["aggregate"], "eventcounts"),
    ("7-compose", ["split", "compose"], "Combined"),
    ("8-pattern", ["heading", "pattern"], "PatternDetect"),
]


def single(number):
    return struct.unpack("f", struct.pack("f", float(number)))[0]


def snapped(found, expected):
    """The quads, with the expected spelling for each decimal that is close enough to it."""
    decimals = {(q[3], q[1]): q[2] for q in expected if q[2].endswith(f"<{XSD}decimal>")}
    for subject, predicate, value, graph in found:
        other = decimals.get((graph, predicate))
        is_close = other and math.isclose(
            *(float(text_of(t)) for t in (value, other)), rel_tol=2**-22
        )
        yield subject, predicate, other if is_close else value, graph


def shapes(quads):
    """The graphs' contents, with each blank node replaced by what is said of it."""
    about = defaultdict(set)
    for subject, predicate, value, graph in quads:
        about[graph, subject].add((predicate, value))

    def shape(graph, node):
        if not str(node).startswith("_:"):
            return node
        return frozenset((p, shape(graph, value)) for p, value in about[graph, node])

    return Counter(
        (graph, shape(graph, subject), predicate, shape(graph, value))
        for (graph, subject), facts in list(about.items())
        for predicate, value in facts
    )


class Agents(CliTest):
    def output(self, *arguments):
        return parse_nquads(self.weir("run", "--format=nquads", *arguments).stdout)

    def assert_published(self, found, name, shown=""):
        found = [quad for quad in found if len(quad) == 4 and re.search(shown, quad[3])]
        expected = read_rdf(shared("data/instans/expected", f"{name}.trig"))
        self.assertEqual(len(found), len(expected))
        self.assertFalse(shapes(snapped(found, expected)) - shapes(expected))

    def alone(self, sets, stream):
        first, *others = (shlex.split(LINES[name]) for name in sets)
        arguments = [*first, "--set=input=weir:input", *(word for line in others for word in line)]
        publish = ["--rules", FOLDER / "publish.ru", "--set=label=BackAndForth!"]
        return self.output(*arguments, *publish, f"--stream=weir:input={stream}")

    def test_each_agent_on_the_sample(self):
        for name, sets, shown in AGENTS:
            with self.subTest(name):
                found = self.alone(sets, shared("data/instans/sample.trig"))
                self.assert_published(found, f"{name}.sample", shown)

    def test_each_agent_on_a_thousand_events(self):
        text = shared("data/instans/1000events.trig").read_text()
        rounded = self.folder / "rounded.trig"
        rounded.write_text(re.sub(r"(?<= )\d+\.\d+", lambda m: repr(single(m[0])), text))
        for name, sets, shown in AGENTS:
            with self.subTest(name):
                found = self.alone(sets, rounded)
                self.assert_published(found, f"{name}.1000", shown)

    def test_exact_decimals_give_a_sixth_pattern(self):
        found = self.alone(["heading", "pattern"], shared("data/instans/1000events.trig"))
        ends = [quad[2][-4:-1] for quad in found if "lastEvent" in quad[1]]
        self.assertEqual(ends, ["166", "252", "269", "279", "466", "518"])

    def test_the_whole_network(self):
        network = shlex.split(" ".join(LINES.values()))
        sample = shared("data/instans/sample.trig")
        found = self.output(*network, "--rules", FOLDER / "publish.ru", sample)
        self.assert_published(found, "all.sample")

    def test_rules_in_the_manner_of_instans(self):
        data = shared("data/instans")
        rules = ["--dialect=instans", "--rules", ROOT / "tests/library/instans.rq"]
        found = self.output(*rules, "--data", data / "pattern.trig", data / "sample.trig")
        self.assert_published(found, "all.sample")

    def test_relative_names_are_resolved_when_they_are_written(self):
        rules = """BASE <http://example.org/> INSERT DATA { :a :v "g" } ;
            INSERT { GRAPH ?g { :a :in ?g } } WHERE { :a :v ?v BIND(IRI(?v) AS ?g) } ;
            SELECT ?g { GRAPH ?g { FILTER(STR(?g) = "g") :a :in [] } }"""
        arguments = ["--dialect=instans", "--rules", self.file("r.ru", rules), "--dump=-"]
        output = self.weir("run", "--format=tsv", *arguments).stdout
        self.assertIn("\t<http://example.org/g>\n", output)
        self.assertIn("/in> <http://example.org/g> <http://example.org/g> .\n", output)
