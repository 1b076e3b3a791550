"""The benchmark's drivers give the model's rows, and weir has not slowed down."""

import json
import platform
import re
import subprocess
import unittest
from dataclasses import replace

from bench.engines import CLIPS, WEIR, Trial
from bench.harness import BenchError
from bench.measures import instructions
from bench.streams import Stream
from bench.workloads import ENRICH, FILTER, MAIN, aggregate, by_range
from tests.support import BUILD, ROOT


def setUpModule():
    subprocess.run([ROOT / "scripts/build", "bench-weir", "bench-clips"], check=True)


class Bench(unittest.TestCase):
    def test_weir_and_clips_give_the_rows_of_the_model(self):
        for workload in MAIN:
            for engine in (WEIR, CLIPS):
                self.assertGreater(Trial(engine, workload, Stream(15_000), 0).rows, 1000)

    def test_weir_gives_them_for_the_scaling_workloads(self):
        for workload in (aggregate("MAX", 3000), by_range(1000)):
            self.assertGreater(Trial(WEIR, workload, Stream(15_000), 0).rows, 1000)

    def test_other_rows_are_noticed(self):
        with self.assertRaisesRegex(BenchError, "rows too many"):
            Trial(WEIR, replace(FILTER, model=ENRICH.model), Stream(1000), 0)

    def test_instructions_stay_within_the_margin(self):
        flags = re.search("^CFLAGS = .*", (BUILD / "Makefile").read_text(), re.MULTILINE)[0]
        if platform.machine() != "x86_64" or "-flto" not in flags or "-fsanitize" in flags:
            self.skipTest("the recorded counts are for the optimised build on x86-64")
        recorded = json.loads(instructions.RECORD.read_text())
        for work, count in instructions.count_all().items():
            with self.subTest(work):
                self.assertLessEqual(count, recorded[work] * instructions.MARGIN)
