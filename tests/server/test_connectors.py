"""Live sources and outputs, but for MQTT and NATS, which need a broker."""

import http.client
import json
import os
import socket
from http.server import HTTPServer
from pathlib import Path

from tests.cli.support import PATIENCE, PREFIXES, event
from tests.loopback import QuietHandler, serving
from tests.server.support import ServerTest, added, url, wait_for
from tests.support import weir

HOT = """PREFIX sosa: <http://www.w3.org/ns/sosa/>
SELECT ?v { STREAM <urn:weir:input> { [] sosa:hasSimpleResult ?v } FILTER(?v > 20) }"""


def alerts(messages):
    return [row[0] for text in messages for row in added(json.loads(text)["notification"])]


def table(*values, start=0):
    return "".join(f"2024-01-02 10:{start + n:02},{value}\n" for n, value in enumerate(values))


class Site(HTTPServer):
    """Answers a GET with `page`, and keeps what is posted while `status` is 200."""

    def __init__(self):
        self.page, self.status, self.posts, self.requests = "", 200, [], 0
        site = self

        class Handler(QuietHandler):
            def answer(self, status, body):
                self.send_response(status)
                self.send_header("Content-Type", "text/csv")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)
                site.requests += 1

            def do_GET(self):
                self.answer(200, site.page.encode())

            def do_POST(self):
                status, body = site.status, self.rfile.read(int(self.headers["Content-Length"]))
                if status == 200:
                    site.posts.append(body)
                self.answer(status, b"")

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook?key=secret"

    def recover(self):
        """First it refuses what a dead sender has left: it takes requests one by one, in order."""
        connection = http.client.HTTPConnection(*self.server_address, timeout=PATIENCE)
        connection.request("GET", "/")
        connection.getresponse().close()
        self.status = 200


class ConnectorTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.write("hot.rq", HOT)
        (self.folder / "drop").mkdir()

    def site(self):
        return self.enterContext(serving(Site()))

    def connect(self, *arguments):
        return self.serve("--query", "hot.rq", "--spool", "spool", *arguments)

    def end(self, server, kill=False):
        return server.kill() if kill else server.stop()

    def append(self, name, text):
        with (self.folder / name).open("a") as file:
            file.write(text)

    def expect(self, *values):
        """Waits for so many alerts in out.jsonl."""
        path = self.folder / "out.jsonl"
        wait_for(lambda: path.exists() and path.read_text().count("\n") >= len(values))
        self.assertEqual(alerts(path.read_text().splitlines()), list(values))


