"""The demonstration, its plan, and the example of the C API."""

import re
import shutil
import subprocess

from tests.cli.support import EX, CliTest, reports
from tests.support import BUILD, ROOT, missing

BUILDING = ROOT / "examples/building"
NETWORK = ["--data", BUILDING / "rooms.ttl", "--rules", BUILDING / "alarms.ru"]


def readings():
    return subprocess.check_output(["awk", "-f", BUILDING / "readings.awk"], text=True)


class Examples(CliTest):
    def test_the_demonstration_tells_its_story(self):
        done = self.weir("run", *NETWORK, stdin=readings())
        self.assertEqual(done.stderr, "")
        story = [
            " ".join([r["time"][14:19], r["query"], *(t["value"] for t in row.values())])
            for r in reports(done.stdout.replace(EX, ""))
            for row in r["added"]
        ]
        self.assertEqual(
            [re.sub(r"\.0\b", "", line) for line in story],
            [
                "00:41 implausible t2 999",
                "01:00 each_minute cellar 12 13 6",
                "01:00 each_minute kitchen 22 23 6",
                "01:00 each_minute office 21 22 5",
                "01:32 silent cellar",
                "02:00 each_minute cellar 11 11 1",
                "02:00 each_minute kitchen 23 30 6",
                "02:00 each_minute office 21 22 6",
                "02:10 heating_up kitchen 46",
                "02:35 fire kitchen s1",
                "03:00 each_minute kitchen 58 78 6",
                "03:00 each_minute office 21 22 6",
            ],
        )

    def test_explain_names_every_statement(self):
        plan = self.weir("explain", BUILDING / "alarms.ru").stdout
        for name in re.findall(r"@name (\w+)", (BUILDING / "alarms.ru").read_text()):
            self.assertIn(name, plan)

    def test_graphviz_draws_the_plan(self):
        if not shutil.which("dot"):
            missing("Graphviz")
        awkward = self.file("q.rq", r'ASK { STREAM :in { ?s :v "a \"}\\ <b>" } }')
        plan = self.weir("explain", "--format", "dot", *NETWORK, awkward).stdout
        self.assertIn(
            "heating_up", subprocess.check_output(["dot", "-Tsvg"], input=plan, text=True)
        )

    def test_embedding(self):
        lines = subprocess.check_output([BUILD / "embed"], input=readings(), text=True).splitlines()
        self.assertEqual(len(lines), 8)
        self.assertEqual(lines[-2:], [f"sensor={EX}t1 highest=78", f"sensor={EX}t2 highest=22"])

    def test_the_manual_quotes_the_example_as_it_is(self):
        source = (ROOT / "examples/embed.c").read_text()
        quoted = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c-api.md").read_text(), re.DOTALL)
        quoted = [block for block in quoted if "#include" not in block]  # those stand alone
        self.assertTrue(quoted)
        for block in quoted:
            self.assertIn(block, source)
