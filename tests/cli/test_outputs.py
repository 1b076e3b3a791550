"""What weir run writes, and how it ends when it cannot."""

import csv
import io
import os
import pty
import resource
import signal

from tests.cli.support import (
    EACH,
    EX,
    PATIENCE,
    PREFIXES,
    CliTest,
    counting,
    event,
    read_until,
    reports,
    stamp,
    values,
)

XSD = "http://www.w3.org/2001/XMLSchema#"
KEEP_LATEST = """# @name keep
DELETE { ?s :latest ?old } INSERT { ?s :latest ?v }
WHERE { STREAM :in { ?s :v ?v } OPTIONAL { ?s :latest ?old } } ;
# @name latest
SELECT ?s ?v { ?s :latest ?v }"""
COPY = "CONSTRUCT { ?s :v ?v } WHERE { STREAM :in { ?s :v ?v } }"


class Formats(CliTest):
    def test_jsonl(self):
        query = """SELECT ?s ?v ?unbound { STREAM :in [RANGE 5s STEP 5s] { ?s :v ?v } }"""
        done = self.query(query, event(1, r':a :v "say \"hi\"\n"@en'))
        row = {
            "s": {"type": "uri", "value": f"{EX}a"},
            "v": {"type": "literal", "value": 'say "hi"\n', "xml:lang": "en"},
        }
        window = {"open": stamp(0), "close": stamp(5)}
        self.assertEqual(
            reports(done.stdout),
            [{"query": "q", "time": stamp(5), "window": window, "added": [row], "removed": []}],
        )

    def test_ask_and_the_time_before_the_first_event(self):
        self.assertEqual(
            self.query("ASK {}", "").stdout,
            '{"query":"q","time":null,"added":[{}],"removed":[]}\n',
        )

    def test_csv_is_one_rectangle_for_all_queries(self):
        statements = KEEP_LATEST + ';\n# @name first\nSELECT ("a,\\"b\\"" AS ?time) (7 AS ?v) {}'
        done = self.query(statements, counting(2), "--format", "csv")
        self.assertEqual(
            list(csv.reader(io.StringIO(done.stdout))),
            [
                ["query", "time_", "change", "s", "v", "time"],
                ["first", "", "added", "", "7", 'a,"b"'],
                ["latest", stamp(0), "added", f"{EX}a", "0", ""],
                ["latest", stamp(1), "removed", f"{EX}a", "0", ""],
                ["latest", stamp(1), "added", f"{EX}a", "1", ""],
            ],
        )

    def test_csv_holds_no_formula(self):
        done = self.query(EACH + " ORDER BY ?v", event(1, ':a :v "=1+1", -2'), "--format", "csv")
        self.assertEqual(
            [row[-1] for row in csv.reader(io.StringIO(done.stdout))], ["v", "-2", "'=1+1"]
        )

    def test_tsv_holds_terms(self):
        done = self.query(EACH, event(1, r':a :v "x\ty"'), "--format", "tsv")
        self.assertEqual(
            done.stdout,
            "?query\t?time\t?change\t?s\t?v\n"
            f'"q"\t"{stamp(1)}"^^<{XSD}dateTime>\t"added"\t<{EX}a>\t"x\\ty"\n',
        )

    def test_count_lists_what_reports(self):
        statements = f"{KEEP_LATEST};\n# @name copy\n{COPY};\n# @name never\nASK {{ :x :y :z }}"
        done = self.query(statements, counting(3), "--format", "count")
        self.assertEqual(done.stdout, "latest\t3\ncopy\t3\nnever\t0\n")

    def test_table(self):
        self.assertEqual(
            self.query(KEEP_LATEST, counting(2), "--format", "table").stdout,
            "latest                  s   v\n"
            "2026-01-01T00:00:00Z +  :a  0\n"
            "2026-01-01T00:00:01Z -  :a  0\n"
            "2026-01-01T00:00:01Z +  :a  1\n",
        )

    def test_a_table_shows_numbers_bare(self):
        query = "SELECT (ROUND(?v) AS ?n) { STREAM :in { ?s :v ?v } } ORDER BY ?v"
        done = self.query(query, event(1, ':a :v 1.75, "3"^^xsd:int'), "--format", "table")
        self.assertEqual([line.split()[-1] for line in done.stdout.splitlines()], ["n", "2", "3"])

    def test_a_table_holds_nothing_that_a_terminal_obeys(self):
        done = self.query(EACH, event(1, r':a :v "\u001b[2J\u009b\r"'), "--format", "table")
        self.assertTrue(done.stdout.replace("\n", "").isprintable(), done.stdout)

    def test_trig_and_nquads_are_streams_that_weir_reads(self):
        events = counting(3) + event(3, ":a :v 3 . :b :v 4")
        direct = self.query(EACH + " ORDER BY ?v", events).stdout
        for name in ("trig", "nquads"):
            copied = self.query(COPY, events, "--format", name).stdout
            query = self.file("q.rq", EACH + " ORDER BY ?v")
            self.assertEqual(self.weir("run", "--query", query, stdin=copied).stdout, direct)

    def test_constructed_graphs_keep_their_names(self):
        rule = "CONSTRUCT { GRAPH :g { ?s :w ?v } } WHERE { STREAM :in { ?s :v ?v } }"
        lines = self.query(rule, event(1, ':a :v "x"'), "--format", "nquads").stdout.splitlines()
        self.assertEqual(lines[1:], [f'<{EX}a> <{EX}w> "x" <{EX}g> .'])
        self.assertTrue(lines[0].startswith(f"<{EX}g> <http://www.w3.org/ns/prov#generatedAtTime>"))


