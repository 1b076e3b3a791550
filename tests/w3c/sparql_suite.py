"""The W3C SPARQL evaluation tests as plain records, and their expected results."""

import csv
import io
import json
import re
import subprocess
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from tests.support import shared
from tests.w3c.manifest import (
    MF,
    RDF,
    XSD,
    Graph,
    literal,
    manifest_entries,
    parse_nquads,
    path_of,
    read_each,
    same_rows,
    text_of,
)

QT = "http://www.w3.org/2001/sw/DataAccess/tests/test-query#"
UT = "http://www.w3.org/2009/sparql/tests/test-update#"
RS = "http://www.w3.org/2001/sw/DataAccess/tests/result-set#"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
SRX = "{http://www.w3.org/2005/sparql-results#}"
RDF_SUFFIXES = (".ttl", ".rdf")

MANIFESTS = {
    "SPARQL 1.0 query": "sparql10/manifest-evaluation.ttl",
    "SPARQL 1.1 query": "sparql11/manifest-sparql11-query.ttl",
    "SPARQL 1.1 update": "sparql11/manifest-sparql11-update.ttl",
    "SPARQL 1.1 result formats": "sparql11/manifest-sparql11-results.ttl",
}
ENTAILMENT = "SPARQL 1.1 RDFS entailment"
REGIME = "http://www.w3.org/ns/sparql-service-description#entailmentRegime"
RDFS_REGIME = "<http://www.w3.org/ns/entailment/RDFS>"

# These expect a number in a spelling that the standard does not fix (they ask for both "6" and
# "1.0" as decimals), so their numbers are compared by datatype and value. All others must match
# to the letter.
RESPELLED = {
    "aggregates/agg-avg-distinct",
    "aggregates/agg-min-02",
    "aggregates/agg-sum-distinct",
    "cast/cast-decimal",
    "cast/cast-double",
    "cast/cast-float",
    "csv-tsv-res/tsv03",
    "expr-ops/add-numbers-cast",
    "expr-ops/divide-numbers-cast",
    "expr-ops/multiply-numbers-cast",
    "expr-ops/subtract-numbers-cast",
    "expr-ops/unminus-2",
    "expr-ops/unplus-2",
}


@dataclass
class Case:
    name: str
    request: Path
    data: list  # of (graph IRI or None, path)
    result: Path | None  # of a query
    data_after: list | None  # of an update
    is_lax: bool  # REDUCED: any number of each row will do

    def data_arguments(self):
        return [f"{graph}={path}" if graph else str(path) for graph, path in self.data]

    def form(self):
        text = re.sub(r"<[^<>\s]*>|#.*", "", self.request.read_text(encoding="utf-8"))
        return re.search(r"(?i)\b(select|ask|construct|describe)\b(?!:)", text)[1].upper()

    def is_ordered(self):
        text = self.request.read_text(encoding="utf-8")
        return bool(re.search(r"(?i)order\s+by[^}]*$", text))


def _files(graph, node, vocabulary):
    files = [(None, path_of(file)) for file in graph.objects(node, vocabulary + "data")]
    for named in graph.objects(node, vocabulary + "graphData"):
        file = graph.value(named, UT + "graph") or named
        files.append((text_of(graph.value(named, LABEL) or file), path_of(file)))
    return files


# The quads of each file of RDF that a test expects. They are read together, to start few processes.
EXPECTED_QUADS = {}


def _read_expected_graphs(found):
    paths = {case.result for case in found if case.result and case.result.suffix in RDF_SUFFIXES}
    paths |= {path for case in found for _, path in case.data_after or []}
    for path, (quads, error) in zip(paths, read_each((p, p.as_uri()) for p in paths), strict=True):
        if error:
            raise ValueError(error)
        EXPECTED_QUADS[path] = quads


@cache
def cases(suite):
    found = []
    manifest = "sparql11/entailment/manifest.ttl" if suite == ENTAILMENT else MANIFESTS[suite]
    for graph, entry in manifest_entries(shared("data", "w3c", "sparql", manifest)):
        kind = text_of(graph.value(entry, RDF + "type"))
        if "Syntax" in kind:
            continue
        action, result = graph.value(entry, MF + "action"), graph.value(entry, MF + "result")
        regime = graph.value(action, REGIME)
        if suite == ENTAILMENT and regime != RDFS_REGIME and RDFS_REGIME not in graph.items(regime):
            continue
        is_update = "Update" in kind
        request = path_of(graph.value(action, UT + "request" if is_update else QT + "query"))
        found.append(
            Case(
                name=f"{request.parent.name}/{text_of(entry).rpartition('#')[2]}",
                request=request,
                data=_files(graph, action, UT if is_update else QT),
                result=None if is_update else path_of(result),
                data_after=_files(graph, result, UT) if is_update else None,
                is_lax=graph.value(entry, MF + "resultCardinality") is not None,
            )
        )
    _read_expected_graphs(found)
    return found


