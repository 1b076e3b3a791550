"""The engine against its plain model, and against worked plays.

MODEL_SEEDS="FIRST COUNT" picks the random plays. tests/tools/model/play.h describes their steps.
"""

import os
import re
import subprocess
import unittest
from pathlib import Path

from tests.support import BUILD


def stream_model(*arguments, stdin=""):
    return subprocess.run(
        [BUILD / "stream-model", *arguments],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


class Model(unittest.TestCase):
    maxDiff = None

    def test_every_step_of_a_random_play_reports_what_the_model_does(self):
        first, count = os.environ.get("MODEL_SEEDS", "0 200").split()
        done = stream_model(first, count)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr[-4000:])
        reports, cut_short = map(int, re.findall(r"(\d+) (?:reports|plays cut)", done.stdout))
        self.assertGreater(reports, 3 * int(count))
        self.assertLess(cut_short, int(count) / 4)

    def test_worked_plays(self):
        paths = sorted(Path(__file__).with_name("plays").glob("*.txt"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                text = path.read_text(encoding="utf-8")
                done = stream_model("play", stdin=text)
                self.assertEqual((done.stdout, done.returncode), (text, 0), done.stderr)
