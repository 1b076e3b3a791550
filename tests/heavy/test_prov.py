"""Python's prov package reads weir's provenance, which keeps PROV's orderings and has no cycle."""

import graphlib
import json
import subprocess
from collections import defaultdict

from tests.cli.support import EX, counting
from tests.provenance.support import OPMV, ProvenanceTest
from tests.provenance.test_process import NETWORK, READINGS, SETTINGS
from tests.support import missing

# Debian's Python, which has Debian's prov. It prints each record with its formal attributes.
READER = """
import json, sys
from prov.model import ProvDocument
document = ProvDocument.deserialize(sys.argv[1], format="rdf", rdf_format=sys.argv[2])
def plain(value):
    return value.timestamp() if hasattr(value, "timestamp") else getattr(value, "uri", None)
print(json.dumps([
    [record.get_type().localpart, plain(record.identifier),
     {name.localpart: plain(value) for name, value in record.attributes}]
    for bundle in [document, *document.bundles] for record in bundle.get_records()]))
"""
PYTHON = "/usr/bin/python3"

# Rules that keep state, and that feed their own stream.
MORE = """ ;
INSERT DATA { :c :n 0 } ;
DELETE { :c :n ?n } INSERT { :c :n ?m }
  WHERE { STREAM :in { ?r :v ?v } :c :n ?n BIND(?n + 1 AS ?m) } ;
INSERT { STREAM :sums { [] :sum ?half } } WHERE { STREAM :sums { ?x :sum ?sum }
  FILTER(?sum > 2) BIND(?sum / 2 AS ?half) } ;
SELECT ?n ?v { STREAM :in [RANGE 3s] { ?r :v ?v } :c :n ?n }"""


class Prov(ProvenanceTest):
    def read(self, name, syntax, *arguments):
        if subprocess.run([PYTHON, "-c", "import prov"], check=False).returncode:
            missing("Python's prov")
        self.query(NETWORK + MORE, READINGS, "--lineage", "--provenance", name, *arguments)
        done = subprocess.run(
            [PYTHON, "-c", READER, self.folder / name, syntax], capture_output=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        records = defaultdict(list)
        for kind, identifier, attributes in json.loads(done.stdout):
            records[kind].append({"id": identifier, **attributes})
        return records

    def test_each_vocabulary_and_syntax_is_read(self):
        for name, syntax in ("p.trig", "trig"), ("p.ttl", "turtle"):
            for vocabulary in "both", "prov":
                with self.subTest(name=name, vocabulary=vocabulary):
                    records = self.read(name, syntax, "--vocabulary", vocabulary)
                    self.assertIn(EX + "e7", {r["usedEntity"] for r in records["Derivation"]})

    def test_ordering_constraints(self):
        account = f"{EX}lab={self.file('a.ttl', SETTINGS)}"
        records = self.read("p.trig", "trig", "--account", account)
        born = {r["id"]: r["generatedAtTime"] for r in records["Entity"] if "generatedAtTime" in r}
        lives = {r["id"]: (r["startTime"], r["endTime"]) for r in records["Activity"]}
        self.assertGreater(len(records["Derivation"]), 50)
        self.assertFalse(set(lives) & {r["id"] for r in records["Entity"]})
        # The numbers are those of PROV-CONSTRAINTS.
        for start, end in lives.values():
            self.assertLessEqual(start, end)  # 30
        makers = defaultdict(set)
        for r in records["Generation"]:
            makers[r["entity"]].add(r["activity"])
            start, end = lives[r["activity"]]
            self.assertTrue(start <= born.get(r["entity"], start) <= end, r)  # 34
        self.assertEqual({len(each) for each in makers.values()}, {1})
        for r in records["Usage"]:
            end = lives[r["activity"]][1]
            self.assertLessEqual(born.get(r["entity"], end), end, r)  # 33 and 37
        for r in records["Derivation"]:
            if r["usedEntity"] in born:
                self.assertLessEqual(born[r["usedEntity"]], born[r["generatedEntity"]], r)  # 42
        for r in records["Entity"]:
            if "invalidatedAtTime" in r:
                self.assertLessEqual(r["generatedAtTime"], r["invalidatedAtTime"], r)  # 36

    def test_opm_has_no_causal_cycle(self):
        _, graph = self.traced(NETWORK + MORE, READINGS + counting(3))
        relations = {
            OPMV + n for n in ["used", "wasGeneratedBy", "wasDerivedFrom", "wasTriggeredBy"]
        }
        causes = defaultdict(set)
        for effect, relation, cause, _ in graph.quads:
            if relation in relations:
                causes[effect].add(cause)
        self.assertGreater(len(list(graphlib.TopologicalSorter(causes).static_order())), 100)
