"""The W3C syntax tests of SPARQL 1.0 and 1.1, for queries and updates."""

import subprocess
import unittest

from tests.support import BUILD, shared
from tests.w3c.manifest import MF, RDF, manifest_entries, path_of, text_of

SUITES = {
    "sparql10/manifest-syntax.ttl": 199,
    "sparql11/manifest-sparql11-query.ttl": 100,
    "sparql11/manifest-sparql11-update.ttl": 60,
    "sparql11/syntax-fed/manifest.ttl": 3,
}


def syntax_tests(manifest):
    """Yields (path, is_valid)."""
    for graph, entry in manifest_entries(shared("data", "w3c", "sparql", manifest)):
        kind = text_of(graph.value(entry, RDF + "type"))
        if "Syntax" in kind:
            yield path_of(graph.value(entry, MF + "action")), "Positive" in kind


class SparqlSyntax(unittest.TestCase):
    def test_valid_texts_parse_and_invalid_ones_do_not(self):
        for manifest, least in SUITES.items():
            tests = list(syntax_tests(manifest))
            self.assertGreaterEqual(len(tests), least, manifest)
            for path, is_valid in tests:
                grammar = "update" if path.suffix == ".ru" else "query"
                verdict = subprocess.run(
                    [BUILD / "parse-script", grammar, path],
                    capture_output=True,
                    encoding="utf-8",
                    check=True,
                ).stdout
                with self.subTest(path.name):
                    self.assertRegex(verdict, r"^ok$" if is_valid else r"^syntax [1-9]")
