"""`weir query`, as a user meets it."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from tests.support import WEIR, weir

PREFIX = "PREFIX : <urn:x:> "
DATA = """@prefix : <urn:x:> .
:a :v 1 ; :to :b ; :part [ :size 2 ; :part [ :size 3 ] ] .
:b :v 2.50 ; :to :c .
:c :to :a .
"""
DIGITS = " ".join(f"VALUES ?{name} {{ 0 1 2 3 4 5 6 7 8 9 }}" for name in "abcdefghijkl")


class QueryTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "my data.ttl").write_text(DATA)

    def run_query(self, text, *options):
        return weir(
            "query", "--data", "my data.ttl", *options, "-", stdin=PREFIX + text, cwd=self.folder
        )

    def output(self, text, *options):
        result = self.run_query(text, *options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def rows(self, text, *options):
        return self.output(text, "--format", "tsv", *options).splitlines()[1:]

    def assert_fails(self, result, status, message):
        self.assertEqual((result.returncode, result.stdout), (status, ""))
        self.assertIn(message, result.stderr)


class Formats(QueryTest):
    def test_json_is_the_default_off_a_terminal(self):
        answer = json.loads(self.output("SELECT ?v ?none { :b :v ?v }"))
        self.assertEqual(answer["head"]["vars"], ["v", "none"])
        self.assertEqual([row["v"]["value"] for row in answer["results"]["bindings"]], ["2.50"])

    def test_a_terminal_gets_a_table(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        text = PREFIX + 'SELECT * { VALUES (?name ?n) { ("日本" 1) (:longer 2) } } ORDER BY ?n'
        subprocess.run([WEIR, "query", "-e", text], stdout=theirs, check=True)
        lines = os.read(ours, 1000).decode().splitlines()
        os.close(theirs)
        self.assertEqual(lines, ["name     n", "-------  -", '"日本"   1', ":longer  2"])

    def test_a_table_cannot_drive_a_terminal(self):
        text = r'SELECT ("a\u001B[2J\u009B\u202E\nb" AS ?x) {}'
        self.assertEqual(
            self.output(text, "--format", "table").splitlines()[2:],
            [r'"a\u001B[2J\u009B\u202E\nb"'],
        )

    def test_a_long_table_has_one_heading_and_every_row(self):
        text = "SELECT ?a ?b ?c ?d {" + DIGITS[: DIGITS.index("VALUES ?e")] + "}"
        self.assertEqual(len(set(self.output(text, "--format", "table").splitlines())), 10002)

    def test_xml_bindings_follow_the_head(self):
        text = r'SELECT ?z ?a { BIND("<&\r" AS ?a) BIND(1 AS ?z) }'
        row = ElementTree.fromstring(self.output(text, "--format", "xml"))[1][0]
        self.assertEqual(
            [(cell.get("name"), cell[0].text) for cell in row], [("z", "1"), ("a", "<&\r")]
        )

    def test_xml_tells_of_a_character_that_it_cannot_hold(self):
        result = self.run_query(r'SELECT ("a\u0001" AS ?x) {}', "--format", "xml")
        self.assertEqual(ElementTree.fromstring(result.stdout)[1][0][0][0].text, "a\ufffd")
        self.assertIn("U+FFFD", result.stderr)

    def test_csv_is_exact_and_a_spreadsheet_gets_no_formula(self):
        text = r"""SELECT ("=1+1" AS ?a) (-2e0 AS ?b) ('x,"y"\n' AS ?c) (" @z" AS ?d) {}"""
        for name, expected in [
            ("csv", ["=1+1", "-2e0", 'x,"y"\n', " @z"]),
            ("spreadsheet", ["'=1+1", "-2e0", 'x,"y"\n', "' @z"]),
        ]:
            rows = list(csv.reader(io.StringIO(self.output(text, "--format", name))))
            self.assertEqual(rows[1:], [expected])

    def test_a_graph_comes_in_any_format(self):
        text = "CONSTRUCT { :a :w 1 } WHERE { ?s :v ?v }"
        self.assertIn(":a :w 1", self.output(text))
        self.assertEqual(self.rows(text), ["<urn:x:a>\t<urn:x:w>\t1"])
        self.assertIn('"@id"', self.output(text, "--format", "json"))
        self.assertIn("rdf:RDF", self.output(text, "--format", "xml"))
        self.assertIn(":g {", self.output("CONSTRUCT { GRAPH :g { :a :w 1 } } WHERE {}"))

    def test_rows_are_refused_a_format_for_graphs(self):
        self.assert_fails(self.run_query("ASK {}", "--format", "turtle"), 2, "format for graphs")


class Meaning(QueryTest):
    def test_describe_follows_blank_nodes_and_no_others(self):
        self.assertEqual(len(self.rows("DESCRIBE :a")), 6)
        self.assertEqual(len(self.rows("DESCRIBE :b ?x { ?x :v 99 }")), 2)
        self.assertEqual(len(self.rows("DESCRIBE ?x { ?x :to :c, ?any }")), 2)

    def test_ties_and_slices_follow_the_terms(self):
        values = "{ VALUES (?k ?x) { (1.0 :b) (1 :c) (01 :a) (0 :d) (1 :a) } }"
        self.assertEqual(
            self.rows(f"SELECT ?x {values} ORDER BY ?k DESC(?x) LIMIT 3"),
            ["<urn:x:d>", "<urn:x:c>", "<urn:x:b>"],
        )
        self.assertEqual(self.rows(f"SELECT DISTINCT ?x {values} LIMIT 1 OFFSET 1"), ["<urn:x:b>"])

    def test_the_top_of_many_rows_is_the_start_of_their_order(self):
        values = DIGITS[: DIGITS.index("VALUES ?e")]
        for head in ["SELECT", "SELECT DISTINCT"]:
            text = f"{head} ?a ?b ?c {{ {values} }} ORDER BY DESC(?a * 7 + ?d - ?b * ?c)"
            self.assertEqual(self.rows(text + " LIMIT 150 OFFSET 7"), self.rows(text)[7:157])

    def test_only_a_constant_outside_the_graph_has_an_empty_path(self):
        self.assertEqual(self.rows("SELECT ?y { :absent :to* ?y }"), ["<urn:x:absent>"])
        self.assertEqual(self.rows("SELECT ?y { VALUES ?x { :absent } ?x :to* ?y }"), [])

    def test_random_values_follow_the_seed_and_differ_between_equal_rows(self):
        text = "SELECT (UUID() AS ?id) { VALUES ?x { 1 1 } }"
        rows = self.rows(text, "--seed", "1")
        self.assertEqual((len(set(rows)), rows), (2, self.rows(text, "--seed", "1")))
        self.assertNotEqual(rows, self.rows(text, "--seed", "2"))

    def test_a_random_group_is_evaluated_once(self):
        text = "SELECT DISTINCT ?r { ?s :to ?o OPTIONAL { BIND(RAND() AS ?r) } }"
        self.assertEqual(len(self.rows(text)), 1)

    def test_a_subquery_does_not_see_an_outer_value_where_its_own_is_unbound(self):
        outer = "SELECT ?n { VALUES (?x ?y) { (1 1) } OPTIONAL { %s } }"
        inner = "{ VALUES (?x ?y ?n) { (1 1 1) (1 UNDEF 1) } }"
        for subquery in [
            f"SELECT DISTINCT * {inner}",
            f"SELECT ?x ?y (COUNT(*) AS ?n) {inner.replace('?n', '?z')} GROUP BY ?x ?y",
        ]:
            self.assertEqual(self.rows(outer % subquery), ["1", "1"])

    def test_many_graphs_merge_into_one_set(self):
        graphs = " ".join(f"GRAPH :g{i} {{ :s :p {i % 20}, 99 }}" for i in range(60))
        sources = " ".join(f"FROM :g{i}" for i in [*range(59, 14, -2), 17])
        text = f"INSERT DATA {{ {graphs} }} ; SELECT ?o {sources} {{ :s :p ?o }} ORDER BY ?o"
        self.assertEqual(self.rows(text), [*map(str, range(1, 20, 2)), "99"])

    def test_service_is_refused_unless_silent(self):
        self.assert_fails(self.run_query("ASK { SERVICE :s { ?s ?p ?o } }"), 2, "SERVICE")
        self.assertEqual(self.rows("SELECT ?v { :a :v ?v SERVICE SILENT :s { ?s ?p ?v } }"), ["1"])

    def test_a_stream_is_refused(self):
        self.assert_fails(self.run_query("ASK { STREAM :s { ?s ?p ?o } }"), 2, "weir run")


class Files(QueryTest):
    def test_from_reads_a_local_file_and_leaves_it_out_of_the_store(self):
        (self.folder / "other.ttl").write_text("<urn:x:z> <urn:x:v> 9 .")
        text = "SELECT ?v FROM <other.ttl> { ?s :v ?v } ; ASK { GRAPH ?g { ?s ?p ?o } }"
        self.assertEqual(self.rows(text), ["9", "false"])

    def test_from_a_missing_file_or_an_unknown_graph_is_told(self):
        self.assert_fails(self.run_query("ASK FROM <absent.ttl> {}"), 1, "absent.ttl")
        self.assertIn("<urn:x:g> is empty", self.run_query("ASK FROM :g {}").stderr)

    def test_an_update_is_dumped_over_its_own_data(self):
        text = "DELETE { ?s ?p ?o } INSERT { GRAPH :g { ?s :seen true } } WHERE { ?s ?p ?o }"
        self.output(text + " ; DROP GRAPH :g ; INSERT DATA { :n :m :o }", "--dump", "my data.ttl")
        self.assertEqual(
            (self.folder / "my data.ttl").read_text(), "<urn:x:n> <urn:x:m> <urn:x:o> .\n"
        )

    def test_an_update_that_is_kept_nowhere_says_so(self):
        self.assertIn("--dump", self.run_query("CLEAR ALL").stderr)

    def test_a_failed_update_dumps_nothing(self):
        result = self.run_query("CLEAR ALL ; COPY :absent TO DEFAULT", "--dump", "my data.ttl")
        self.assert_fails(result, 1, "<urn:x:absent> does not exist")
        self.assertEqual((self.folder / "my data.ttl").read_text(), DATA)

    def test_load_takes_a_file_whole_or_not_at_all(self):
        (self.folder / "bad.ttl").write_text("<urn:x:z> <urn:x:v> 9 .\n<urn:x:z> oops")
        count = " INTO GRAPH :g ; SELECT (COUNT(*) AS ?n) { GRAPH :g { ?s ?p ?o } }"
        self.assertEqual(self.rows("LOAD <my%20data.ttl>" + count), ["9"])
        self.assertEqual(self.rows("LOAD SILENT <bad.ttl>" + count), ["0"])
        self.assert_fails(self.run_query("LOAD <bad.ttl>"), 1, "bad.ttl:2:")
        self.assert_fails(self.run_query("LOAD :elsewhere"), 1, "only local files")

    def test_each_operation_makes_blank_nodes_of_its_own(self):
        insert = "INSERT { [] :new 1 } WHERE { VALUES ?x { 1 1 } } ; "
        self.assertEqual(self.rows(insert * 2 + "SELECT (COUNT(*) AS ?n) { ?s :new 1 }"), ["4"])

    def test_bad_arguments_stop_it_before_any_work(self):
        self.assert_fails(self.run_query(""), 2, "holds no query")
        self.assert_fails(weir("query"), 2, "give one query")
        self.assert_fails(weir("query", "-e", "ASK {", cwd=self.folder), 2, "-e:1:6:")
        self.assert_fails(self.run_query("ASK {}", "--data", "absent.ttl"), 2, "absent.ttl")
        self.assert_fails(self.run_query("ASK {}", "--data", "-"), 2, "only once")


class Limits(QueryTest):
    def test_a_closed_pipe_ends_it_in_silence(self):
        command = [WEIR, "query", "-e", f"SELECT * {{ {DIGITS} }}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.read(100)
            process.stdout.close()
            self.assertEqual((process.wait(60), process.stderr.read()), (-signal.SIGPIPE, b""))

    def test_a_full_disk_is_told(self):
        with open("/dev/full", "w") as full:
            command = [WEIR, "query", "-e", "ASK {}"]
            result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"No space", result.stderr)

    def test_a_timeout_ends_it(self):
        result = self.run_query(f"SELECT (COUNT(*) AS ?n) {{ {DIGITS} }}", "--timeout", "50ms")
        self.assert_fails(result, 1, "--timeout")

    def test_long_and_deep_queries_are_answered(self):
        for name, pattern in {
            "patterns": "?s :v 1 . " * 9000,
            "groups": "{ ?s :v 1 FILTER(?s != :b) } " * 3000,
            "chain": "?s :v 1 ; :to ?n0 . "
            + "".join(f"?n{i} :to ?n{i + 1} . " for i in range(650)),
            "optionals": "?s :v 1 " + "OPTIONAL { ?s :to ?o } " * 950,
            "binds": "?s :v 1 " + "".join(f"BIND(?s AS ?b{i}) ?b{i} :v 1 " for i in range(450)),
            "unions": "{ ?s :v 1 }" + " UNION { ?s :absent 1 }" * 4000,
            "nested": "?s :v 1 OPTIONAL { " * 190 + "}" * 190,
            "joins": "?s :v 1 . { ?s :to ?o FILTER(?o != 1) " * 190 + "}" * 190,
            "exists": "?s :v 1 FILTER EXISTS { " * 90 + "}" * 90,
            "subqueries": "{ SELECT ?s { ?s :v 1 " * 90 + "} LIMIT 5 }" * 90,
            "stars": "?s :v 1 ; " + "(" * 150 + ":to" + ")*" * 150 + " :c",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.rows(f"SELECT ?s {{ {pattern} }}"), ["<urn:x:a>"])

    def test_a_long_path_is_followed(self):
        links = "".join(f"<urn:n:{i}> <urn:x:next> <urn:n:{i + 1}> .\n" for i in range(100000))
        (self.folder / "list.nt").write_text(links)
        text = "SELECT (COUNT(*) AS ?n) { <urn:n:0> :next+ ?x }"
        self.assertEqual(self.rows(text, "--data", "list.nt"), ["100000"])
