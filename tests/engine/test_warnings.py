"""Sound queries draw no warning. The worked plays show those that do."""

import unittest

from tests.support import shared, weir


class Warnings(unittest.TestCase):
    def test_the_aarhus_queries_draw_none(self):
        paths = sorted(shared("data", "aarhus", "queries").iterdir())
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                done = weir("explain", path)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