def output_of(*command):
    """Decoded as it is, since line ends are part of a format."""
    result = subprocess.run(command, capture_output=True, timeout=60, check=False)
    if result.returncode:
        raise AssertionError(f"status {result.returncode}: {result.stderr.decode()}")
    return result.stdout.decode()


@dataclass
class Solutions:
    variables: list
    rows: list  # of dictionaries

    def tuples(self):
        return [tuple(row.get(name) for name in sorted(self.variables)) for row in self.rows]


def _term(kind, text, datatype=None, language=None):
    if kind == "uri":
        return f"<{text}>"
    return f"_:{text}" if kind == "bnode" else literal(text, datatype, language)


def json_row(row):
    return {
        name: _term(term["type"], term["value"], term.get("datatype"), term.get("xml:lang"))
        for name, term in row.items()
    }


def read_json(text):
    document = json.loads(text)
    if "boolean" in document:
        return document["boolean"]
    return Solutions(document["head"]["vars"], list(map(json_row, document["results"]["bindings"])))


def read_xml(text):
    def term(element):
        language = element.get("{http://www.w3.org/XML/1998/namespace}lang")
        kind = element.tag.removeprefix(SRX)
        return _term(kind, element.text or "", element.get("datatype"), language)

    root = ElementTree.fromstring(text)
    if (answer := root.find(SRX + "boolean")) is not None:
        return answer.text.strip() == "true"
    return Solutions(
        [variable.get("name") for variable in root.iter(SRX + "variable")],
        [{cell.get("name"): term(cell[0]) for cell in row} for row in root.iter(SRX + "result")],
    )


def read_csv(text):
    names, *rows = csv.reader(io.StringIO(text, newline=""))
    return Solutions(names, [dict(zip(names, row, strict=True)) for row in rows])


def read_tsv(text):
    def term(field):
        if field[0] in '<_"':
            return parse_nquads(f"<s> <p> {field} .")[0][2]
        kind = "double" if "e" in field.lower() else "decimal" if "." in field else "integer"
        return literal(field, XSD + ("boolean" if field in ("true", "false") else kind))

    heading, *rows = (line.split("\t") for line in text.splitlines())
    names = [name.removeprefix("?") for name in heading]
    return Solutions(
        names, [{n: term(f) for n, f in zip(names, row, strict=True) if f} for row in rows]
    )


READERS = {"xml": read_xml, "json": read_json, "csv": read_csv, "tsv": read_tsv}


def format_of(case):
    """The format of the expected result, so that weir's writer of it is tested too."""
    return {".srx": "xml", ".csv": "csv", ".tsv": "tsv"}.get(case.result.suffix, "json")


def expected_solutions(case):
    if case.result.suffix not in RDF_SUFFIXES:
        return READERS[format_of(case)](case.result.read_bytes().decode())
    graph = Graph(EXPECTED_QUADS[case.result])
    [root] = graph.subjects(RDF + "type", f"<{RS}ResultSet>")
    if answer := graph.value(root, RS + "boolean"):
        return text_of(answer) == "true"
    rows = sorted(
        graph.objects(root, RS + "solution"),
        key=lambda row: int(text_of(graph.value(row, RS + "index") or '"0"')),
    )
    return Solutions(
        [text_of(name) for name in graph.objects(root, RS + "resultVariable")],
        [
            {
                text_of(graph.value(cell, RS + "variable")): graph.value(cell, RS + "value")
                for cell in graph.objects(row, RS + "binding")
            }
            for row in rows
        ],
    )


def _by_value(term):
    number = re.fullmatch(rf'"(.*)"\^\^<{XSD}(decimal|float|double)>', term or "")
    return (Decimal(number[1]), number[2]) if number else term


def same_solutions(case, found, expected):
    if isinstance(found, bool) or isinstance(expected, bool):
        return found is expected
    both = [found.tuples(), expected.tuples()]
    if case.name in RESPELLED:
        both = [[tuple(map(_by_value, row)) for row in rows] for rows in both]
    if case.is_lax:
        both = [set(rows) for rows in both]
    elif case.is_ordered():
        both = [[(place, *row) for place, row in enumerate(rows)] for rows in both]
    return set(found.variables) == set(expected.variables) and same_rows(*both)
