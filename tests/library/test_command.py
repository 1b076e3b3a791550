"""`weir rules`, instances of sets, what a run shows, and the installed library."""

import re
import subprocess

from tests.cli.support import EX, CliTest, counting, reports
from tests.library.support import QUERIES, SETS, with_set
from tests.support import BUILD, ROOT
from tests.w3c.manifest import read_rdf, text_of

OBSERVE = with_set("observe", property=f"{EX}v", output=f"{EX}readings")


def threshold(**values):
    return with_set("threshold", input=f"{EX}readings", **values)


class Command(CliTest):
    def told(self, *arguments):
        done = self.weir("run", *arguments, self.file("in.trig", counting(4)))
        return [(report["query"], report["time"][-3:-1]) for report in reports(done.stdout)]

    def refusal(self, *arguments):
        return self.weir(*arguments, status=2).stderr

    def test_the_list_has_every_set(self):
        self.assertEqual(re.findall(r"(?m)^\S+", self.weir("rules").stdout), sorted(SETS))

    def test_one_set_is_described(self):
        text = self.weir("rules", "threshold").stdout
        self.assertRegex(text, r"Inputs:\n  input \(stream\) = weir:input +Readings\n")
        self.assertRegex(text, r"Parameters:\n  limit \(number, required\) +The condition")
        self.assertIn("weir run --rules threshold --set limit=20", text)
        self.assertEqual(self.weir("rules", "--source", "trend").stdout, SETS["trend"].read_text())

    def test_a_description_cannot_drive_the_terminal(self):
        text = self.weir("rules", self.file("mine.ru", "# @summary a\x1b[2Jb\nASK {}")).stdout
        self.assertIn("a?[2Jb", text)

    def test_mistakes_are_refused_by_name(self):
        self.assertIn("did you mean 'threshold'", self.refusal("rules", "treshold"))
        self.assertIn("name one rule set", self.refusal("rules", "trend", "stuck"))
        self.assertIn("'limit' (number) is missing", self.refusal("run", *threshold()))
        for value in ("warm", "1) } ; DROP ALL #"):
            self.assertIn("'limit'", self.refusal("run", *threshold(limit=value)))
        self.assertIn("twice with the same", self.refusal("run", *threshold(limit=1) * 2))
        self.assertIn("--show 'a b'", self.refusal("run", "--show", "a b", *OBSERVE))

    def test_recursion_through_negation_is_refused_by_name(self):
        view = """# @name odd-one
            REGISTER VIEW DEFAULT AS CONSTRUCT { ?x a :Odd } { ?x :v [] MINUS { ?x a :Even } }"""
        message = self.refusal("run", "--rules", "rdfs", "--rules", self.file("v.ru", view))
        self.assertIn("odd-one", message)

    def test_instances_have_their_own_names_and_state(self):
        self.assertEqual(
            self.told(*OBSERVE, *threshold(limit=2), *threshold(limit=0), *threshold(limit=1)),
            [
                ("threshold-2.output", "01"),
                ("threshold-3.output", "02"),
                ("threshold.output", "03"),
            ],
        )

    def test_a_stream_that_is_read_is_shown_only_on_request(self):
        told = self.told(*OBSERVE, *threshold(limit=9), "--show", f"{EX}readings")
        self.assertEqual(told, [(f"{EX}readings", f"0{second}") for second in range(4)])

    def test_the_state_is_open_to_queries(self):
        query = self.file("now.rq", "SELECT ?x { GRAPH :now { ?x weir:holds weir:PastLimit } }")
        told = self.told(*OBSERVE, *threshold(limit=1, state=f"{EX}now"), "--query", query)
        self.assertEqual(told, [("now", "02"), ("threshold.output", "02")])

    def test_a_rule_about_a_class_sees_events_of_its_subclass(self):
        schema = self.file(
            "s.ttl",
            ":v <http://www.w3.org/2000/01/rdf-schema#domain> :Sub .\n"
            ":Sub <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Top .",
        )
        query = self.file("top.rq", "SELECT ?x { STREAM :all { ?x a :Top } }")
        told = self.told("--data", schema, *with_set("entail", output=f"{EX}all"), "--query", query)
        self.assertEqual(told, [("top", f"0{second}") for second in range(4)])

    def test_explain_and_translate_take_parameters(self):
        plan = self.weir("explain", "threshold", "--set=limit=1", "threshold", "--set=limit=2")
        self.assertIn("threshold-2.3", plan.stdout)
        text = self.weir("translate", "threshold", "--set=limit=1").stdout
        self.assertEqual(text, SETS["threshold"].read_text())

    def test_the_installed_program_finds_the_installed_library(self):
        install = ["make", "-s", "-C", BUILD, f"DESTDIR={self.folder}", "prefix=/p"]
        subprocess.run([*install, "install-data-local"], check=True)
        (self.folder / "p/bin").mkdir()
        program = self.folder / "p/bin/weir"
        program.write_bytes((BUILD / "weir").read_bytes())
        program.chmod(0o755)
        text = subprocess.check_output([program, "rules", "trend"], text=True)
        self.assertIn(f"File: {self.folder.resolve()}/p/share/weir/queries/detectors/", text)
        self.assertTrue((self.folder / "p/share/weir/ontology/weir.ttl").exists())
        subprocess.run([*install, "uninstall-local"], check=True)
        self.assertEqual([path for path in self.folder.rglob("*") if path.is_file()], [program])

    def test_the_vocabularies_define_the_terms_in_use(self):
        defined = {
            text_of(quad[0]) for path in ROOT.glob("ontology/*.ttl") for quad in read_rdf(path)
        }
        texts = "".join(path.read_text() for path in QUERIES.glob("*/*"))
        terms = re.findall(r"(?<!urn:)\b(weir|mob):(\w+)\b(?!\()", texts)
        used = {f"urn:weir:{'mobility:' * (prefix == 'mob')}{name}" for prefix, name in terms}
        writers = ["engine/late.c", "cli/format_events.c", "server/queries.c", "server/streams.c"]
        emitted = re.findall(r'NS_WEIR "(\w+)"', "".join((ROOT / f).read_text() for f in writers))
        self.assertEqual((used | {f"urn:weir:{name}" for name in emitted}) - defined, set())

    def test_the_manual_lists_every_set(self):
        page = (ROOT / "docs/rules.md").read_text()
        self.assertEqual([name for name in SETS if f"| `{name}`" not in page], [])
