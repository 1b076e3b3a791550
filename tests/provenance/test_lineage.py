"""Which events and graphs a result names, and what its entities are called."""

import random

from tests.cli.support import EACH, EX, counting, event, reports, stamp
from tests.provenance.support import PROV, TYPE, WEIR, ProvenanceTest, entities

USED, GENERATED_BY = PROV + "used", PROV + "wasGeneratedBy"


class Contributions(ProvenanceTest):
    def test_each_kind_of_window_gives_exactly_its_events(self):
        expected = {
            "[RANGE 2s]": ["e0", "e0 e1", "e1 e2", "e2 e3"],
            "[EVENTS 3]": ["e0", "e0 e1", "e0 e1 e2", "e1 e2 e3"],
            "[EVENTS 3 STEP 2]": ["e0 e1", "e1 e2 e3"],
            "[TRIPLES 2]": ["e0", "e0 e1", "e1 e2", "e2 e3"],
            "[NOW]": ["e0", "e1", "e2", "e3"],
            "[RANGE 2s TUMBLING]": ["e0 e1", "e2 e3"],
            "[RANGE 4s STEP 2s]": ["e0 e1", "e0 e1 e2 e3", "e2 e3"],
            "[PARTITION BY ?s EVENTS 2]": ["e0", "e0 e1", "e1 e2", "e2 e3"],
        }
        for window, lineages in expected.items():
            block = f"STREAM :in {window} {{ ?s :v ?v }}"
            query = f"SELECT ?s (SUM(?v + 1) AS ?n) {{ {block} }} GROUP BY ?s"
            with self.subTest(window):
                self.assertEqual(self.lineages(query, counting(4)), lineages)

    def test_lineage_is_the_same_whenever_a_subject_first_repeats(self):
        """Until then, windows are searched by other means."""
        draw = random.Random(1)
        shapes = [":by S ; :v V", ":by S ; :v V, 9", ":by S, :s0 ; :v V", ":v V", ":by S"]
        shapes.append(":by S ; :v V . [] :by S ; :v 1")
        seconds = sorted(range(1, 60), key=lambda n: n + draw.choice([0, 0, 0, 4]))
        events = [
            event(n, f":r{n} " + shape.replace("S", f":s{draw.randrange(3)}").replace("V", str(n)))
            for n, shape in zip(seconds, draw.choices(shapes, k=59), strict=True)
        ]
        star = "STREAM :in [RANGE 9s] { ?r :by ?s ; :v ?v }"
        queries = f"""SELECT ?s (SUM(?v) AS ?n) {{ {star} }} GROUP BY ?s ;
            SELECT ?v (COUNT(*) AS ?n) {{ {star} }} GROUP BY ?v ;
            SELECT ?r ?q {{ {star} STREAM :in [RANGE 3s] {{ ?q :by ?s }} }}"""

        def lineages(repeats_at):
            """A subject that lacks the other arm changes no row."""
            marked = [
                text.replace("{", "{ :again :v 0 .") if n in repeats_at else text
                for n, text in enumerate(events)
            ]
            return self.lineages(queries, "".join(marked))

        never = lineages(())
        self.assertGreater(len(never), 100)
        self.assertEqual(lineages((0, 1)), never)
        self.assertEqual(lineages((30, 31)), never)

    def test_a_late_event_counts_only_where_it_was_counted(self):
        query = "SELECT (SUM(?v) AS ?n) { STREAM :in [RANGE 4s STEP 2s] { ?s :v ?v } }"
        events = "".join(event(second, f":a :v {second}") for second in (0, 2, 1))
        self.assertEqual(self.lineages(query, events), ["e0", "e0 e1 e2", "e2"])

    def test_equal_rows_name_different_events(self):
        events = "".join(event(n, f":r{n} :v 7") for n in range(3))
        query = "SELECT ?v { STREAM :in %s { ?r :v ?v } }"
        self.assertEqual(self.lineages(query % "[RANGE 1m]", events), ["e0", "e1", "e2"])
        self.assertCountEqual(
            self.lineages(query % "[RANGE 1m TUMBLING]", events), ["e0", "e1", "e2"]
        )

    def test_a_new_row_among_many_equal_ones_names_the_new_event(self):
        events = "".join(event(n, f":r{n} :v 7") for n in range(400))
        lineages = self.lineages("SELECT ?v { STREAM :in [ALL] { ?r :v ?v } }", events)
        self.assertEqual(lineages, [f"e{n}" for n in range(400)])

    def test_negation_contributes_nothing(self):
        query = """SELECT ?s { STREAM :in [RANGE 9s] { ?s :v ?v }
                   FILTER NOT EXISTS { STREAM :in [RANGE 2s] { ?s :ok ?any } } }"""
        events = event(0, ":a :ok true") + event(1, ":a :v 1") + event(5, ":b :ok true")
        self.assertEqual(self.lineages(query, events), ["e1"])

    def test_state_leads_to_the_event_that_last_wrote_it(self):
        rules = """DELETE { ?s :limit ?old } INSERT { ?s :limit ?new }
                   WHERE { STREAM :in { ?s :set ?new } } ;
                   SELECT ?v { STREAM :in { ?s :v ?v ; :under ?l } ?s :limit ?l }"""
        events = event(0, ":a :set 5") + event(1, ":a :set 6") + event(2, ":a :v 1 ; :under 5")
        self.assertEqual(self.lineages(rules, events), ["e0 e2"])

    def test_retained_events_are_named_as_events(self):
        query = "SELECT ?v ?w { GRAPH ?a { :a :v ?v } GRAPH ?b { :a :v ?w } FILTER(?w = ?v + 2) }"
        self.assertEqual(self.lineages(query, counting(4), "--retain", "keep"), ["e0 e2", "e1 e3"])

    def test_an_event_of_several_matches_derives_from_them_all(self):
        rules = """INSERT { STREAM :out { GRAPH :all { ?s :had ?v } } }
                   WHERE { STREAM :in [RANGE 3s TUMBLING] { ?s :v ?v } } ;
                   SELECT ?v { STREAM :out { ?s :had ?v } FILTER(?v = 1) }"""
        self.assertEqual(self.lineages(rules, counting(3)), ["e0 e1 e2"])

    def test_random_values_do_not_hide_the_way_back(self):
        query = "SELECT ?v (UUID() AS ?id) (NOW() AS ?t) { STREAM :in [RANGE 9s] { ?s :v ?v } }"
        self.assertEqual(self.lineages(query, counting(2)), ["e0", "e1"])

    def test_static_graphs_are_named_as_used(self):
        self.file("d.trig", ":a :room :k . :g { :k :floor 2 } :unused { :x :floor 3 }")
        query = "SELECT ?f { STREAM :in { ?s :v ?v } ?s :room ?r GRAPH ?g { ?r :floor ?f } }"
        output, graph = self.traced(query, counting(1), "--data", "d.trig")
        ((_, row),) = entities(output)
        used = graph.objects[graph.one(row, GENERATED_BY), USED] - graph.having(TYPE, PROV + "Plan")
        self.assertEqual(used, {EX + "e0", EX + "g", WEIR + "defaultGraph"})

    def test_a_large_group_points_at_a_span(self):
        query = "SELECT (SUM(?v) AS ?n) { STREAM :in [RANGE 600s] { ?s :v ?v } }"
        output, graph = self.traced(query, counting(700))
        row = entities(output)[-1][1]
        span = graph.one(row, PROV + "wasDerivedFrom")
        bounds = [graph.one(span, WEIR + name) for name in ("stream", "fromTime", "toTime")]
        self.assertEqual(bounds, [EX + "in", stamp(100), stamp(699)])
        self.assertEqual(self.weir("why", row, "p.nq").stdout.count("holds event"), 600)
        forward = self.weir("why", "--forward", EX + "e99", "p.nq").stdout.splitlines()
        self.assertEqual(len(forward), 600)
        self.assertTrue(forward[-1].startswith("perhaps row"), forward[-1])

    def test_an_input_that_is_rolled_back_leaves_no_record(self):
        rules = """INSERT { STREAM :in { ?s :v 1 } } WHERE { STREAM :in { ?s :v 1 } } ;
                   SELECT (SUM(?v) AS ?n) { STREAM :in [EVENTS 2] { ?s :v ?v } }"""
        output, graph = self.traced(rules, counting(3), status=1)
        self.assertEqual(graph.having(TYPE, WEIR + "Event"), {EX + "e0", EX + "e2"})
        self.assertEqual(graph.inputs(entities(output)[-1][1]), {"e0", "e2"})


