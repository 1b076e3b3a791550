"""Process provenance, posted accounts, the stream weir:provenance, and weir why."""

import shutil

from tests.cli.support import EACH, EX, counting, event, reports, stamp, values
from tests.provenance.support import (
    OPMV,
    PROV,
    SOSA,
    TYPE,
    WEIR,
    Graph,
    ProvenanceTest,
    entities,
)
from tests.support import missing

SETTINGS = f"""
:before prov:specializationOf :probe ; prov:generatedAtTime "{stamp(0)}"^^xsd:dateTime ;
  :gain 1 ; :unit "mm" .
:after prov:specializationOf :probe ; prov:generatedAtTime "{stamp(4)}"^^xsd:dateTime ; :gain 2 .
"""
READINGS = SOSA + "".join(
    event(n, f":r{n} sosa:madeBySensor {':probe' if n % 2 else ':other'} ; :v {n}")
    for n in range(8)
)
NETWORK = f"""{SOSA}
# @name sums
INSERT {{ STREAM :sums {{ [] :of ?s ; :sum ?sum }} }} WHERE {{ {{ SELECT ?s (SUM(?v) AS ?sum) {{
  STREAM :in [RANGE 4s TUMBLING] {{ ?r sosa:madeBySensor ?s ; :v ?v }} }} GROUP BY ?s }} }} ;
# @name shown
SELECT ?sum {{ STREAM :sums {{ ?x :of :probe ; :sum ?sum }} }}"""


class Process(ProvenanceTest):
    def process(self, statements, *arguments):
        self.query(statements, counting(2), "--provenance", "p.nq", *arguments)
        return Graph((self.folder / "p.nq").read_text(encoding="utf-8"))

    def test_a_run_is_on_record_without_lineage(self):
        graph = self.process(NETWORK)
        (rule,) = graph.named(WEIR + "Execution", "sums")
        (window,) = graph.objects[rule, PROV + "used"]
        self.assertEqual(graph.one(window, PROV + "wasDerivedFrom"), EX + "in")
        self.assertIn("GROUP BY ?s", graph.one(graph.one(rule, WEIR + "follows"), PROV + "value"))
        (output,) = graph.having(PROV + "wasGeneratedBy", rule)
        self.assertEqual(graph.one(output, WEIR + "feeds"), EX + "sums")
        self.assertTrue(graph.named(WEIR + "Source", "in.trig"))
        self.assertTrue(graph.named(WEIR + "Sink", "standard output"))
        for activity in graph.having(TYPE, PROV + "Activity"):
            self.assertTrue(graph.one(activity, PROV + "startedAtTime"))
            self.assertTrue(graph.one(activity, PROV + "endedAtTime"))
        self.assertEqual(graph.having(TYPE, WEIR + "Event"), set())

    def test_a_plan_has_its_parameters(self):
        query = "# @param low number = 1\nSELECT ?v { STREAM :in { ?s :v ?v FILTER(?v > $low) } }"
        graph = self.process(query, "--set", "low=7")
        self.assertTrue(graph.having(WEIR + "givenParameter", "low=7"))

    def test_one_vocabulary_can_be_chosen_and_why_reads_either(self):
        for name, present, absent in ("prov", PROV, OPMV), ("opm", OPMV, PROV):
            output, graph = self.traced(EACH, counting(1), "--vocabulary", name)
            row = entities(output)[0][1]
            self.assertEqual(graph.objects[row, present + "wasDerivedFrom"], {EX + "e0"})
            self.assertEqual(graph.objects[row, absent + "wasDerivedFrom"], set())
            self.assertIn(
                f"<{EX}e0> on <{EX}in> at {stamp(0)}", self.weir("why", row, "p.nq").stdout
            )

    def test_the_syntax_follows_the_extension(self):
        for name in "p.trig", "p.ttl", "p.nt", "p.rdf":
            output = self.query(EACH, counting(1), "--lineage", "--provenance", name).stdout
            self.assertIn(f"<{EX}e0>", self.weir("why", entities(output)[0][1], name).stdout)
        refused = self.query(EACH, counting(1), "--provenance", "p.doc", status=2)
        self.assertIn("use .trig", refused.stderr)

    def test_it_does_not_replace_an_input(self):
        query = self.file("all.rq", "SELECT * { STREAM <urn:in> { ?s ?p ?o } }")
        path = self.file("in.trig", "<urn:a> <urn:b> <urn:c> .")
        text = (self.folder / "in.trig").read_text()
        for option in [[], ["--data"], ["--account"]]:
            done = self.weir("run", "-q", query, "--provenance", path, *option, path, status=2)
            self.assertIn("would be lost", done.stderr)
            self.assertEqual((self.folder / "in.trig").read_text(), text)

    def test_it_stays_out_of_ordinary_results(self):
        statements = """SELECT (COUNT(*) AS ?n) { STREAM weir:provenance [ALL] { ?s ?p ?o } } ;
            # @name all
            SELECT ?p { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } }
                        UNION { STREAM ?any [ALL] { ?s ?p ?o } } }"""
        output = self.query(statements, counting(2), "--lineage", "--retain", "keep").stdout
        self.assertEqual({row["p"] for row, _ in entities(output, query="all")}, {EX + "v"})


