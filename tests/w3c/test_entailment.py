"""The W3C entailment tests of the RDFS regime, answered over the library's RDFS views."""

import subprocess
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from tests.support import WEIR
from tests.w3c.sparql_suite import ENTAILMENT, cases
from tests.w3c.test_sparql import check


def check_entailed(case):
    """Asks the query of the store that the views keep."""
    with tempfile.TemporaryDirectory() as folder:
        closure = Path(folder) / "closure.nq"
        data = [f"--data={argument}" for argument in case.data_arguments()]
        command = [WEIR, "run", "--rules", "rdfs", *data, "--dump", closure]
        subprocess.run(command, stdin=subprocess.DEVNULL, timeout=60, check=True)
        check(replace(case, data=[(None, closure)]))


class Entailment(unittest.TestCase):
    def test_rdfs(self):
        self.assertGreaterEqual(len(cases(ENTAILMENT)), 36)
        for case in cases(ENTAILMENT):
            with self.subTest(case.name):
                check_entailed(case)
