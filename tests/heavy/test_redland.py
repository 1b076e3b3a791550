"""The librdf storage module, under rdfproc and the example."""

import os
import re
import shutil
import subprocess

from tests.cli.support import EX
from tests.server.support import ServerTest, added, removed
from tests.support import BUILD, ROOT, missing, weir

AWKWARD = 'a "b" \\u0022 \\ } ;\nDROP ALL # ø'


class Redland(ServerTest):
    def setUp(self):
        super().setUp()
        if not shutil.which("rdfproc") or not (BUILD / "librdf_storage_weir.so").exists():
            missing("Redland")
        self.server = self.serve()

    def start(self, *command, **environment):
        environment = {**os.environ, "REDLAND_MODULE_PATH": str(BUILD), **environment}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def attempt(self, *arguments, options=(), **environment):
        command = ["rdfproc", "-s", "weir", *options, self.server.url]
        return self.start(*command, *arguments, **environment)

    def rdfproc(self, *arguments, **more):
        done = self.attempt(*arguments, **more)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("weir at", done.stderr)
        return done.stdout

    def test_changes_drive_a_standing_query(self):
        client, _ = self.server.subscribe("SELECT ?o { :a :p ?o }")
        self.rdfproc("add", EX + "a", EX + "p", AWKWARD)
        self.assertEqual(added(client.receive()["notification"]), [(AWKWARD,)])
        self.assertIn(EX + "a", self.rdfproc("find", "-", "-", AWKWARD))
        self.rdfproc("remove", EX + "a", EX + "p", AWKWARD)
        self.assertEqual(removed(client.receive()["notification"]), [(AWKWARD,)])
        self.assertNotIn(EX + "a", self.rdfproc("find", "-", "-", AWKWARD))

    def test_a_document_comes_back_and_can_be_queried(self):
        lines = [
            f'<{EX}a> <{EX}p> "Teich"@de .',
            f'<{EX}a> <{EX}p> "02"^^<http://www.w3.org/2001/XMLSchema#integer> .',
            f"<{EX}a> <{EX}q> _:x .",
            f'_:x <{EX}r> "deep" .',
        ]
        self.rdfproc("parse", self.write("in.nt", "\n".join(lines) + "\n"), "ntriples")
        self.assertCountEqual(self.rdfproc("serialize", "ntriples").splitlines(), lines)
        self.assertIn("has 4 triples", self.rdfproc("size"))
        self.server.update('INSERT DATA { :b :q [ :r "own" ] . [] :r "stray" }')
        query = f"SELECT ?v {{ ?s <{EX}q> ?node . ?node <{EX}r> ?v }}"
        answer = self.rdfproc("query", "sparql", "-", query)
        self.assertCountEqual(re.findall("deep|own|stray", answer), ["deep", "own"])

    def test_contexts_are_named_graphs(self):
        self.rdfproc("add", EX + "a", EX + "p", "in", EX + "g", options=["-c"])
        self.assertEqual(self.server.select("SELECT * { GRAPH ?g { :a :p ?o } }"), [("g", "in")])
        self.assertIn(EX + "g", self.rdfproc("contexts", options=["-c"]))
        self.assertIn(EX + "g", self.rdfproc("find", "-", EX + "p", "-", options=["-c"]))
        self.assertNotIn(EX + "a", self.rdfproc("find", "-", EX + "p", "-"))
        self.rdfproc("remove-context", EX + "g", options=["-c"])
        self.assertEqual(self.server.select("SELECT * { GRAPH ?g { ?s ?p ?o } }"), [])

    def test_refusals_are_told(self):
        self.assertIn("IRIs may not", self.attempt("add", EX + "a> <b", EX + "p", "x").stderr)
        tokens = self.folder / "tokens"
        token = weir("token", "--tokens", tokens, "--rights", "admin", "tester").stdout.strip()
        self.server = self.serve("--tokens", tokens)
        self.assertIn("token", self.attempt("add", EX + "a", EX + "p", "x").stderr)
        self.rdfproc("add", EX + "a", EX + "p", "x", WEIR_TOKEN=token)

    def test_the_example_changes_a_value_in_one_tick(self):
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "redland"], text=True)
        program = self.folder / "set-depth"
        subprocess.run(
            ["cc", ROOT / "examples/redland.c", *flags.split(), "-o", program], check=True
        )
        self.server.update("INSERT DATA { :pond :depth 1.0 }")
        client, _ = self.server.subscribe("SELECT ?depth { :pond :depth ?depth }")
        self.assertEqual(self.start(program, self.server.url, "2.5").returncode, 0)
        change = client.receive()["notification"]
        self.assertEqual((removed(change), added(change)), ([("1.0",)], [("2.5",)]))
