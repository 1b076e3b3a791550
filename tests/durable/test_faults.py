"""Disks that fail beneath SQLite, and files that are damaged, newer or in use."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

from tests.cli.support import EACH, PREFIXES, counting, reports
from tests.durable.support import CUT_OFF, DurableTest, Load
from tests.server.support import IN
from tests.support import WEIR

POWER_CUT = 99


class FaultTest(DurableTest):
    def survive(self, kind, at, every):
        db = f"{kind}{at}"
        options = [*self.load_options(), "--checkpoint-every", every]
        load = Load(1)
        server = self.start(*options, db=db)
        load.follower.attach(server)
        server.stop()
        server = self.start(*options, db=db, fault=f"{kind} {at}")
        refusal = load.publish_until_cut_off(server)
        with suppress(*CUT_OFF):  # whatever it was told must have been on disk
            while load.follower.take():
                pass
        self.assertEqual(server.end(), POWER_CUT if kind == "power" else 1)
        if kind != "power":
            self.assertIn('"database_failed"', server.last_log)
        # A fault in a checkpoint may stop the server between two messages.
        if kind != "power" and (refusal or every == "1G"):
            self.assertEqual(refusal["status_code"], 503)
        self.command("check", db)
        self.finish(load, self.start(*options, db=db))

    def survive_each(self, kind, moments):
        for at in moments:
            with self.subTest(at=at):
                self.survive(kind, at, "4K" if at % 2 else "1G")

    def test_a_full_disk(self):
        self.survive_each("full", [30, 101])

    def test_a_failed_write(self):
        self.survive_each("write", [30, 77, 151])

    def test_a_failed_sync(self):
        self.survive_each("sync", [6, 13, 25])

    def test_writes_lost_since_the_last_sync(self):
        self.survive_each("power", [40, 73, 98, 163])

    def test_a_run_prints_nothing_that_is_not_on_disk(self):
        query = self.write("each.rq", PREFIXES + EACH)
        self.command("run", "--db", "db", "-q", query)
        done = subprocess.run(
            [WEIR.with_name("weir-faulty"), "run", "--db", "db", "-"],
            input=PREFIXES + counting(5),
            env={**os.environ, "WEIR_FAULT": "sync 1"},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual((done.returncode, reports(done.stdout)), (1, []))
        self.assertIn("disk I/O error", done.stderr)
        self.assertIn("events\t0\n", self.command("check", "db").stdout)


class DamageTest(DurableTest):
    def setUp(self):
        """A database with a checkpoint, and a log that is still in SQLite's own."""
        super().setUp()
        server = self.start("--archive", IN)
        server.update('INSERT DATA { :a :says "saved in a checkpoint" }')
        server.publish(counting(3) + ':x { :a :says "saved in the archive" }')
        server.stop()
        server = self.start()
        server.update('INSERT DATA { :a :says "saved in the log" }')
        server.kill()
        self.db = self.folder / "db"
        self.file = self.db / "weir.db"

    def contents(self):
        return {
            path.name: path.read_bytes()
            for path in self.db.iterdir()
            if path.stat().st_size and not path.name.endswith("-shm")
        }

    def change(self, statement):
        with closing(sqlite3.connect(self.file)) as connection:
            connection.executescript(statement)

    def flip(self, text):
        self.change("PRAGMA wal_checkpoint(TRUNCATE)")
        self.assertIn(text, self.file.read_bytes())
        self.file.write_bytes(self.file.read_bytes().replace(text, text.upper()))

    def assert_refused(self, text):
        before = self.contents()
        self.assertIn(text, self.command("serve", "--port", "0", "--db", "db", status=2).stderr)
        self.assertIn("weir.db", self.command("check", "db", status=1).stderr)
        self.assertEqual(self.contents(), before)

    def test_an_emptied_file(self):
        self.file.write_bytes(b"")
        self.assert_refused("is damaged")

    def test_a_file_cut_short(self):
        self.change("PRAGMA wal_checkpoint(TRUNCATE)")
        os.truncate(self.file, self.file.stat().st_size // 2)
        self.assert_refused("is damaged")

    def test_a_missing_file(self):
        self.file.unlink()
        self.assert_refused("is missing")

    def test_a_lost_end(self):
        (self.db / "weir.db-wal").unlink()
        self.assert_refused("lacks input that was acknowledged")
        (self.db / "weir.lock").unlink()
        self.assertEqual(self.ask("SELECT ?o { :a :says ?o }"), ["saved in a checkpoint"])

    def test_a_changed_byte_of_the_checkpoint(self):
        self.flip(b"saved in a checkpoint")
        self.assert_refused("checksum")

    def test_a_changed_byte_of_the_log(self):
        self.flip(b"saved in the log")
        self.assert_refused("checksum")

    def test_a_changed_byte_of_a_packed_record(self):
        text = "saved and packed" + " again" * 100_000
        server = self.start()
        server.update(f'INSERT DATA {{ :b :says "{text}" }}')
        server.kill()
        self.assertEqual(self.ask("SELECT ?o { :b :says ?o }"), [text])
        self.assertLess(sum(map(len, self.contents().values())), len(text) / 2)
        self.flip(b"packed")
        self.assert_refused("checksum")

    def test_a_changed_byte_of_a_registry_entry(self):
        server = self.start()
        entry = '{"endpoint": "http://example.org/sparql", "title": "saved in the registry"}'
        server.succeed("POST", "/registry/entries?lease=1h", entry, Content_Type="application/json")
        server.kill()
        self.flip(b"saved in the registry")
        self.assertIn("checksum", self.command("check", "db", status=1).stderr)

    def test_a_changed_byte_of_the_archive(self):
        self.flip(b"saved in the archive")
        self.assertIn("checksum", self.command("check", "db", status=1).stderr)
        self.command("export", "db", "--stream", IN, status=1)

    def test_a_missing_part(self):
        self.change("DELETE FROM part WHERE section = 'programs'")
        self.assert_refused("checkpoint is missing")

    def test_a_newer_format(self):
        self.change("PRAGMA user_version = 2")
        (self.db / "weir.lock").unlink()
        self.assert_refused("format 2, from a newer weir")
        self.assertEqual(os.listdir(self.db), ["weir.db"])

    def test_another_programs_file(self):
        shutil.rmtree(self.db)
        self.db.mkdir()
        self.change("CREATE TABLE other (a)")
        self.assert_refused("no database of weir's")

    def test_a_second_process(self):
        server = self.start()
        for command in (["serve", "--port", "0"], ["run"], ["query", "-e", "CLEAR ALL"]):
            self.assertIn("in use", self.command(*command, "--db", "db", status=2).stderr)
        self.assertEqual(len(server.select("SELECT * { ?s ?p ?o }")), 2)
