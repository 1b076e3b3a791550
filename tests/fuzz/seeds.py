"""Writes each fuzz target's first inputs: the strings in our tests, and the files that they read.

python3 -m tests.fuzz.seeds FOLDER [EVERY]    keeps one in EVERY of a target's seeds
"""

import ast
import gzip
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from tests.support import BUILD, ROOT

LONGEST = 3000
NEXT = b"\x1e"
C_STRINGS = re.compile(r'(?:"(?:\\.|[^"\\\n])*"\s*)+')
QUERY = re.compile(rb"(?i)\b(select|construct|ask|describe|insert|delete|register)\b.*\{", re.S)
RDF_SYNTAXES = {".ttl": 1, ".trig": 2, ".nt": 3, ".nq": 4, ".rdf": 5, ".html": 6}
REPLY_FORMATS = {".srj": 1, ".srx": 2, ".csv": 3, ".tsv": 4}
RDF_PREFIXES = (
    b"PREFIX : <x:> PREFIX prov: <http://www.w3.org/ns/prov#> "
    b"PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
)
EVENTS = RDF_PREFIXES + b"".join(
    b":e%d prov:generatedAtTime '2020-01-01T00:00:0%dZ'^^xsd:dateTime . "
    b":e%d { <http://e/s0> <http://e/v> %d ; <http://e/w> 1 ; <http://e/link> <http://e/s1> }\n"
    % (n, n, n, n)
    for n in (1, 2, 6)
)
HEADERS = [
    b'text/csv;q=0.5, text/*; charset="utf-8", */*;q=0.1',
    b"text/turtle; charset=UTF-8",
    b"Basic dXNlcjpzZWNyZXQ=",
    b"Bearer abc",
]
SELECT = "SELECT * { STREAM <s> [RANGE 5s] { ?s ?p ?o } }"
SUBSCRIPTIONS = [
    {"subscribe": {"sparql": SELECT, "alias": "a", "mode": "changes", "authorization": "Bearer a"}},
    {"subscribe": {"sparql": "ASK {?s ?p ?o}", "default-graph-uri": ["g"], "named-graph-uri": "h"}},
    {"subscribe": {"query": "q", "statement": "q", "from": "2020-01-01T00:00:00Z"}},
    {"subscribe": {"stream": "s", "spuid": "sepa://spuid/1-2", "sequence": 3}},
    {"unsubscribe": {"spuid": "sepa://spuid/1-2", "alias": "a"}},
]
PARTS = (
    b'--b\r\nContent-Disposition: form-data; name="f"; filename="a.ttl"\r\n'
    b"Content-Type: text/turtle\r\n\r\n<a> <p> 1 .\r\n--b--\r\n"
)
REQUESTS = [
    ("PUT /queries/q?mode=changes", "", SELECT.encode()),
    ("POST /streams?stream=s&clock=c&id=1", "Content-Type: application/trig", EVENTS),
    ("POST /streams?stream=s", "Content-Encoding: gzip", gzip.compress(EVENTS, mtime=0)),
    ("POST /streams?decimal=.&sensor=x", "Content-Type: text/csv", b"time,v\n2020-01-01,1\n"),
    ("POST /clocks/c?time=2020-01-01T00:01:00Z&end", "", b""),
    ("POST /update", "Content-Type: application/sparql-update", b"INSERT DATA { <a> <p> 1 }"),
    ("POST /sparql", "Content-Type: application/x-www-form-urlencoded", b"query=ASK%7B%7D"),
    ("POST /store?graph=g", "Content-Type: multipart/form-data; boundary=b", PARTS),
    ("PUT /store?default", "Content-Type: text/turtle", b"<a> <p> 1 ."),
    ("POST /provenance?account=a", "Content-Type: text/turtle", b"<a> <p> <b> ."),
    ("POST /check", "", SELECT.encode()),
    ("GET /subscribe?query=q", "Accept: text/event-stream\r\nLast-Event-ID: a/1", b""),
    ("OPTIONS /sparql", "Origin: http://localhost\r\nAccess-Control-Request-Method: GET", b""),
    ("DELETE /queries/q", "", b""),
    *(
        (f"GET {path}", "Accept: text/html;q=0.5, */*", b"")
        for path in (
            f"/sparql?query={quote('SELECT * {?s ?p ?o}')}&format=csv&default-graph-uri=g",
            *(f"/queries/q/results?format={name}" for name in ("svg", "html", "csv", "json")),
            *[
                "/",
                "/a",
                "/health",
                "/metrics",
                "/streams",
                "/clocks",
                "/queries",
                "/queries/q/plan",
                "/store/g",
            ],
            *["/provenance", "/provenance/why?entity=a", "/archive?stream=s", "/.well-known/void"],
        )
    ),
]


