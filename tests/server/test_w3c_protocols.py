"""The W3C suites of the SPARQL 1.1 Protocol and of the Graph Store Protocol."""

from http import HTTPStatus

from tests.server.support import ServerTest, url
from tests.support import shared
from tests.w3c.manifest import MF, isomorphic, manifest_entries, path_of, read_rdf, text_of

HT = "http://www.w3.org/2011/http#"
CNT = "http://www.w3.org/2011/content#"
UT = "http://www.w3.org/2009/sparql/tests/test-update#"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
TYPES = {
    "boolean": "application/sparql-results+json",
    "tabular": "application/sparql-results+json",
    "RDF": "text/turtle",
}


def statuses(term):
    name = text_of(term).partition("#")[2]
    if name.startswith("StatusCode"):
        return range(int(name[-3]) * 100, int(name[-3]) * 100 + 100)
    return [status for status in HTTPStatus if status.phrase.replace(" ", "") == name]


def headers_of(graph, message):
    return {
        text_of(graph.value(field, HT + "fieldName")): text_of(
            graph.value(field, HT + "fieldValue")
        )
        for field in graph.items(graph.value(message, HT + "headers"))
    }


def body_of(graph, message):
    body = graph.value(message, HT + "body")
    if not body:
        return None
    encoding = text_of(graph.value(body, CNT + "characterEncoding"))
    return text_of(graph.value(body, CNT + "chars")).encode(encoding)


class Protocols(ServerTest):
    def turtle(self, content):
        return read_rdf(self.write("graph.ttl", content.decode()))

    def check(self, graph, expected, answer):
        allowed = [
            s for term in graph.objects(expected, MF + "expectedStatus") for s in statuses(term)
        ]
        self.assertIn(answer.status, allowed, answer.text)
        for name, value in headers_of(graph, expected).items():
            self.assertEqual(answer.headers[name], value)
        if kind := graph.value(expected, MF + "expectedFormat"):
            self.assertEqual(answer.headers.get_content_type(), TYPES[text_of(kind)])
        if truth := graph.value(expected, MF + "expectedBoolean"):
            self.assertEqual(answer.json["boolean"], text_of(truth) == "true")
        if body := body_of(graph, expected):
            self.assertTrue(isomorphic(self.turtle(answer.body), self.turtle(body)), answer.text)

    def play(self, server, graph, entry):
        server.update("DROP ALL")
        for data in graph.objects(entry, UT + "graphData"):
            target = url("/store", graph=text_of(graph.value(data, LABEL)))
            server.succeed("PUT", target, path_of(graph.value(data, UT + "graph")).read_bytes())
        location = ""
        for request in graph.items(graph.value(graph.value(entry, MF + "action"), HT + "requests")):
            path = text_of(graph.value(request, HT + "absolutePath")).replace(
                "$LOCATION$", location
            )
            answer = server.request(
                text_of(graph.value(request, HT + "methodName")),
                path.replace("/gsp", "/store", 1) if path.startswith("/gsp") else path,
                body_of(graph, request),
                **headers_of(graph, request),
            )
            self.check(graph, graph.value(request, HT + "resp"), answer)
            location = answer.headers["Location"] or location

    def run_suite(self, name, count):
        entries = list(manifest_entries(shared("data/w3c/sparql/sparql11", name, "manifest.ttl")))
        self.assertEqual(len(entries), count)
        server = self.serve("--allow-host", "www.example")
        server.headers["Host"] = "www.example"
        for graph, entry in entries:
            with self.subTest(entry):
                self.play(server, graph, entry)

    def test_protocol(self):
        self.run_suite("protocol", 34)

    def test_graph_store_protocol(self):
        self.run_suite("graph-store-protocol", 13)
