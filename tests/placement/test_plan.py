"""What the planner decides, and what it says of a bad catalogue. No server runs here."""

import itertools
import random
import re
import sqlite3

from tests.placement.support import EX, PREFIXES, Event, PlacementTest, placed, trig
from tests.support import ROOT, weir

HOSPITAL = ROOT / "examples/hospital"
LINE = """:edge a place:Node . :relay a place:Node . :hub a place:Node .
[] a place:Link ; place:from :edge ; place:to :relay ; place:cost 10 .
[] a place:Link ; place:from :relay ; place:to :hub .
:S place:attribute :k , :v ; place:source [ place:node :edge ; place:rate 100 ] .
:k place:minimum 0 ; place:maximum 3 . :v place:minimum 0 ; place:maximum 100 .
"""
HIGH = "SELECT ?v { STREAM :S { [] :v ?v } FILTER(?v > 90) }"
MEAN = "S: Aggregate(m = avg(v), Window(size = '10s', slide = '10s', partition = 'k')) : OUT"


class Planning(PlacementTest):
    def placed(self, catalogue, name, text, *options):
        self.catalogue(catalogue)
        return placed(self.plan(self.query(name, text), "--deliver-to", "hub", *options))

    def test_the_filter_of_the_hospital_lands_on_the_sensor(self):
        self.write("catalogue.ttl", (HOSPITAL / "catalogue.ttl").read_text())
        plan = self.plan(HOSPITAL / "alerts.aql", "--out", "parts")
        first = plan["parts"][0]
        self.assertEqual((first["node"], first["target"]), ("sensor1", "c"))
        self.assertEqual(first["label"], "filter of PAT_SENSOR_1")
        self.assertIn(("ward", "PAT_STAT"), placed(plan))
        self.assertEqual(
            (self.folder / f"parts/sensor1-{first['part']}.c").read_text(), first["text"]
        )

    def test_work_goes_as_near_to_the_source_as_the_nodes_allow(self):
        self.assertIn(("edge", "filter of S"), self.placed(LINE, "q.rq", HIGH))
        self.assertIn(("edge", "OUT"), self.placed(LINE, "q.aql", MEAN))
        for limit in ("place:operator place:None", "place:capacity 99"):
            with self.subTest(limit):
                weak = f"{LINE} :edge {limit} ."
                self.assertIn(("relay", "filter of S"), self.placed(weak, "q.rq", HIGH))
                self.assertIn(("relay", "OUT"), self.placed(weak, "q.aql", MEAN))
        costly = f"{LINE} :edge place:eventCost 50 ."
        self.assertIn(("relay", "OUT"), self.placed(costly, "q.aql", MEAN))

    def test_traffic_follows_from_rates_ranges_and_costs(self):
        self.catalogue(LINE)
        plan = self.plan(self.query("q.rq", HIGH), "--to", "hub")
        self.assertEqual((plan["sources"], plan["traffic"], plan["cost"]), (100, 20, 110))

    def test_two_parts_do_not_overfill_one_node(self):
        both = MEAN + "\n" + MEAN.replace("avg", "max").replace("OUT", "TOP")
        found = dict(
            map(reversed, self.placed(f"{LINE} :edge place:capacity 150 .", "q.aql", both))
        )
        self.assertEqual({found["OUT"], found["TOP"]}, {"edge", "relay"})

    def test_a_query_goes_to_the_node_that_holds_its_graph(self):
        text = "SELECT ?n { STREAM :S { [] :k ?k } GRAPH :names { [] :of ?k ; :name ?n } }"
        self.assertIn(
            ("relay", "q"), self.placed(f"{LINE} :relay place:holds :names .", "q.rq", text)
        )

    def test_a_join_is_placed_at_the_least_cost_of_all_nodes(self):
        text = "SELECT * { STREAM :A { [] :k ?k } STREAM :B [RANGE 1s] { GRAPH ?e { [] :k ?k } } }"
        self.query("q.rq", text)
        for seed in range(10):
            chance, nodes = random.Random(seed), range(6)
            cost = {(a, b): chance.randint(1, 30) * (a != b) for a in nodes for b in nodes}
            lines = [f":n{a} a place:Node ; place:eventCost {a % 3} ." for a in nodes]
            lines += [
                f"[] a place:Link ; place:from :n{a} ; place:to :n{b} ; place:cost {each} ."
                for (a, b), each in cost.items()
                if each
            ]
            one, other = chance.randint(1, 50), chance.randint(1, 50)
            lines.append(f":A place:source [ place:node :n0 ; place:rate {one} ] .")
            lines.append(f":B place:source [ place:node :n1 ; place:rate {other} ] .")
            self.catalogue("\n".join(lines))
            for via, a, b in itertools.product(nodes, repeat=3):
                cost[a, b] = min(cost[a, b], cost[a, via] + cost[via, b])
            least = min(
                one * (cost[0, n] + n % 3 + other / 10 * cost[n, 2]) + other * (cost[1, n] + n % 3)
                for n in nodes
            )
            self.assertAlmostEqual(self.plan("q.rq", "--to", "n2")["cost"], least, 1, seed)

    def test_what_cannot_be_placed_is_explained(self):
        sensor = f"{LINE} :edge place:target place:C ; place:memory 20 ."
        sensor += ":relay place:operator place:None . :hub place:operator place:None ."
        island = f"{LINE} :far a place:Node . :q place:deliverTo :far ."
        for catalogue, text, message in [
            (island, HIGH, "far: no links lead here from a node that can run 'q'"),
            (sensor, MEAN, "edge: it needs 36 bytes, and the node has room for 20"),
            (sensor, "S: Map(r = sqrt(v)) : OUT", "which generated C lacks"),
            (sensor, "S: Map(r = v*v*v*v*v*v*v*v*v*v) : OUT", "may not fit 64 bits"),
            (sensor, "S: Filter(v > 1e1) : OUT", "no integer or decimal"),
            (sensor, MEAN.replace(", slide = '10s'", ""), "needs a window of bounded size"),
            (LINE, HIGH.replace(":S", ":T"), f"<{EX}T>, which has no place:source"),
            (LINE, HIGH.replace(":S", "?s"), "q.rq:5:13: this cannot be placed: it reads every"),
            (LINE, "SELECT * { STREAM :S { [] :k ?k } ?k :name ?n }", "which no node holds"),
            (LINE, "CLEAR ALL ; " + HIGH, "q.rq:5:1: this cannot be placed"),
        ]:
            with self.subTest(message):
                self.catalogue(catalogue)
                name = self.query("q.aql" if text.startswith("S:") else "q.rq", text)
                self.assertIn(message, self.weir("plan", name, status=2).stderr)


