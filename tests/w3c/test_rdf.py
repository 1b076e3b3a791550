"""The W3C suites of the RDF 1.1 syntaxes, and the writers on what those suites hold."""

import json
import re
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
    read_each,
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
        results = read_each((action, base) for _, action, base, _ in tests)
        for (kind, action, _, expected), (found, error) in zip(tests, results, strict=True):
            with self.subTest(action.name):
                self.assertEqual(bool(error), "Negative" in kind, error)
                if expected is not None:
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
    """The quads of the whole TriG suite are written in each format, and read back."""

    @classmethod
    def setUpClass(cls):
        cls.quads = [quad for *_, expected in suite("rdf-trig") for quad in expected or []]

    def round_trip(self, name, quads, read=read_rdf):
        with tempfile.TemporaryDirectory() as folder:
            source, written = Path(folder, "source.nq"), Path(folder, f"written.{name}")
            source.write_bytes("".join(" ".join(quad) + " .\n" for quad in quads).encode())
            result = dump(name, source)
            self.assertEqual(result.returncode, 0, result.stderr)
            written.write_bytes(result.stdout)
            self.assertTrue(isomorphic(read(written), quads))

    def test_turtle(self):
        self.round_trip("ttl", [quad[:3] for quad in self.quads])

    def test_trig(self):
        self.round_trip("trig", self.quads)

    def test_rdfxml(self):
        def fits_xml(quad):
            has_name = re.search(r"[A-Za-z][A-Za-z0-9]*>$", quad[1])
            return has_name and not re.search("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]", "".join(quad))

        self.round_trip("rdf", [quad[:3] for quad in self.quads if fits_xml(quad)])

    def test_jsonld(self):
        self.round_trip(
            "jsonld", self.quads, lambda path: quads_of_jsonld(json.loads(path.read_bytes()))
        )
