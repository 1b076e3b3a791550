"""Inputs on which a fuzz target once failed. Each is found/TARGET-WHAT_IT_SHOWS."""

import subprocess
import unittest

from tests.support import BUILD, ROOT


class Found(unittest.TestCase):
    def test_each_input_passes(self):
        inputs = sorted((ROOT / "tests/fuzz/found").iterdir())
        self.assertTrue(inputs)
        for path in inputs:
            with self.subTest(path.name):
                done = subprocess.run(
                    [BUILD / "fuzz-replay", path.name.partition("-")[0], path],
                    capture_output=True,
                    timeout=120,
                    check=False,
                )
                self.assertEqual(done.returncode, 0, done.stderr.decode(errors="replace"))
