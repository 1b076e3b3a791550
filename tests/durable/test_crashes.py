"""kill -9 at seeded random moments. WEIR_KILLS sets how many, and WEIR_SEED the first seed."""

import os
import random
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing

from tests.cli.support import EX
from tests.durable.support import DurableTest, Load
from tests.support import WEIR

KILLS = int(os.environ.get("WEIR_KILLS", "20"))
KILLS_PER_DATABASE = 20


class CrashTest(DurableTest):
    def was_in_checkpoint(self, db):
        with closing(sqlite3.connect(f"file:{db}/weir.db?mode=ro", uri=True)) as connection:
            stray = "SELECT count(*) FROM part, head WHERE id NOT BETWEEN first_part AND last_part"
            return connection.execute(stray).fetchone()[0] > 0

    def kill_in_recovery(self, arguments, delay):
        """Returns whether it had not yet begun to listen."""
        command = [WEIR, "serve", "--port", "0", "--log", "error", *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            time.sleep(delay)
            self.assertIsNone(process.poll())
            process.kill()
            return not process.stdout.read()

    def survive(self, seed, kills, moments):
        chance = random.Random(seed)
        db = self.folder / f"db{seed}"
        data = "".join(f"<{EX}thing{n}> <{EX}label> 'thing {n}' .\n" for n in range(20000))
        options = [*self.load_options(seed), "--data", self.write("data.ttl", data)]
        load = Load(seed)
        server = self.start(*options, db=db)
        load.follower.attach(server)
        server.stop()
        recovery_time = 0.03
        for _ in range(kills):
            arguments = [*options, "--checkpoint-every", chance.choice(["2K", "2K", "1G"])]
            if chance.random() < 0.25:
                early = self.kill_in_recovery(
                    ["--db", db, *arguments], chance.random() * recovery_time
                )
                moments["in recovery" if early else "idle"] += 1
                continue
            started = time.monotonic()
            server = self.start(*arguments, db=db)
            recovery_time = time.monotonic() - started
            killer = threading.Timer(chance.uniform(0.005, 0.08), server.process.kill)
            load.publish_until_cut_off(server, killer.start)
            killer.join()
            server.kill()
            moments["in a checkpoint" if self.was_in_checkpoint(db) else "under load"] += 1

        self.finish(load, self.start(*options, db=db))
        self.command("check", db)
        moments["messages"] += load.sent

    def test_reports_joined_across_kills_equal_those_of_an_unbroken_run(self):
        moments = Counter()
        first = int(os.environ.get("WEIR_SEED", "1"))
        for seed, done in enumerate(range(0, KILLS, KILLS_PER_DATABASE), first):
            with self.subTest(seed=seed):
                self.survive(seed, min(KILLS_PER_DATABASE, KILLS - done), moments)
        if "WEIR_KILLS" in os.environ:
            print(dict(moments), file=sys.stderr)