class Estimates(PlacementTest):
    def test_an_interval_or_a_list_passes_its_share_of_the_range(self):
        self.catalogue(LINE)
        for condition, passed in [
            ("v => [40..45]", 5),
            ("v => [40..60], k => [1..1]", 5),
            ("k => (0, 3)", 43.75),
        ]:
            with self.subTest(condition):
                text = f"x = data(S, conditions => {{{condition}}}); show(x, 'data');"
                plan = self.plan(self.query("q.pasn", text), "--to", "relay")
                self.assertAlmostEqual(plan["traffic"], passed)
        text = "SELECT ?v { STREAM :S { [] :v ?v } FILTER(?v <= 30 && ?v >= 60) }"
        self.assertLess(self.plan(self.query("q.rq", text), "--to", "relay")["traffic"], 0.2)

    def test_a_join_with_a_silent_stream_gives_nothing_to_send(self):
        text = (HOSPITAL / "catalogue.ttl").read_text()
        self.write("catalogue.ttl", text.replace("place:rate 1 ", "place:rate 0 "))
        self.assertIn("sends 0 over links", self.weir("plan", HOSPITAL / "alerts.aql").stdout)


class Catalogues(PlacementTest):
    def test_errors_name_the_line(self):
        self.query("q.rq", HIGH)
        for line, message in [
            (":hub place:capacty 5 .", "there is no place:capacty; did you mean place:capacity?"),
            (':hub place:capacity "5" .', "place:capacity takes a number"),
            (":hub place:capacity -1 .", "from 0"),
            (":hub place:capacity 1 , 2 .", "a second place:capacity"),
            (":hub place:operator place:Sort .", "takes one of place:Filter"),
            (':hub place:url "ftp://x.example.org" .', "expected a server's URL"),
            (":other place:capacity 5 .", "is its class or its place:source missing?"),
            (":other a place:Nod .", "did you mean place:Node?"),
            ("[] a place:Link ; place:from :hub .", "lacks a place:to"),
            ("[] a place:Link ; place:between :hub , :hbu .", "no place:Node; did you mean hub?"),
            (":T place:source [ place:node :hub ; place:region 1 ] .", "place:regionKey"),
            (":T place:regionKey :k ; place:source [ place:node :hub ] .", "needs a place:region"),
            (":S place:source [ place:node :edge ] .", "another source at 'edge'"),
            (":w place:minimum 2 ; place:maximum 1 .", "from 2"),
            ("<urn:x:hub> a place:Node .", "another node is named 'hub'"),
            (":hub place:capacity .", "expected"),
        ]:
            with self.subTest(line):
                self.catalogue(LINE + line)
                error = self.weir("plan", "q.rq", status=2).stderr
                self.assertRegex(error, r"^catalogue\.ttl:10:\d+: ")
                self.assertIn(message, error)
                self.assertIn(line, error)

    def test_a_misspelt_sink_draws_a_warning(self):
        text = (HOSPITAL / "catalogue.ttl").read_text()
        self.write("catalogue.ttl", text)
        self.assertEqual(self.weir("plan", HOSPITAL / "alerts.aql").stderr, "")
        self.write("catalogue.ttl", text.replace(":PAT_STAT", ":PAT_STATS"))
        (warning,) = self.weir("plan", HOSPITAL / "alerts.aql").stderr.splitlines()
        self.assertRegex(
            warning, "'PAT_STAT' has no place:deliverTo.*/PAT_STATS> has one.*misspelt"
        )

    def test_a_misspelt_source_or_attribute_gets_a_suggestion(self):
        self.write("catalogue.ttl", (HOSPITAL / "catalogue.ttl").read_text())
        name = self.query("q.aql", "PAT_SENSOR_1: Filter(Heartbeet > 1): PAT_STAT")
        self.assertRegex(self.weir("plan", name).stderr, r"q.aql:1:22: .*did you mean 'Heartbeat'")
        name = self.query("q.aql", "PAT_SENSOR1: Filter(Heartbeat > 1): PAT_STAT")
        self.assertIn("did you mean PAT_SENSOR_1?", self.weir("plan", name, status=2).stderr)

    def test_it_reads_as_people_save_it(self):
        self.catalogue(LINE)
        expected = self.plan(self.query("q.rq", HIGH))
        text = (PREFIXES + LINE).strip().replace("\n", "\r\n")
        for encoding in ("utf-8-sig", "utf-16"):
            (self.folder / "catalogue.ttl").write_bytes(text.encode(encoding))
            self.assertEqual(self.plan("q.rq"), expected)

    def test_its_terms_are_those_of_the_ontology(self):
        defined = re.findall(r"(?m)^place:(\w+) a ", (ROOT / "ontology/placement.ttl").read_text())
        used = re.findall(r"`(?:a )?place:(\w+)", (ROOT / "docs/placement.md").read_text())
        self.assertLessEqual(set(used), set(defined))

    def test_it_gives_aql_the_attributes_that_a_query_does_not_name(self):
        self.catalogue(LINE)
        events = [Event(1, "", "S", {"k": 1, "v": 5, "x": 0}), Event(2, "", "S", {"v": 6})]
        rows = self.on_one_engine([self.query("q.aql", "S: Filter(v > 1) : OUT")], events, 9)
        names = sorted([name for name, _ in row] for _, row in rows["OUT"])
        self.assertEqual(names, [["k", "timed", "v"], ["timed", "v"]])
        alone = weir("run", "--base", EX, "-q", "q.aql", stdin=trig(events), cwd=self.folder)
        self.assertNotIn('"k"', alone.stdout)