def strings_in(*patterns):
    """The string constants of those tests. The fields of an f-string are left out."""
    for path in sorted(path for pattern in patterns for path in ROOT.glob(f"tests/{pattern}")):
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".c":
            for found in C_STRINGS.findall(text):
                joined = "".join(re.findall(r'"((?:\\.|[^"\\])*)"', found))
                yield joined.replace("\\n", "\n").replace('\\"', '"').encode()
            continue
        for node in ast.walk(ast.parse(text)):
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            values = [part.value for part in parts if isinstance(part, ast.Constant)]
            joined = "".join(value for value in values if isinstance(value, str))
            yield joined.encode(errors="replace")


def examples_in(*pages):
    for page in pages:
        for path in sorted(ROOT.glob(f"docs/{page}")):
            yield from re.findall(rb"```\w*\n(.*?)```", path.read_bytes(), re.S)


def files(*suffixes):
    """The suffix of each such file and its bytes: of a long one, its two ends."""
    for folder in (ROOT / "queries", ROOT / "examples", ROOT.parent / "shared" / "data"):
        for path in sorted(path for path in folder.rglob("*") if path.suffix in suffixes):
            text = path.read_bytes()
            half = LONGEST // 2
            yield path.suffix, text if len(text) <= LONGEST else text[:half] + text[-half:]


def rdf():
    texts = [(RDF_SYNTAXES[suffix], text) for suffix, text in files(*RDF_SYNTAXES)]
    texts += [(0, RDF_PREFIXES + text) for text in strings_in("unit/reader*.c") if len(text) > 12]
    texts += [(0, text) for text in strings_in("test_rdf_files.py") if len(text) > 30]
    for number, (syntax, text) in enumerate(texts):
        yield syntax | (number % 3 * 64) | (number % 4 * 16), text


def sparql():
    texts = [text for _, text in files(".rq", ".ru", ".txt")]
    texts += [*strings_in("**/*.py", "unit/*.c"), *examples_in("*.md")]
    for number, text in enumerate(filter(QUERY.search, texts)):
        yield (0, 0, 2, 0, 8, 2, 48)[number % 7], text


def languages():
    for choice, name in enumerate(("pasn", "smc", "aql"), 1):
        texts = [text for text in strings_in(f"small/test_{name}.py") if len(text) > 15]
        start = next((text for text in texts if b"= data(" in text), b"")
        for text in texts:
            yield choice, text
            if start:
                yield choice, start + text + b"; show(x, 'data');"
    yield from ((0, text) for text in examples_in("*.md"))


def tables():
    texts = [text for _, text in files(".dat", ".tra", ".ddf", ".stream")]
    texts += [text for text in strings_in("loggers/*.py", "server/test_tables.py") if b"\n" in text]
    mappings = [text for text in texts if QUERY.search(text)]
    texts += [b"time,air\n2024-01-02 13:30,1.5\n" + NEXT + text for text in mappings]
    texts.append("time;air\n02.01.2024 13:30;1,5\n".encode("utf-16"))
    yield from ((number % 4 * 64, text) for number, text in enumerate(texts))


def messages():
    yield from ((REPLY_FORMATS[suffix], text) for suffix, text in files(*REPLY_FORMATS))
    yield from ((0, text) for text in strings_in("federation/*.py") if len(text) > 20)
    yield from ((5, line.partition("?")[2].encode()) for line, _, _ in REQUESTS)
    yield from ((6, text) for text in HEADERS)
    yield 7, gzip.compress(EVENTS, mtime=0) * 2


def server():
    for line, headers, body in REQUESTS:
        yield 1, NEXT.join([line.encode(), headers.encode(), body])
    yield from ((0, json.dumps(message).encode()) for message in SUBSCRIPTIONS)
    yield 2, b"# @id 7\n" + EVENTS + NEXT + b"<a> <p> 1 ."


def stored():
    pairs = [
        (b"PREFIX : <http://e/> " + text, EVENTS)
        for text in strings_in("unit/checkpoint_test.c")
        if QUERY.search(text)
    ]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "rules"), Path(folder, "events")]
        for pair in pairs:
            for path, text in zip(paths, pair, strict=True):
                path.write_bytes(text)
            seed = subprocess.check_output([BUILD / "fuzz-replay", "record", *paths])
            yield seed[0], seed[1:]


TARGETS = [rdf, sparql, languages, tables, messages, server, stored]
SEEDS_KEPT = 100  # of each target, however large EVERY is


def write_seeds(folder, every=1):
    for target in TARGETS:
        (folder / target.__name__).mkdir(parents=True, exist_ok=True)
        seeds = sorted({bytes([choice]) + text[: LONGEST + 1000] for choice, text in target()})
        for seed in seeds[:: max(1, min(every, len(seeds) // SEEDS_KEPT))]:
            (folder / target.__name__ / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]), *map(int, sys.argv[2:]))
