"""Standing queries against the one-shot evaluator, on random data, updates and queries."""

import subprocess
import unittest

from tests.support import BUILD


class RandomQueries(unittest.TestCase):
    def test_standing_answers_equal_one_shot_ones(self):
        done = subprocess.run(
            [BUILD / "random-standing", "1", "300"], capture_output=True, text=True, check=False
        )
        self.assertEqual(
            (done.returncode, done.stdout), (0, "1200 queries, 0 failed\n"), done.stderr
        )
