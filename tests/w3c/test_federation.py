"""The W3C federation tests. Servers on loopback stand in for the endpoints that they name."""

from tests.federation.support import FederationTest
from tests.support import WEIR, shared
from tests.w3c.manifest import MF, manifest_entries, path_of, text_of
from tests.w3c.sparql_suite import QT, Case, output_of, read_xml, same_solutions

UNREACHABLE = "http://invalid.endpoint.org/sparql"


class Federation(FederationTest):
    def check(self, graph, entry):
        urls = {UNREACHABLE: self.dead_url()}

        def allowed():
            return [word for url in urls.values() for word in ("--allow-remote", url)]

        def moved(file):
            text = path_of(file).read_text(encoding="utf-8")
            for name, url in urls.items():
                text = text.replace(name, url)
            return self.write(path_of(file).name, text)

        action = graph.value(entry, MF + "action")
        endpoints = {
            text_of(graph.value(node, QT + "endpoint")): path_of(graph.value(node, QT + "data"))
            for node in graph.objects(action, QT + "serviceData")
        }
        # The first may call the second, which must therefore have its port by then.
        for name in sorted(endpoints, reverse=True):
            urls[name] = self.serve("--data", endpoints[name], *allowed()).url + "/sparql"
        data = [word for f in graph.objects(action, QT + "data") for word in ("--data", moved(f))]
        query = moved(graph.value(action, QT + "query"))
        result = moved(graph.value(entry, MF + "result"))
        found = read_xml(output_of(WEIR, "query", "-f", "xml", *allowed(), *data, query))
        expected = read_xml(result.read_text())
        case = Case(text_of(entry), query, [], result, None, is_lax=False)
        self.assertTrue(same_solutions(case, found, expected), f"{found}\n{expected}")

    def test_service(self):
        entries = list(manifest_entries(shared("data/w3c/sparql/sparql11/service/manifest.ttl")))
        self.assertGreaterEqual(len(entries), 7)
        for graph, entry in entries:
            with self.subTest(text_of(entry)):
                self.check(graph, entry)
