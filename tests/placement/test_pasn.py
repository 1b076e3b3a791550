"""PASN-QL's conditions and aggregates go towards the sensors, and give the rows of one engine."""

from tests.placement.sensor import CATALOGUE, SensorTest, readings
from tests.placement.support import Event, placed

TWO_SITES = """[] a place:Link ; place:from :edge ; place:to :hub .
:A place:source [ place:node :edge ; place:rate 100 ] .
:B place:source [ place:node :hub ; place:rate 1000 ] .
"""
TUPLES = ":A place:attribute :k , :v . :B place:attribute :k , :v ."
LOW = "a = data(A, attributes => timed|k|v, conditions => {v => [2..5)});"
JOIN = f"""{LOW} b = data(B, attributes => k|v);
x = join(a|b, on => k, window => [NOW-3s..NOW]); show(x, 'data');"""


class Pasn(SensorTest):
    def test_conditions_and_aggregates_run_on_a_sensor(self):
        self.start("hub")
        self.catalogue(CATALOGUE)
        for text in [
            "x = data(S, conditions => {t => (-2.5..20]|[70..80), k => (-1, 2.0)});",
            "s = data(S, attributes => timed|k|t, conditions => {v => [0..300]});"
            "x = aggregate(s, by => k, compute => {m => avg(t)}, trigger => LAST < NOW-4s);",
        ]:
            with self.subTest(text):
                name = self.query("q.pasn", text + "show(x, 'data');")
                part, _ = self.compare_through_sensor([name], readings(1, 60), [], self.run_on_host)
                self.assertNotIn("relay", part["label"])

    def test_the_input_of_a_join_is_filtered_where_it_arises(self):
        self.start("edge", "hub")
        self.catalogue(TWO_SITES + TUPLES)
        events = [Event(410 * n + 1, "edge", "A", {"k": n % 3, "v": n % 7}) for n in range(20)]
        events += [Event(410 * n + 9, "hub", "B", {"k": n % 3 * 1.0, "v": n}) for n in range(20)]
        plan, rows = self.compare([self.query("q.pasn", JOIN)], events, "--to", "hub")
        self.assertIn(("edge", "filter of A"), placed(plan))
        self.assertTrue(rows)

    def test_a_source_that_may_be_a_logger_keeps_both_shapes(self):
        name = self.query("q.pasn", LOW + "show(a, 'data');")
        nodes = ":edge a place:Node . :hub a place:Node ."
        for declared in ["", ":A place:attribute :k , <urn:weir:property:v> ."]:
            with self.subTest(declared):
                self.catalogue(nodes + TWO_SITES + declared)
                plan = self.plan(name, "--to", "hub")
                self.assertLess(plan["traffic"], 25)
                for part in plan["parts"]:
                    if part["node"] == "edge":
                        self.assertIn("sosa:hasSimpleResult", part["text"])