class Names(ProvenanceTest):
    def test_a_name_that_came_before_gets_an_iri_of_its_own(self):
        output, graph = self.traced(EACH, ":e { :a :v 1 } :e { :a :v 2 } [] { :a :v 3 }")
        first, second, third = (graph.one(e, PROV + "wasDerivedFrom") for _, e in entities(output))
        self.assertEqual(first, EX + "e")
        self.assertEqual(graph.one(second, WEIR + "graphName"), EX + "e")
        self.assertTrue(second.startswith(WEIR) and third.startswith(WEIR) and second != third)

    def test_a_removed_row_is_the_entity_that_was_added(self):
        query = "REGISTER %s q AS SELECT ?v { STREAM :in [RANGE 2s] { ?s :v ?v } }"
        output, _ = self.traced(query % "CHANGES", counting(4))
        self.assertEqual(entities(output, "removed"), entities(output)[:2])
        output, graph = self.traced(query % "DSTREAM", counting(4))
        self.assertEqual(
            [graph.inputs(e) for _, e in entities(output, "removed")], [{"e0"}, {"e1"}]
        )

    def test_a_comment_asks_for_one_statement(self):
        output = self.query(f"{EACH} ;\n# @lineage\n{EACH}", counting(1)).stdout
        self.assertEqual(["entities" in report for report in reports(output)], [False, True])

    def test_the_file_is_whole_whatever_the_retention(self):
        lineages = self.lineages(EACH, counting(50), "--lineage-keep", "4")
        self.assertEqual(lineages, [f"e{n}" for n in range(50)])
