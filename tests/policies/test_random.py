"""Under random policies, an agent's answers are those on a copy without the forbidden triples."""

import re
import subprocess
import unittest

from tests.support import BUILD


class RandomPolicies(unittest.TestCase):
    def check(self, half, seeds):
        command = [BUILD / "random-policies", half, "1", str(seeds)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        _, with_rows, restricted, _ = map(int, re.findall(r"\d+", done.stdout))
        self.assertGreater(with_rows, 5 * seeds)
        self.assertGreater(restricted, 2 * seeds)

    def test_one_shot_and_standing_queries_of_the_store(self):
        self.check("store", 50)

    def test_windows_with_changes_of_policy_and_restarts(self):
        self.check("streams", 200)