class Stream(ProvenanceTest):
    def test_rules_read_it_without_feeding_on_themselves(self):
        statements = f"""{EACH} ;
            INSERT {{ STREAM :audit {{ ?row :from ?e }} }}
            WHERE {{ STREAM weir:provenance {{ ?row prov:wasDerivedFrom ?e ; a weir:Row }} }} ;
            # @name audit
            SELECT ?e {{ STREAM :audit [RANGE 1s TUMBLING] {{ ?row :from ?e }} }}"""
        output = self.query(statements, counting(3), "--lineage").stdout
        seen = [row["e"] for row, _ in entities(output, query="audit")]
        self.assertEqual(seen, [EX + "e0", EX + "e1", EX + "e2"])

    def test_streams_are_selected_by_their_annotations(self):
        self.file("notes.ttl", ':wet :measures "rain" . :dry :measures "wind" .')
        query = self.file(
            "q.rq",
            """SELECT ?v { STREAM ?s { ?x :v ?v }
               STREAM weir:provenance [ALL] { ?s :measures "rain" } }""",
        )
        wet, dry = (
            self.file("w.trig", event(0, ":a :v 1")),
            self.file("d.trig", event(1, ":a :v 2")),
        )
        streams = ["-s", f"{EX}wet={wet}", "-s", f"{EX}dry={dry}"]
        done = self.weir("run", "-q", query, "--account", "notes.ttl", *streams)
        self.assertEqual(values(done.stdout), ["1"])

    def test_only_the_engine_feeds_it(self):
        rule = "INSERT { STREAM weir:provenance { ?s :p 1 } } WHERE { STREAM :in { ?s :v ?v } }"
        self.assertIn("only the engine", self.query(rule, counting(1), status=1).stderr)
        done = self.weir("run", "-s", "weir:provenance=in.trig", status=1)
        self.assertIn("only the engine", done.stderr)


class Accounts(ProvenanceTest):
    def test_a_document_posted_twice_is_recorded_once(self):
        account = f"{EX}lab=" + self.file("a.ttl", ":probe :calibration [ :offset 3 ] .")
        self.traced(EACH, "", "--account", account, "--account", account)
        lines = (self.folder / "p.nq").read_text(encoding="utf-8").splitlines()
        self.assertEqual(sum(line.endswith(f"<{EX}lab> .") for line in lines), 2)

    def test_malformed_provenance_is_refused_with_its_place(self):
        early, late = (f'"{stamp(n)}"^^xsd:dateTime' for n in (0, 1))
        faults = {
            ":a :b ;": "expected",
            ':a prov:generatedAtTime "yesterday" .': "takes an xsd:dateTime",
            ':a prov:used "this" .': "takes a node",
            f":a prov:startedAtTime {late} ; prov:endedAtTime {early} .": "ends before it starts",
            ":a prov:wasDerivedFrom :b . :b prov:wasDerivedFrom :a .": "circle",
            "<urn:weir:engineAccount> { :a a prov:Entity }": "engine's namespace",
        }
        for text, cause in faults.items():
            with self.subTest(text):
                self.file("a.trig", f":fine a prov:Entity .\n{text}\n:more a prov:Entity .\n")
                options = ["--account", "a.trig", "--provenance", "p.nq"]
                done = self.query(EACH, counting(1), *options, status=2)
                self.assertRegex(done.stderr, f"a.trig:5:.*{cause}")
                self.assertEqual(reports(done.stdout), [])
                self.assertFalse((self.folder / "p.nq").exists())


class Why(ProvenanceTest):
    def setUp(self):
        super().setUp()
        account = f"{EX}lab={self.file('settings.ttl', SETTINGS)}"
        output, _ = self.traced(NETWORK, READINGS, "--account", account)
        self.early, self.late = (entity for _, entity in entities(output))

    def why(self, *arguments, status=0):
        return self.weir("why", "--provenance", "p.nq", *arguments, status=status)

    def test_results_lead_to_the_setting_of_their_time(self):
        early, late = self.why(self.early).stdout, self.why(self.late).stdout
        self.assertIn(f"<{EX}gain> 1", early)
        self.assertNotIn(f"<{EX}gain> 2", early)
        self.assertIn(f"<{EX}gain> 2", late)
        self.assertNotIn(f"<{EX}gain> 1", late)
        for tree in early, late:
            self.assertIn(f'<{EX}unit> "mm"', tree)
            self.assertIn('"sums"', tree)
            self.assertNotIn(EX + "other", tree)

    def test_a_sensor_as_of_a_time(self):
        self.assertIn(f"<{EX}gain> 1", self.why(EX + "probe", "--at", stamp(3)).stdout)
        self.assertIn(f"<{EX}gain> 2", self.why(EX + "probe", "--at", stamp(4)).stdout)

    def test_as_rdf(self):
        graph = Graph(self.why(self.early, "--format", "nquads").stdout)
        self.assertEqual(graph.inputs(self.early), {"e1", "e3"})
        self.assertEqual(graph.having(PROV + "specializationOf", EX + "probe"), {EX + "before"})

    def test_as_a_picture(self):
        if not shutil.which("dot"):
            self.assertIn("Graphviz", self.why(self.early, "-f", "svg", status=1).stderr)
            missing("Graphviz")
        self.assertIn("derived from</text>", self.why(self.early, "-f", "svg").stdout)
        self.why(self.early, "--output", "why.png")
        self.assertEqual((self.folder / "why.png").read_bytes()[:4], b"\x89PNG")

    def test_forward_lists_what_depended_on_a_period(self):
        listed = self.why("--forward", EX + "probe", "--from", stamp(4), "--to", stamp(6)).stdout
        self.assertEqual(
            [line.split()[0] for line in listed.splitlines()], ["event", "event", "row"]
        )
        self.assertIn(f"<{EX}e5>", listed)
        self.assertIn(self.late, listed)

    def test_refusals(self):
        self.assertIn("does not mention", self.why(EX + "nothing", status=1).stderr)
        self.assertIn("no format", self.why(self.early, "-f", "gif", status=2).stderr)
        self.assertIn(
            "go with 'forward'", self.why(self.early, "--from", stamp(0), status=2).stderr
        )
