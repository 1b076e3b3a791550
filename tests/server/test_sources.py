"""What a watched folder leaves in the spool, and polling over TLS."""

import itertools
import os
import ssl
import time
from http.server import HTTPServer

from tests.loopback import QuietHandler, serving
from tests.server.support import wait_for
from tests.server.test_connectors import ConnectorTest, table
from tests.support import weir

DAY = 24 * 3600
WATCH = ["--watch", "drop", "--every", "10ms"]


class Records(ConnectorTest):
    def setUp(self):
        super().setUp()
        self.values = itertools.count(100)

    def drop(self, value):
        """Returns once the file is taken, with the record that this has added to the spool."""
        before = set(self.folder.glob("spool/*"))
        self.write(f"drop/{value}.csv", "time,v\n" + table(value, start=len(self.sent)))
        self.sent.append(str(value))
        wait_for(lambda: self.count() >= len(self.sent))
        self.assertEqual(self.count(), len(self.sent))
        wait_for(lambda: any(path.stat().st_size for path in self.added(before)))
        (record,) = self.added(before)
        return record

    def added(self, before):
        return set(self.folder.glob("spool/*")) - before

    def count(self):
        return int(self.server.select("SELECT (COUNT(*) AS ?n) { ?s <urn:took> ?v }")[0][0])

    def start(self, *arguments):
        rule = "INSERT { [] <urn:took> ?v } WHERE { STREAM <urn:weir:input> "
        self.write("take.ru", rule + "{ [] <http://www.w3.org/ns/sosa/hasSimpleResult> ?v } }")
        self.sent = []
        self.server = self.connect("--query", "take.ru", *arguments)

    def restart_after(self, seconds, *arguments):
        """Returns when the first look is over: a file made after one is taken comes later."""
        self.end(self.server)
        for path in self.folder.glob("spool/*"):
            os.utime(path, (time.time(), path.stat().st_mtime - seconds))
        self.start(*arguments)
        for _ in range(2):
            self.drop(next(self.values))

    def test_a_file_is_forgotten_a_day_after_it_was_missed(self):
        self.start(*WATCH)
        gone, staying, returning = self.drop(1), self.drop(2), self.drop(3)
        (self.folder / "drop/1.csv").unlink()
        (self.folder / "drop/3.csv").rename(self.folder / "3.csv")
        self.restart_after(9 * DAY, *WATCH)
        self.restart_after(DAY // 2, *WATCH)
        self.assertTrue(gone.exists())
        (self.folder / "3.csv").rename(self.folder / "drop/3.csv")
        self.restart_after(0, *WATCH)
        (self.folder / "drop/3.csv").unlink()
        self.restart_after(DAY, *WATCH)
        self.assertEqual(
            [path.exists() for path in (gone, staying, returning)], [False, True, True]
        )

    def test_the_records_of_another_source_stay(self):
        self.start("--follow", "drop/1.csv", "--every", "10ms")
        record = self.drop(1)
        (self.folder / "drop/1.csv").unlink()
        for _ in range(2):
            self.restart_after(9 * DAY, *WATCH)
        self.assertTrue(record.exists())

    def test_a_record_of_progress_alone_is_taken_over(self):
        self.start(*WATCH)
        record = self.drop(1)
        os.truncate(record, 24)
        self.restart_after(0, *WATCH)
        (self.folder / "drop/1.csv").unlink()
        for _ in range(2):
            self.restart_after(2 * DAY, *WATCH)
        self.assertFalse(record.exists())


class Page(QuietHandler):
    def do_GET(self):
        body = ("time,v\n" + table(21)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/csv")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Polling(ConnectorTest):
    def test_an_own_authority_and_a_client_certificate(self):
        self.certify("site")
        self.certify("client")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "site.crt", self.folder / "site.key")
        context.load_verify_locations(self.folder / "client.crt")
        context.verify_mode = ssl.CERT_REQUIRED
        site = HTTPServer(("127.0.0.1", 0), Page)
        site.socket = context.wrap_socket(site.socket, server_side=True)
        self.enterContext(serving(site))

        poll = ["--send", "hot=out.jsonl", "--poll", f"https://127.0.0.1:{site.server_port}/"]
        shown = ["--client-cert", "client.crt", "--client-key", "client.key"]
        server = self.connect(*poll, "--ca-file", "client.crt", *shown)
        wait_for(lambda: "connector_failing" in server.log())
        self.assertIn("certificate", server.log())
        self.end(server)
        self.connect(*poll, "--ca-file", "site.crt", *shown)
        self.expect("21")

    def test_plain_http_takes_no_authority(self):
        arguments = ["--spool", "spool", "--poll", "http://127.0.0.1:0/", "--ca-file", "hot.rq"]
        self.assertIn("must follow", weir("serve", *arguments, cwd=self.folder).stderr)
