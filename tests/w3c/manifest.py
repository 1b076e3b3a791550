"""Reading the W3C suites' manifests, and comparing RDF datasets.

A term is a string in one canonical form of N-Triples, so that equal terms are equal strings. A
quad is a tuple of three terms, or of four if it is in a named graph.
"""

import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import unquote, urlparse

from tests.support import BUILD

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
XSD = "http://www.w3.org/2001/XMLSchema#"
MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"

_TERM = re.compile(
    r'[ \t]*(?:<(?P<iri>[^>]*)>|(?P<blank>_:[^ \t<]*[^ \t<.])|"(?P<text>(?:[^"\\]|\\.)*)"'
    r"(?:@(?P<language>[\w-]+)|\^\^<(?P<datatype>[^>]*)>)?)"
)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.))")
_LETTERS = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f"}


def _unescape(text):
    return _ESCAPE.sub(
        lambda m: _LETTERS.get(m[3], m[3]) if m[3] else chr(int(m[1] or m[2], 16)), text
    )


def literal(text, datatype=None, language=None):
    """The canonical form of a literal."""
    for plain, escaped in [("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\r", "\\r")]:
        text = text.replace(plain, escaped)
    if language:
        return f'"{text}"@{language.lower()}'
    return f'"{text}"' if datatype in (None, XSD + "string") else f'"{text}"^^<{datatype}>'


def text_of(term):
    """An IRI, a label or a lexical form, without its syntax."""
    if term.startswith('"'):
        return _unescape(term[1 : term.rindex('"')])
    return term[1:-1] if term.startswith("<") else term[2:]


def path_of(term):
    """The file that a file: IRI names."""
    return Path(unquote(urlparse(text_of(term)).path))


def _canonical(match):
    if match["iri"] is not None:
        return f"<{_unescape(match['iri'])}>"
    if match["blank"]:
        return match["blank"]
    datatype = match["datatype"] and _unescape(match["datatype"])
    return literal(_unescape(match["text"]), datatype, match["language"])


def parse_nquads(text):
    """The quads of an N-Quads or N-Triples text, in order."""
    quads = []
    for line in re.split(r"[\r\n]+", text):
        terms, at = [], 0
        while match := _TERM.match(line, at):
            terms.append(_canonical(match))
            at = match.end()
        rest = line[at:].partition("#")[0].strip()
        if len(terms) in (3, 4) and rest == ".":
            quads.append(tuple(terms))
        elif terms or rest:
            raise ValueError(f"not N-Quads: {line!r}")
    return quads


def dump(*arguments):
    """Runs tests/tools/rdf_dump.c. Its output is bytes."""
    command = [BUILD / "rdf-dump", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=120, check=False)


def read_rdf(path, base=None):
    """The quads of a file in any syntax that weir reads."""
    result = dump("nquads", path, *([base] if base else []))
    if result.returncode:
        raise ValueError(result.stderr.decode(errors="replace"))
    return parse_nquads(result.stdout.decode())


def read_each(files):
    """For each (path, base): its quads, and the error that ended them or ""."""
    result = dump("each", *(part for pair in files for part in pair))
    if result.returncode:
        raise ValueError(result.stderr.decode(errors="replace"))
    parts = result.stdout.decode(errors="replace").split("\f")
    return list(zip(map(parse_nquads, parts[0:-1:2]), parts[1::2], strict=True))


class Graph:
    """Triples by subject and predicate. Nodes are terms; predicates are bare IRIs."""

    def __init__(self, quads):
        self.index = defaultdict(list)
        for subject, predicate, value, *_ in quads:
            self.index[subject, text_of(predicate)].append(value)

    def objects(self, subject, predicate):
        return self.index.get((subject, predicate), [])

    def value(self, subject, predicate):
        return next(iter(self.objects(subject, predicate)), None)

    def subjects(self, predicate, value):
        return [s for (s, p), values in self.index.items() if p == predicate and value in values]

    def items(self, head):
        """The members of an RDF list."""
        members = []
        while head not in (None, f"<{RDF}nil>"):
            members.append(self.value(head, RDF + "first"))
            head = self.value(head, RDF + "rest")
        return members


def manifest_entries(path):
    """Yields (graph, entry) for each test of a manifest and of those it includes."""
    graph = Graph(read_rdf(Path(path).resolve()))
    for manifest in graph.subjects(RDF + "type", f"<{MF}Manifest>"):
        for included in graph.items(graph.value(manifest, MF + "include")):
            yield from manifest_entries(path_of(included))
        for entry in graph.items(graph.value(manifest, MF + "entries")):
            yield graph, entry


def _is_blank(term):
    return isinstance(term, str) and term.startswith("_:")


def _refine(rows, colours):
    """Colours each blank node by the rows it is in, until that tells no more apart."""
    while True:
        seen = defaultdict(list)
        for row in rows:
            shape = tuple(colours.get(term, term) for term in row)
            for place, term in enumerate(row):
                if term in colours:
                    seen[term].append(hash((place, shape)))
        refined = {node: hash((colours[node], *sorted(seen[node]))) for node in colours}
        if len(set(refined.values())) == len(set(colours.values())):
            return refined
        colours = refined


def _match(left, right, left_colours, right_colours):
    left_colours, right_colours = _refine(left, left_colours), _refine(right, right_colours)
    sizes = Counter(left_colours.values())
    if sizes != Counter(right_colours.values()):
        return False
    node = next((node for node, colour in left_colours.items() if sizes[colour] > 1), None)
    if node is None:
        names = {colour: node for node, colour in right_colours.items()}
        renaming = {node: names[colour] for node, colour in left_colours.items()}
        return Counter(tuple(renaming.get(t, t) for t in row) for row in left) == Counter(right)
    mark = hash((left_colours[node], "chosen"))
    return any(
        _match(left, right, {**left_colours, node: mark}, {**right_colours, other: mark})
        for other, colour in right_colours.items()
        if colour == left_colours[node]
    )


def same_rows(left, right):
    """Whether two multisets of tuples are equal but for the labels of blank nodes."""
    left, right = list(map(tuple, left)), list(map(tuple, right))
    colours = [{t: 0 for row in rows for t in row if _is_blank(t)} for rows in (left, right)]
    return len(left) == len(right) and _match(left, right, *colours)


def isomorphic(left, right):
    """Whether two datasets are equal but for the labels of blank nodes."""
    return same_rows(set(left), set(right))
