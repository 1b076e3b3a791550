"""Runs the unit tests and every tests/**/test_*.py on all cores, against a finished build."""

import argparse
import os
import re
import subprocess
import sys
import time
import unittest
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WEIR_BUILD", ROOT / "build")).resolve()
JOB_SECONDS = 900
SUMMARY = re.compile(r"^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?\n?", re.MULTILINE)


@dataclass
class Job:
    """A process that ends its output with a summary line."""

    name: str
    command: list[str]


@dataclass
class Outcome:
    job: Job
    counts: Counter[str]
    output: str
    seconds: float


def summary(counts: Counter[str]) -> str:
    return f"{counts['passed']} passed, {counts['failed']} failed"


def cases_of(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from cases_of(member)
        else:
            yield member


class CountingResult(unittest.TestResult):
    """Counts tests, however many of their subtests fail."""

    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed += 1


def run_module(module: str, texts: list[str]) -> None:
    """Runs one file's tests in this process. Those of a file that fails to load always run."""
    sys.path.insert(0, str(ROOT))
    loader = unittest.TestLoader()
    cases = list(cases_of(loader.loadTestsFromName(module)))
    if texts and not loader.errors:
        cases = [case for case in cases if any(text in case.id() for text in texts)]
    result = CountingResult()
    unittest.TestSuite(cases).run(result)
    faults = result.errors + result.failures
    faults += [(test, "passed, but is marked as failing\n") for test in result.unexpectedSuccesses]
    for test, trace in faults:
        print(f"FAIL {test}\n{trace}")
    for reason, count in Counter(reason for _, reason in result.skipped).items():
        print(f"skipped {count}: {reason}")
    failed = len({getattr(test, "test_case", test).id() for test, _ in faults})
    print(f"\n{result.passed} passed, {failed} failed, {len(result.skipped)} skipped")


def find_jobs(heavy: bool, texts: list[str]) -> list[Job]:
    unit_tests = str(BUILD / "unit-tests")
    jobs = [Job(f"unit-tests {text}".strip(), [unit_tests, text]) for text in texts or [""]]
    files = sorted(ROOT.glob("tests/**/test_*.py"), key=lambda file: "heavy" not in file.parts)
    for file in files:
        parts = file.relative_to(ROOT).with_suffix("").parts
        if "node_modules" not in parts and (heavy or "heavy" not in parts):
            module = ".".join(parts)
            jobs.append(Job(module, [sys.executable, __file__, "--module", module, *texts]))
    return jobs


def run_job(job: Job) -> Outcome:
    start = time.monotonic()
    done = subprocess.run(
        ["timeout", "--verbose", str(JOB_SECONDS), *job.command],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    found = SUMMARY.findall(done.stdout)
    passed, failed, skipped = (int(number or 0) for number in found[-1]) if found else (0, 1, 0)
    output = SUMMARY.sub("", done.stdout).strip()
    # A leak is reported after the summary, and shows only in the status.
    if done.returncode and (passed or not found):
        failed = max(failed, 1)
        output += f"\n{job.name} ended with status {done.returncode}"
    counts = Counter(passed=passed, failed=failed, skipped=skipped)
    return Outcome(job, counts, output, time.monotonic() - start)


def show(outcome: Outcome) -> None:
    counts = outcome.counts
    if counts.total():
        verdict = "FAIL" if counts["failed"] else "ok"
        tests = f"{counts['passed']}/{counts.total()}"
        print(f"{verdict:4} {outcome.job.name:44} {tests:>11} {outcome.seconds:6.1f} s", flush=True)
    if counts["failed"] or counts["skipped"]:
        print(outcome.output, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__)
    parser.add_argument("--all", action="store_true", help="also run tests/heavy")
    parser.add_argument("--module", help=argparse.SUPPRESS)
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="only tests whose name holds it")
    options = parser.parse_args()
    if options.module:
        run_module(options.module, options.texts)
        return 0
    os.environ["WEIR_BUILD"] = str(BUILD)
    total: Counter[str] = Counter()
    # Many tests wait for a server much of the time.
    with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as pool:
        running = [pool.submit(run_job, job) for job in find_jobs(options.all, options.texts)]
        for finished in as_completed(running):
            show(finished.result())
            total += finished.result().counts
    if total["skipped"]:
        print(f"{total['skipped']} skipped")
    print(summary(total))
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