class Extras(CliTest):
    def test_dump_is_sorted_and_may_replace_its_data(self):
        self.file("state.trig", ':z :latest "old" . :a :latest "old" . :g { :x :y :z }')
        self.query(KEEP_LATEST, event(1, ':a :v "new"'), "--data=state.trig", "--dump=state.trig")
        self.assertEqual(
            (self.folder / "state.trig").read_text(),
            f'<{EX}a> <{EX}latest> "new" .\n'
            f'<{EX}z> <{EX}latest> "old" .\n'
            f"<{EX}x> <{EX}y> <{EX}z> <{EX}g> .\n",
        )

    def test_data_goes_into_a_named_graph(self):
        done = self.weir("run", "--data", f"{EX}g={self.file('d.ttl', ':x :y :z .')}", "--dump=-")
        self.assertEqual(done.stdout, f"<{EX}x> <{EX}y> <{EX}z> <{EX}g> .\n")

    def test_stats_and_trace_leave_the_results_alone(self):
        plain = self.query(KEEP_LATEST, counting(3))
        told = self.query(KEEP_LATEST, counting(3), "--stats", "--trace")
        self.assertEqual((told.stdout, plain.stderr), (plain.stdout, ""))
        self.assertRegex(told.stderr, r"(?m)^events +3$")
        self.assertRegex(told.stderr, r"(?m)^ +3 +3 +2 +\d+ +0  latest$")
        self.assertRegex(told.stderr, r"round.*keep|keep.*round")


class Terminal(CliTest):
    def test_a_table_and_a_progress_line_that_is_taken_away(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        process = self.start(
            *("run", "--query", self.file("q.rq", EACH)),
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm"},
        )
        process.stdin.write((PREFIXES + event(1, ":a :v 1")).encode())
        read_until(ours, f"{stamp(1)} +  :a  1\r\n".encode())
        read_until(ours, f"1 reports  at {stamp(1)}".encode())
        process.communicate(event(2, ":a :v 2").encode())
        self.assertTrue(read_until(ours, b":a  2").endswith(f"\r\x1b[K{stamp(2)} +  :a  2"))


class Failures(CliTest):
    def test_a_closed_pipe_ends_the_run_in_silence(self):
        process = self.start("run", "--query", self.file("q.rq", EACH))
        process.stdin.write((PREFIXES + counting(1)).encode())
        self.assertEqual(values(self.next_line(process)), ["0"])
        process.stdout.close()
        process.stdin.write(event(5, ":a :v 5").encode())
        self.assertEqual(process.wait(PATIENCE), -signal.SIGPIPE)
        self.assertEqual(process.stderr.read(), b"")

    def test_a_full_disk(self):
        query, stream = self.file("q.rq", EACH), self.file("in.trig", counting(2000))
        for arguments in (
            ["run", "--query", query, stream],
            ["run", "--query", query, stream, "--format", "count"],
            ["replay", "--speed", "1e9", stream],
            ["explain", query],
            ["--help"],
        ):
            with self.subTest(arguments), open("/dev/full", "wb") as full:
                process = self.start(*arguments, stdout=full)
                self.assertEqual(
                    (process.communicate()[1], process.returncode),
                    (b"weir: cannot write standard output: No space left on device\n", 1),
                )

    def test_a_full_disk_under_the_dump(self):
        done = self.query(KEEP_LATEST, counting(1), "--dump", "/dev/full", status=1)
        self.assertIn("/dev/full: No space left", done.stderr)

    def test_a_failed_dump_leaves_the_old_file(self):
        data = "".join(f":a :v {n} .\n" for n in range(100))
        process = self.start(
            *("run", "--data", self.file("state.ttl", data), "--dump", "state.ttl"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
        self.assertIn(b"cannot write state.ttl", process.communicate()[1])
        self.assertEqual(process.returncode, 1)
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], [PREFIXES + data])
