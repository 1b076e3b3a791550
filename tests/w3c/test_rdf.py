"""The W3C suites of the RDF 1.1 syntaxes, and the writers on what those suites hold."""

import json
import tempfile
import unittest
from pathlib import Path

from tests.support import shared
from tests.w3c.manifest import (
    MF,
    RDF,
    dump,
    isomorphic,
    literal,
    manifest_entries,
    parse_nquads,
    path_of,
    read_rdf,
    text_of,
)

PUBLISHED = "https://w3c.github.io/rdf-tests/rdf/rdf11/"


def suite(name):
    """Yields each test's kind, file, base, and expected quads if it has any."""
    folder = shared("data", "w3c", "rdf", "rdf11", name).resolve()
    for graph, entry in manifest_entries(folder / "manifest.ttl"):
        action = path_of(graph.value(entry, MF + "action"))
        result = graph.value(entry, MF + "result")
        yield (
            text_of(graph.value(entry, RDF + "type")),
            action,
            f"{PUBLISHED}{name}/{action.relative_to(folder)}",
            result and parse_nquads(path_of(result).read_bytes().decode()),
        )


def quads_of_jsonld(nodes, graph=()):
    def node_term(name):
        return name if name.startswith("_:") else f"<{name}>"

    for node in nodes:
        subject = node_term(node.pop("@id"))
        yield from quads_of_jsonld(node.pop("@graph", []), (subject,))
        for predicate, values in node.items():
            for value in values:
                if "@id" in value:
                    term = node_term(value["@id"])
                else:
                    term = literal(value["@value"], value.get("@type"), value.get("@language"))
                yield (subject, f"<{predicate}>", term, *graph)


class Conformance(unittest.TestCase):
    def run_suite(self, name, least):
        tests = list(suite(name))
        self.assertGreaterEqual(len(tests), least)
        for kind, action, base, expected in tests:
            with self.subTest(action.name):
                result = dump("nquads", action, base)
                self.assertEqual(result.returncode, int("Negative" in kind), result.stderr)
                if expected is not None:
                    found = parse_nquads(result.stdout.decode())
                    self.assertTrue(isomorphic(found, expected), f"{found}\n{expected}")

    def test_turtle(self):
        self.run_suite("rdf-turtle", 300)

    def test_trig(self):
        self.run_suite("rdf-trig", 350)

    def test_ntriples(self):
        self.run_suite("rdf-n-triples", 68)

    def test_nquads(self):
        self.run_suite("rdf-n-quads", 85)

    def test_rdfxml(self):
        self.run_suite("rdf-xml", 160)


class Writers(unittest.TestCase):
    """Every dataset of the TriG suite is written in each format, and read back."""

    def round_trip(self, name, read, has_graphs, refusal=None):
        with tempfile.TemporaryDirectory() as folder:
            written = Path(folder, f"written.{name}")
            for _, action, base, expected in suite("rdf-trig"):
                if expected is None:
                    continue
                with self.subTest(action.name):
                    result = dump(name, action, base)
                    if refusal and result.returncode:
                        self.assertRegex(result.stderr.decode(), refusal)
                        continue
                    written.write_bytes(result.stdout)
                    wanted = expected if has_graphs else [quad[:3] for quad in expected]
                    self.assertTrue(isomorphic(read(written), wanted), result.stdout)

    def test_turtle(self):
        self.round_trip("ttl", read_rdf, has_graphs=False)

    def test_trig(self):
        self.round_trip("trig", read_rdf, has_graphs=True)

    def test_rdfxml(self):
        self.round_trip("rdf", read_rdf, has_graphs=False, refusal="choose another format")

    def test_jsonld(self):
        def read(path):
            return quads_of_jsonld(json.loads(path.read_bytes()))

        self.round_trip("jsonld", read, has_graphs=True)
