"""Workers on a real NATS server, for the length of one test."""

import re
import signal
import subprocess
from contextlib import closing

from tests.cli.support import PATIENCE, CliTest, read_until
from tests.heavy.nats import NatsClient, NatsServer
from tests.support import WEIR, missing, weir

# It also bounds the wait for workers at the start, for which weir itself allows this much.
SHORT_WAIT = ["--cluster-wait", "3s"]


class Worker:
    def __init__(self, url, folder):
        self.log_path = folder.with_suffix(".log")
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [WEIR, "worker", "--cluster", url, "--db", folder],
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.is_killed = False
        with self.process.stdout as output:
            self.name = read_until(output.fileno(), b"\n").split()[-1]

    def log(self):
        return self.log_path.read_text()

    def partitions(self):
        """How many it holds now."""
        log = self.log()
        return len(re.findall("^took ", log, re.M)) - log.count("left ")

    def kill(self):
        self.is_killed = True
        self.process.kill()
        self.process.wait()

    def stop(self):
        """A test fails if a worker does not stop cleanly, as it does under a sanitizer."""
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0 or self.is_killed, self.log()[-20000:]
        finally:
            self.kill()


class ClusterTest(CliTest):
    def setUp(self):
        super().setUp()
        if weir("worker", "--help").returncode:
            missing("libnats")
        self.broker = NatsServer(self)
        self.workers = []

    def add_worker(self, folder=None):
        worker = Worker(self.broker.url, self.folder / (folder or f"worker{len(self.workers)}"))
        self.addCleanup(worker.stop)
        self.workers.append(worker)
        return worker

    def add_workers(self, count):
        return [self.add_worker() for _ in range(count)]

    def cluster(self):
        """The options for a run on all the workers."""
        alive = sum(not worker.is_killed for worker in self.workers)
        return ["--cluster", self.broker.url, "--workers", str(alive)]

    def streams(self):
        with closing(NatsClient(self.broker.port)) as client:
            return client.jetstream("STREAM.LIST")["streams"] or []

    def check_same(self, *arguments, more=()):
        """The same output, byte for byte, with and without the cluster. Returns it."""
        alone = weir("run", "--seed", 1, *arguments, cwd=self.folder)
        spread = weir("run", "--seed", 1, *arguments, *self.cluster(), *more, cwd=self.folder)
        self.assertEqual(spread.stderr, alone.stderr)
        self.check_lines(spread.stdout, alone.stdout)
        self.assertEqual(spread.returncode, alone.returncode)
        return alone

    def check_lines(self, found, expected):
        """Without the long wait for a diff of long outputs."""
        pairs = zip(found.splitlines(), expected.splitlines(), strict=False)
        for number, (line, right) in enumerate(pairs, 1):
            if line != right:
                self.fail(f"line {number} is\n{line[:3000]}\nand should be\n{right[:3000]}")
        self.assertEqual(found.count("\n"), expected.count("\n"))