class Sql(PlacementTest):
    def test_the_hospital_reads_as_in_the_paper(self):
        text = (HOSPITAL / "catalogue.ttl").read_text().replace("place:C ", "place:SQL ")
        text = text.replace("place:capacity 1000", "place:target place:SQL")
        self.write("catalogue.ttl", text.replace("deliverTo :desk", "deliverTo :ward"))
        sensor, ward = self.plan(HOSPITAL / "alerts.aql")["parts"]
        made = f"QUERY_STREAM_{sensor['part']}"
        self.assertIn(
            f"CREATE STREAM {made} AS\n  SELECT * FROM SENSORS\n"
            "  WHERE ((Heartbeat <= 60) OR (Heartbeat >= 160));",
            sensor["text"],
        )
        self.assertIn("CREATE STREAM PAT_STAT AS", ward["text"])
        self.assertIn(f"FROM {made} [RANGE 1s]", ward["text"])
        self.assertIn("[PARTITION BY Pat_ID ROWS 1]", ward["text"])
        self.assertIn(f'{made}.Pat_ID = "POSITION".Pat_ID', ward["text"])

    def test_the_sum_of_an_empty_window_is_zero(self):
        self.catalogue(LINE + ":edge place:target place:SQL .")
        text = "SELECT (SUM(?v) AS ?s) (AVG(?v) AS ?m) (MAX(?v) AS ?t) "
        text += "{ STREAM :S [RANGE 1m TUMBLING] { [] :v ?v } }"
        (part,) = self.plan(self.query("q.rq", text), "--to", "edge")["parts"]
        table = sqlite3.connect(":memory:")
        self.addCleanup(table.close)
        table.execute("CREATE TABLE S (k, v)")
        select = re.sub(r"(?s).*?CREATE STREAM q AS|\[RANGE.*?\]", "", part["text"])
        self.assertEqual(list(table.execute(select)), [(0, 0, None)])

    def test_what_it_would_get_wrong_is_refused(self):
        self.catalogue(""":db a place:Node ; place:target place:SQL .
            :S place:attribute :k , :v ; place:source [ place:node :db ] .
            :s place:attribute :k , :v ; place:source [ place:node :db ] .
            :T place:attribute :k , :v ; place:source [ place:node :db ] .""")
        join = "STREAM :S { ?x :k ?k ; :v ?v } "
        for where, reason in [
            (join + "STREAM :T [RANGE 1m] { ?x :k ?j }", "joins on something other"),
            (join + "{ STREAM :T [RANGE 1m] { ?y :v ?w } BIND(?w + 1 AS ?k) }", "joins on some"),
            (join + "STREAM :T [RANGE 1m] { ?y :k ?k OPTIONAL { ?y :v ?v } }", "joins on some"),
            (join + "STREAM :s [RANGE 1m] { ?y :k ?k }", "two streams"),
            ("STREAM :S { ?x :k ?k ; :v ?x }", "its tuple's subject"),
            ("STREAM :S { ?x :k ?k ; <urn:other/v> ?v }", "two attributes"),
            ("STREAM :S { ?x :k ?k ; :a ?v ; :A ?w }", "two attributes"),
            ("STREAM :S { ?x :k ?k ; :rowtime ?v }", "two attributes"),
            ("STREAM :S { ?x :k ?k ; :v ?K }", "two results"),
            ("STREAM :S { ?x :k ?k FILTER(?k) }", "no truth value"),
            ("STREAM :S { ?x :k ?k FILTER(?k > 1 || !?k) }", "no truth value"),
            (r"STREAM :S { ?x :k ?k FILTER(?k = 'a\\b') }", "backslash"),
        ]:
            with self.subTest(where):
                name = self.query("q.rq", f"SELECT ?k {'?K' * ('?K' in where)} {{ {where} }}")
                self.assertIn(reason, self.weir("plan", name, status=2).stderr)

    def test_a_number_is_no_truth_value(self):
        self.catalogue(LINE + ":edge place:target place:SQL .")
        text = "SELECT ?v { STREAM :S { [] :v ?v } FILTER(?v - 1) FILTER(!(?v * 2) || ?v > 3) }"
        (part,) = self.plan(self.query("q.rq", text), "--to", "edge")["parts"]
        self.assertIn("WHERE (v - 1) <> 0\n    AND ((NOT ((v * 2) <> 0)) OR (v > 3))", part["text"])

    def test_sqlite_gives_the_same_rows_for_one_window(self):
        self.catalogue(LINE + ":edge place:target place:SQL .")
        events = [Event(n + 1, "", "S", {"k": n % 4, "v": n * 37 % 11}) for n in range(40)]
        table = sqlite3.connect(":memory:")
        self.addCleanup(table.close)
        table.execute("CREATE TABLE S (k, v)")
        table.executemany("INSERT INTO S VALUES (:k, :v)", [event.values for event in events])
        block = "STREAM :S [RANGE 1m TUMBLING] { [] :k ?k ; :v ?v FILTER(?v != 3) }"
        late = block.replace("?v != 3", "?v > 0 || ?k = 0")
        plain = "STREAM :S { [] :k ?k ; :v ?v }"
        for text in [
            f"SELECT ?k (?v / ?k AS ?order) {{ {plain} FILTER(!(?v IN (1, 2))) }}",
            f"SELECT (IF(?v > 4 || ?k = 0, -?v, ABS(?k - 2)) AS ?x) {{ {plain} }}",
            f"SELECT ?k (AVG(?v) AS ?m) (MAX(?v * 2) AS ?t) {{ {block} }} "
            "GROUP BY ?k HAVING (?m > 5)",
            f"SELECT (SAMPLE(?k) AS ?j) (SUM(?v) AS ?s) {{ {block} }} "
            "GROUP BY (weir:canonical(?k))",
            f"SELECT ?k (SUM(8 / ?v) AS ?s) (MIN(8 / ?v) AS ?m) (COUNT(8 / ?v) AS ?n) {{ {late} }} "
            "GROUP BY ?k",
        ]:
            with self.subTest(text):
                (part,) = self.plan(self.query("q.rq", text), "--to", "edge")["parts"]
                select = re.sub(r"(?s).*?CREATE STREAM q AS|\[RANGE.*?\]", "", part["text"])
                cursor = table.execute(select)
                names = [column[0] for column in cursor.description]
                found = [
                    sorted(
                        (n, round(v, 9)) for n, v in zip(names, row, strict=True) if v is not None
                    )
                    for row in cursor
                ]
                rows = self.on_one_engine(["q.rq"], events, 200_000)["q"].elements()
                expected = [[(n, round(float(v), 9)) for n, (_, v) in row] for _, row in rows]
                self.assertEqual(sorted(found), sorted(expected))