class Connectors(ConnectorTest):
    def test_a_growing_file_is_resumed_and_may_be_replaced(self):
        arguments = ["--follow", "log.csv", "--every", "20ms", "--send", "hot=out.jsonl"]
        server = self.connect(*arguments)
        self.append("log.csv", "time,v\n" + table(21, 5, 22) + "2024-01-02 10:03,2")
        self.expect("21", "22")
        self.append("log.csv", "3\n" + table("oops", start=4))
        self.expect("21", "22", "23")
        wait_for(lambda: '"line":6' in server.log())
        self.assertIn("oops", server.log())
        self.end(server)
        self.append("log.csv", table(24, start=5))
        self.connect(*arguments)
        self.expect("21", "22", "23", "24")
        self.write("log.csv", "time,v\n" + table(25, start=6))
        self.expect("21", "22", "23", "24", "25")

    def test_a_folder_takes_each_file_once(self):
        config = {"source": [{"watch": "drop", "every": "50ms"}], "send": "hot=out.jsonl"}
        self.write("weir.json", json.dumps(config))
        server = self.connect("--config", "weir.json")
        self.write("drop/a.csv.part", "time,v\n" + table(99))
        self.write("drop/a b.csv", "time,v\n" + table(21, 22).strip())
        self.expect("21", "22")
        self.end(server)
        reading = "[] <http://www.w3.org/ns/sosa/hasSimpleResult> 23"
        self.write("drop/b.trig", PREFIXES + event(0, reading).replace("2026", "2025"))
        self.connect("--config", "weir.json")
        self.expect("21", "22", "23")

    def test_a_webhook_gets_its_alerts_after_a_crash(self):
        site = self.site()
        site.status = 503
        arguments = ["--send", f"hot={site.url}", "--send", "hot=out.jsonl"]
        server = self.connect(*arguments)
        server.succeed("POST", "/streams", "time,v\n" + table(21, 22))
        self.expect("21", "22")
        wait_for(lambda: "answers 503" in server.log())
        self.assertNotIn("secret", server.log())
        self.end(server, kill=True)
        site.recover()
        self.connect(*arguments)
        wait_for(lambda: len(site.posts) >= 2)
        self.assertEqual(alerts(site.posts), ["21", "22"])

    def test_with_a_database_an_output_resumes_where_its_spool_ends(self):
        arguments = ["--db", "db", "--send", "hot=out.jsonl"]
        server = self.connect(*arguments)
        server.succeed("POST", "/streams", "time,v\n" + table(21))
        self.expect("21")
        self.end(server)
        server = self.serve("--db", "db")  # logs input whose notifications reach no spool
        server.succeed("POST", "/streams", "time,v\n" + table(22, 23, start=1))
        self.end(server, kill=True)
        server = self.connect(*arguments)
        self.expect("21", "22", "23")
        self.end(server)
        server = self.connect(*arguments)
        server.succeed("POST", "/streams", "time,v\n" + table(24, start=3))
        self.expect("21", "22", "23", "24")
        self.assertNotIn("output_not_resumed", server.log())

    def test_a_polled_answer_counts_when_it_changes(self):
        site = self.site()
        site.page = "time,v\n" + table(21)
        self.connect("--poll", site.url, "--every", "20ms", "--send", "hot=out.jsonl")
        wait_for(lambda: site.requests > 3)
        site.page = "time,v\n" + table(22, start=1)
        self.expect("21", "22")

    def test_only_new_rows_of_a_polled_answer_count(self):
        site = self.site()
        arguments = ["--poll", site.url, "--every", "20ms", "--send", "hot=out.jsonl"]
        site.page = "time,v\n" + table(21, 22)
        server = self.connect(*arguments)
        self.expect("21", "22")
        site.page = "time,v\n" + table(22, 22, start=1)
        self.expect("21", "22", "22")
        site.page = "time,v\nnever,0\n"
        wait_for(lambda: "source_input_refused" in server.log())
        self.end(server)
        rows = [(1, 22), (2, 22), (2, 22), (3, 23)]
        site.page = json.dumps([{"time": f"2024-01-02 10:{at:02}", "v": v} for at, v in rows])
        server = self.connect(*arguments)
        self.expect("21", "22", "22", "22", "23")
        self.assertEqual(server.metric("events_total"), 2)

    def test_an_output_misses_nothing_after_its_query_is_registered(self):
        server = self.serve("--spool", "spool", "--send", "hot=out.jsonl")
        for number in range(3):
            server.put("hot", HOT)
            server.succeed("POST", "/streams", "time,v\n" + table(21 + number, start=number))
            server.succeed("DELETE", "/queries/hot")
        self.expect("21", "22", "23")

    def test_a_pipe_gets_long_lines_whole(self):
        os.mkfifo(self.folder / "pipe")
        with os.fdopen(os.open(self.folder / "pipe", os.O_RDWR)) as pipe:
            server = self.connect("--send", "weir:input=pipe")
            server.succeed("POST", "/streams", f'<urn:a> <urn:b> "{"x" * 300_000}" .')
            self.assertIn("x" * 300_000, added(json.loads(pipe.readline())["notification"])[-1])

    def test_a_spool_survives_what_a_power_cut_leaves(self):
        site = self.site()
        site.status = 503
        server = self.connect("--send", f"hot={site.url}")
        server.succeed("POST", "/streams", "time,v\n" + table(21, 22))
        self.end(server)
        [record] = (self.folder / "spool").glob("*.sent")
        first_line = record.with_suffix("").read_bytes().index(b"\n") + 1
        record.write_bytes(first_line.to_bytes(8, "little") + b"old file")
        self.append(record.with_suffix(""), '\0\0\0"}}\n{"torn')
        site.recover()
        server = self.connect("--send", f"hot={site.url}")
        server.succeed("POST", "/streams", "time,v\n" + table(23, start=2))
        wait_for(lambda: len(site.posts) >= 3)
        self.assertEqual(alerts(site.posts), ["21", "22", "23"])

    def test_a_sparql_endpoint_is_polled(self):
        endpoint = self.serve()
        endpoint.update("INSERT DATA { :a :v 21 }")
        arguments = ["--send", "hot=out.jsonl"]
        for query in [
            "SELECT ?v { ?s ?p ?v }",
            "CONSTRUCT { ?s <http://www.w3.org/ns/sosa/hasSimpleResult> ?v } { ?s ?p ?v }",
        ]:
            address = url(f"http://127.0.0.1:{endpoint.port}/sparql", query=query)
            arguments += ["--poll", address, "--every", "20ms"]
        self.connect(*arguments)
        self.expect("21", "21")
        endpoint.update("DELETE { :a :v 21 } INSERT { :a :v 22 } WHERE {}")
        self.expect("21", "21", "22", "22")

    def test_the_log_is_replayed_under_its_own_table_options(self):
        keep = ["--db", "db", "--retain", "keep"]
        server = self.serve(*keep, "--date-order", "mdy", "--missing", "5")
        server.succeed("POST", "/streams", "time,v\n02/01/2024,21\n02/01/2024,5\n")
        self.end(server, kill=True)
        query = "SELECT ?t { GRAPH ?g { ?o <http://www.w3.org/ns/sosa/resultTime> ?t } }"
        self.assertEqual(self.serve(*keep).select(query), [("2024-02-01T00:00:00Z",)])

    def test_a_silent_mqtt_host_does_not_delay_a_stop(self):
        # With its backlog full, a listener ignores further callers.
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0), backlog=0))
        self.enterContext(socket.create_connection(silent.getsockname()))
        port = silent.getsockname()[1]
        server = self.connect("--mqtt", f"mqtt://127.0.0.1:{port}/a")
        wait_for(lambda: f":{port:04X} 02 " in Path("/proc/net/tcp").read_text())  # SYN_SENT
        server.process.terminate()
        self.assertEqual(server.process.wait(10), 0)

    def test_bad_settings_are_refused(self):
        for arguments, cause in [
            (["--watch", "drop"], "--spool"),
            (["--into", "urn:a"], "must follow"),
            (["--send", "hot=mqtt://127.0.0.1/a/#"], "wildcard"),
            (["--send", "hot=ftp://127.0.0.1/a"], "mqtts://"),
            (["--send", "hot=out.jsonl.gz"], "plain text"),
            (["--mqtt", "mqtt://127.0.0.1:0/a", "--ca-file", "hot.rq"], "must follow"),
            (["--mqtt", "mqtts://127.0.0.1:0/a", "--ca-file", "none"], "No such file"),
            (["--poll", "drop"], "http"),
            (["--poll", "http://ann:secret@127.0.0.1:0/"], "user name"),
            (["--poll", "http://127.0.0.1:0/sparql?query=ASK {}"], "percent-encode"),
        ]:
            done = weir("serve", "--port", "0", *arguments, cwd=self.folder, timeout=30)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)
