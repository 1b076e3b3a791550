"""The command line: help, and mistakes that stop weir before it reads any input."""

import os
import re
from unittest import mock

from tests.cli.support import EACH, CliTest, counting, values
from tests.support import ROOT


class Help(CliTest):
    def test_version(self):
        self.assertRegex(self.weir("--version").stdout, r"^weir \d+\.\d+\.\d+\n$")

    def test_the_manual_names_every_option(self):
        manual = (ROOT / "docs/run.md").read_text()
        for command in ("run", "explain", "replay"):
            for option in re.findall(r"--[a-z-]+", self.weir(command, "--help").stdout):
                self.assertIn(option, manual)


class StandingService(CliTest):
    def test_it_is_explained_with_no_endpoint_allowed(self):
        query = self.file("q.rq", "SELECT * { SERVICE <urn:s> { ?s ?p ?o } }")
        self.assertRegex(self.weir("explain", query).stdout, "service .*urn:s")


class Refusals(CliTest):
    def refused(self, *arguments):
        done = self.weir(*arguments, status=2)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_mistyped_words_get_a_suggestion(self):
        self.assertIn("did you mean 'run'", self.refused("rnu"))
        self.assertIn("did you mean '--format'", self.refused("run", "--fromat", "csv"))
        self.assertIn("did you mean '--lateness'", self.refused("run", "--late=5s"))
        self.assertIn("did you mean '--query'", self.refused("run", "-query", "q.rq"))
        self.assertIn("'weir run --help'", self.refused("run", "--colour"))

    def test_bad_arguments_are_named_with_the_cause(self):
        query = ["--query", self.file("q.rq", EACH), self.file("in.trig", counting(1))]
        for arguments, cause in [
            (["--format", "xml"], "--format 'xml': expected table"),
            (["--format"], "--format needs a value"),
            (["--strict=yes"], "--strict takes no value"),
            (["--lateness", "soon"], "--lateness 'soon'"),
            (["--lateness", "-5s"], "--lateness '-5s'"),
            (["--lateness", "99999999999999999999d"], "--lateness '9999"),
            (["--until", "2026-13-01T00:00:00Z"], "--until '2026-13"),
            (["--timezone", "+99:00"], "--timezone '+99:00'"),
            (["--seed", "-1"], "whole number"),
            (["--seed", "9" * 20], "too large"),
            (["--retain", "all"], "keep"),
            (["--time-property", "when"], "whole IRI"),
            (["--stream", "in.trig"], "IRI=FILE"),
            (["--stream", "nowhere=in.trig"], "no statement reads"),
            (["--data", "g=in.trig"], "whole IRI"),
            (["--set", "limit"], "NAME=VALUE"),
            (["--dump", "no/folder/out.nq"], "no/folder/out.nq: No such file"),
            (["--dump", "."], "Is a directory"),
            (["q.rq"], "--query"),
            (["-", "--data", "-"], "only once"),
            (["--format", "trig"], "only CONSTRUCT"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.refused("run", *query, *arguments))

    def test_nothing_to_do(self):
        for command in ([], ["run"], ["explain"], ["replay"]):
            self.assertRegex(self.refused(*command), "no command|nothing to")
        self.assertIn("must follow", self.refused("run", "--set", "a=1", "--rules", "q.rq"))

    def test_a_missing_file_stops_the_run_before_any_output(self):
        first = ["--query", self.file("q.rq", "SELECT (1 AS ?one) {}")]
        for arguments in (["gone.trig"], ["--data", "gone.ttl"], ["--rules", "gone.ru"]):
            self.assertRegex(self.refused("run", *first, *arguments), r"gone\.\w+.*No such file")
        self.assertIn("irectory", self.refused("run", *first, "."))

    def test_a_bad_statement_shows_its_line_and_a_caret(self):
        message = self.refused("run", "--query", self.file("q.rq", "SELECT ?s { ?s nope:v ?v }"))
        self.assertRegex(message, r"^q\.rq:4:16: .*nope.*\n  SELECT .*\n {17}\^\n$")

    def test_arguments_cannot_drive_the_terminal(self):
        self.assertNotIn("\x1b", self.refused("run", "--format", "\x1b[2J"))


class Library(CliTest):
    def setUp(self):
        super().setUp()
        (self.folder / "sets/detectors").mkdir(parents=True)
        self.file("sets/detectors/everything.ru", EACH)
        self.enterContext(mock.patch.dict(os.environ, WEIR_LIBRARY="sets"))

    def test_a_set_is_found_by_name(self):
        done = self.weir("run", "--rules", "everything", self.file("in.trig", counting(2)))
        self.assertEqual(values(done.stdout), ["0", "1"])

    def test_each_instance_has_its_own_parameters_and_names(self):
        above = "# @param limit number\n# @name above\n" + EACH[:-1] + "FILTER(?v > $limit) }"
        self.file("sets/threshold.ru", above)
        done = self.weir(
            *("run", "--format", "count", self.file("in.trig", counting(10))),
            *("--rules", "threshold", "--set", "limit=7", "--rules", "threshold", "--set=limit=2"),
        )
        self.assertEqual(done.stdout, "above\t2\nabove-2\t7\n")

    def test_a_mistyped_name(self):
        self.assertIn("'everything'?", self.weir("run", "--rules", "evrything", status=2).stderr)
