"""Reads the provenance that weir writes as N-Quads, and runs statements with lineage."""

import re
from collections import defaultdict

from tests.cli.support import EX, CliTest, reports

PROV = "http://www.w3.org/ns/prov#"
OPMV = "http://purl.org/net/opmv/ns#"
WEIR = "urn:weir:"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
SOSA = "PREFIX sosa: <http://www.w3.org/ns/sosa/>\n"

TERM = re.compile(r'<([^>]*)>|"((?:[^"\\]|\\.)*)"(?:\^\^<[^>]*>|@\S+)?|(_:\S+)')


class Graph:
    """All accounts together. IRIs are bare, and literals are their text."""

    def __init__(self, text):
        self.quads = {
            tuple("".join(parts) for parts in TERM.findall(line)) for line in text.splitlines()
        }
        self.objects = defaultdict(set)
        for subject, predicate, value, *_ in self.quads:
            self.objects[subject, predicate].add(value)

    def one(self, subject, predicate):
        (value,) = self.objects[subject, predicate]
        return value

    def having(self, predicate, value):
        return {quad[0] for quad in self.quads if quad[1:3] == (predicate, value)}

    def named(self, kind, label):
        return self.having(TYPE, kind) & self.having(LABEL, label)

    def ancestors(self, entity):
        found, waiting = set(), [entity]
        while waiting:
            new = self.objects[waiting.pop(), PROV + "wasDerivedFrom"] - found
            found |= new
            waiting.extend(new)
        return found

    def inputs(self, entity):
        """The local names of the input events that it derives from."""
        return {name.removeprefix(EX) for name in self.ancestors(entity) if name.startswith(EX)}


def entities(output, side="added", query=None):
    """(row, entity) for each row, with the row's values as text."""
    return [
        ({name: term["value"] for name, term in row.items()}, entity)
        for report in reports(output)
        if query in (None, report["query"])
        for row, entity in zip(report[side], report["entities"][side], strict=True)
    ]


class ProvenanceTest(CliTest):
    def traced(self, statements, events, *arguments, status=0):
        options = ["--lineage", "--provenance", "p.nq", *arguments]
        output = self.query(statements, events, *options, status=status).stdout
        return output, Graph((self.folder / "p.nq").read_text(encoding="utf-8"))

    def lineages(self, statements, events, *arguments, query=None):
        """For each added row, its input events as one sorted string."""
        output, graph = self.traced(statements, events, *arguments)
        self.assertEqual(graph.having(WEIR + "isApproximate", "true"), set())
        return [" ".join(sorted(graph.inputs(e))) for _, e in entities(output, query=query)]
