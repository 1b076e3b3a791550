"""The server recognises the small languages from their text."""

from tests.server.support import ServerTest, added, rows
from tests.small.tuples import BASE


class ServedTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--base", BASE)

    def test_a_subscription_in_pasn(self):
        text = "x = data(in, attributes => a, conditions => {a => (1..5]}); show(x, 'data');"
        client = self.server.connect()
        client.subscribe(sparql=text)
        self.server.publish(":e1 { [] :a 1 } :e2 { [] :a 5 }")
        self.assertEqual(added(client.notification()), [("5",)])

    def test_equal_definitions_in_two_sets_count_once(self):
        text = """a = data(in, attributes => a); b = union(a|a);
                  x = aggregate(b, compute => {n => count()}, window => [NOW-1h..NOW]);
                  show(x, 'data');"""
        for name in ("one", "two"):
            self.server.succeed("PUT", f"/queries/{name}", text)
        self.server.publish(":e1 { [] :a 1 }")
        for name in ("one", "two"):
            self.assertEqual(rows(self.server.get(f"/queries/{name}/results").json), [("2",)])

    def test_a_component_over_an_aql_sink_by_region(self):
        self.server.succeed("PUT", "/queries/a", "in: Map(location, v = raw * 2): Depth")
        self.server.succeed("PUT", "/queries/b", "SMC Flood: {A=Depth} [A.v > 9 ;; A.v < 2]")
        client, _ = self.server.subscribe(
            "SELECT ?c ?at { STREAM :Flood { [] :class ?c ; :location ?at FILTER(?at < 5) } }"
        )
        for location, raw in [(7, 5), (3, 5), (3, 6), (3, 0)]:
            self.server.publish(f":e {{ [] :location {location} ; :raw {raw} }}")
        self.assertEqual(added(client.notification()), [("ingress", "3")])
        self.assertEqual(added(client.notification()), [("egress", "3")])

    def test_an_error_points_into_the_text(self):
        answer = self.server.request("PUT", "/queries/bad", "x = dta(in);")
        self.refused(answer, 400, "did you mean 'data'?")
        self.assertIn("x = dta(in);", answer.text)
