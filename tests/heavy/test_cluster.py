"""weir run --cluster against weir run, on a real NATS server."""

import os
import re
import shlex
import signal
import subprocess
import sys
import threading

from tests.cli.support import EACH, EX, PATIENCE, counting, event, reports
from tests.heavy.cluster import SHORT_WAIT, ClusterTest
from tests.heavy.cluster_scenarios import Scenario
from tests.heavy.nats import NatsServer
from tests.server.support import Server, wait_for
from tests.support import BUILD, WEIR, shared, weir


def seeds(usual):
    first, count = map(int, os.environ.get("CLUSTER_SEEDS", f"0 {usual}").split())
    return range(first, first + count)


def aarhus():
    """The arguments for all the statements of its cases at once, and its stream."""
    folder = shared("data", "aarhus")
    arguments = ["--data", folder / "roads.ttl"]
    for path in sorted((folder / "queries").iterdir()):
        arguments += ["--query", path]
    return arguments, folder / "sample.trig"


def by_statement(done):
    return sorted(reports(done.stdout), key=lambda report: report["query"])


class Answers(ClusterTest):
    def check_cases(self, *suites):
        program = self.folder / "weir"
        options = shlex.join(self.cluster())
        program.write_text(f'#!/bin/sh\nshift\nexec {shlex.quote(str(WEIR))} run {options} "$@"\n')
        program.chmod(0o755)
        cases = [shared("cases", f"{suite}.toml") for suite in suites]
        done = subprocess.run(
            [sys.executable, shared("tools", "check-cases"), program, *cases, "--timeout", "120"],
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertRegex(done.stdout, r"^\d+ passed, 0 failed\n$")

    def test_aarhus_on_one_two_and_four_workers(self):
        arguments, stream = aarhus()
        for more in (1, 1, 2):
            self.add_workers(more)
            self.check_cases("aarhus")
            self.check_same(*arguments, stream)
        for worker in self.workers:
            self.assertIn("took partition", worker.log())
        self.assertEqual(self.streams(), [])

    def test_the_other_cases(self):
        self.add_workers(2)
        self.check_cases("core", "sparql", "windows", "csrbench", "rules")

    def stream_options(self, events):
        options = []
        for stream in "ab":
            self.file(f"{stream}.trig", "".join(text for on, text in events if on == stream))
            options += ["--stream", f"{EX}{stream}={stream}.trig"]
        return options

    def check_same_store(self, *arguments, more=()):
        """Both runs dump to one file, so the first is run again to compare."""
        done = self.check_same(*arguments, "--dump", "spread.nq", more=more)
        self.assertEqual(done.returncode, 0, done.stderr)
        weir("run", "--seed", 1, *arguments, "--dump", "alone.nq", cwd=self.folder)
        spread, alone = (
            sorted((self.folder / name).read_text().splitlines())
            for name in ("spread.nq", "alone.nq")
        )
        self.assertEqual(spread, alone)

    def test_random_statements_that_can_be_divided(self):
        self.add_workers(2)
        plans = ""
        for seed in seeds(40):
            scenario = Scenario(seed)
            text = " ;\n".join([*scenario.statements, "ASK { STREAM :a {} STREAM :b {} }"])
            statements = [
                "--data",
                self.file("d.ttl", scenario.data),
                "-q",
                self.file("q.rq", text),
            ]
            plans += self.weir("explain", *statements).stdout
            timing = [[], [], ["--lateness", "2s"], ["--until", "2026-01-02T00:00:00Z"]][seed % 4]
            with self.subTest(seed=seed, text=text):
                self.check_same_store(
                    *statements,
                    *self.stream_options(scenario.events),
                    *timing,
                    more=["--partitions", 2 + seed % 5],
                )
        for kind in ("by event", "partial agg", "the static", "its state", "every part", "on one"):
            self.assertIn(kind, plans)

    def test_the_plays_of_the_model(self):
        """Their statements are anything that the language allows. All are registered at once."""
        self.add_workers(2)
        reporting = 0
        for seed in seeds(25):
            play = subprocess.check_output([BUILD / "stream-model", "show", str(seed)], text=True)
            play = play.replace(":origin", ":v")
            statements = dict(re.findall(r"^register (\d) (.*)", play, re.M))
            # The first watches everything, and would keep all on one worker.
            if seed % 4 and "?stream [NOW]" in statements.get("0", ""):
                del statements["0"]
            setup = re.findall(r"^update (INSERT DATA.*)", play, re.M)
            text = " ;\n".join([*setup, *statements.values(), "ASK { STREAM :a {} STREAM :b {} }"])
            events = [
                (stream, f":{name} {{ {body} }}\n" if time == "-" else event(int(time), body))
                for stream, time, name, body in re.findall(
                    r"^event (.) (\S+) (\S+) (.*)", play, re.M
                )
            ]
            keep = ["--retain", "keep"] if " keep" in play.partition("\n")[0] else []
            with self.subTest(seed=seed, text=text):
                query = self.file("q.rq", text)
                done = self.check_same("-q", query, *self.stream_options(events), *keep)
                reporting += bool(done.stdout)
        self.assertGreater(reporting, len(seeds(25)) // 2)

    def test_what_needs_one_engine_runs_in_the_coordinator(self):
        (worker,) = self.add_workers(1)
        remote = Server([], self.folder)
        self.addCleanup(remote.stop)
        remote.update("INSERT DATA { :s :room :kitchen }")
        call = f"SERVICE <{remote.url}/sparql> {{ ?s :room ?r }}"
        service = f"SELECT * {{ STREAM :in {{ ?x :v ?v }} {call} }}"
        policy = ["--policy", self.file("policy.ttl", ""), "--agent", f"{EX}ann"]
        stream = self.file("in.trig", counting(3))
        for text, options, cause in [
            (EACH, ["--trace"], "is traced"),
            (EACH, ["--lineage"], "has lineage"),
            (f"{EACH} ;\n# @lineage\n{EACH}", [], "has lineage"),
            (EACH, policy, "has only an agent's rights"),
            (f"{EACH} ; {service}", ["--allow-remote", remote.url], "calls a SERVICE"),
        ]:
            arguments = ["run", "--seed", 1, "-q", self.file("q.rq", text), *options, stream]
            alone, spread = self.weir(*arguments), self.weir(*arguments, *self.cluster())
            self.assertEqual(spread.stdout, alone.stdout)
            self.assertRegex(spread.stderr, f"the workers are not used, as '.*' {cause}")
        self.assertIn("kitchen", spread.stdout)
        self.assertNotIn("took", worker.log())

    def test_runs_on_a_database_go_on_from_each_other(self):
        workers = self.add_workers(2)
        for seed in seeds(6):
            scenario = Scenario(seed)
            text = " ;\n".join([*scenario.statements, "ASK { STREAM :a {} STREAM :b {} }"])
            common = ["--data", self.file("d.ttl", scenario.data), "-q", self.file("q.rq", text)]
            for first in (0, 20, 40):
                streams = self.stream_options(scenario.events[first : first + 20])
                arguments = ["run", "--seed", 1, *common, *streams, *["--end"] * (first == 40)]
                alone = self.weir(*arguments, "--db", f"alone{seed}")
                spread = self.weir(*arguments, "--db", f"spread{seed}", *self.cluster())
                with self.subTest(seed=seed, first=first, text=text):
                    self.assertEqual(by_statement(spread), by_statement(alone))
        self.assertTrue(all("took partition" in worker.log() for worker in workers))
        self.assertEqual(self.streams(), [])

    def test_a_subject_whose_triples_lie_in_several_events(self):
        self.add_workers(2)
        query = """SELECT ?road (SUM(?v) AS ?sum) {
            STREAM :in [RANGE 1m TUMBLING] { ?car :on ?road ; :v ?v } } GROUP BY ?road"""
        events = event(1, ":car :on :a ; :v 1") + event(2, ":car :on :b") + event(3, ":car :v 10")
        done = self.check_same("-q", self.file("q.rq", query), self.file("in.trig", events))
        (report,) = reports(done.stdout)
        self.assertEqual([row["sum"]["value"] for row in report["added"]], ["11", "11"])

    def test_what_rules_emit_while_they_are_registered(self):
        self.add_workers(2)
        statements = """INSERT DATA { :a :first 1 . :b :first 2 } ;
            INSERT { STREAM :in { ?s :v ?v } } WHERE { ?s :first ?v } ;
            SELECT (SUM(?v) AS ?sum) { STREAM :in [ALL] { ?s :v ?v } } ;
            SELECT ?s (SUM(?v) AS ?sum) { STREAM :in [ALL] { ?s :v ?v } } GROUP BY ?s"""
        self.file("in.trig", event(1, ":a :v 10") + event(2, ":c :v 100"))
        done = self.check_same("-q", self.file("q.rq", statements), "-s", f"{EX}in=in.trig")
        self.assertIn('"113"', done.stdout)

    def test_what_is_larger_than_a_message_of_the_broker(self):
        self.add_workers(1)
        large = "x" * 3_000_000
        query = "SELECT ?v ?w { STREAM :in [RANGE 1m] { ?s :v ?v } ?s :w ?w }"
        done = self.check_same(
            *["--data", self.file("d.ttl", f':a :w "{large}w" .'), "-q", self.file("q.rq", query)],
            self.file("in.trig", event(1, f':a :v "{large}"')),
        )
        self.assertGreater(len(done.stdout), 2 * len(large))

    def test_bad_events_and_rules_that_run_away(self):
        self.add_workers(2)
        rules = f"""{EACH} ; INSERT {{ :fuse :n 0 }} WHERE {{ STREAM :in {{ ?s :v 3 }} }} ;
            DELETE {{ :fuse :n ?n }} INSERT {{ :fuse :n ?m }}
            WHERE {{ :fuse :n ?n BIND(?n + 1 AS ?m) }}"""
        arguments = ["-q", self.file("q.rq", rules), self.file("in.trig", counting(6))]
        self.assertIn("rolled back", self.check_same(*arguments).stderr)
        self.assertEqual(len(reports(self.check_same(*arguments, "--strict").stdout)), 3)
        self.file("q.rq", EACH)
        self.file("in.trig", event(1, ":a :v 1") + event(2, ":a :v") + event(3, ":a :v 3"))
        self.assertEqual(self.check_same(*arguments).returncode, 1)
        self.assertEqual(len(reports(self.check_same(*arguments, "--strict").stdout)), 1)

    def test_a_statement_that_passes_a_limit_in_one_partition_falls_silent_in_all(self):
        self.add_workers(2)
        pairs = "SELECT ?s { STREAM :in [RANGE 1m] { ?s :v ?v, ?w } FILTER(?v * ?w < 2) }"
        flood = " ".join(f":a :v {n} ." for n in range(2000))
        others = " ".join(f":n{n} :v %d ." for n in range(20))
        events = event(1, others % ((1,) * 20)) + event(2, flood + others % ((2,) * 20))
        done = self.check_same(
            *["-q", self.file("q.rq", pairs), "--limit", "query-work=100000"],
            self.file("in.trig", events + event(3, others % ((3,) * 20))),
        )
        self.assertIn("passed its limit", done.stderr)
        self.assertEqual(len(reports(done.stdout)), 1)

    def test_a_live_clock_closes_windows_while_nothing_comes(self):
        self.add_workers(2)
        query = "SELECT (COUNT(*) AS ?n) { STREAM :in [RANGE 500ms TUMBLING] { ?s :v ?v } }"
        run = self.start(
            *["run", "--live", "--grace", "100ms", "-q", self.file("q.rq", query), *self.cluster()]
        )
        run.stdin.write(f"PREFIX : <{EX}> :e {{ :a :v 1 . :b :v 2 . :c :v 3 }}\n".encode())
        for count in ("3", "0"):
            (report,) = reports(self.next_line(run))
            self.assertEqual(report["added"][0]["n"]["value"], count)


class Mishaps(ClusterTest):
    def check_aarhus_survives(self, mishap):
        """It strikes half-way, once checkpoints are stored, and while the rest is on its way."""
        arguments, path = aarhus()
        expected = self.weir("run", *arguments, path).stdout
        stream, output = path.read_bytes(), self.folder / "output"
        with output.open("w") as file:
            options = [*self.cluster(), "--cluster-checkpoint", "1ms"]
            run = self.start("run", *arguments, *options, "-", stdout=file)
        middle = len(stream) // 2
        run.stdin.write(stream[:middle])
        wait_for(lambda: output.stat().st_size > len(expected) // 4)
        wait_for(lambda: self.streams()[0]["state"]["last_seq"] > 10)
        for worker in self.workers:
            worker.process.send_signal(signal.SIGSTOP)
        feeder = threading.Thread(target=run.stdin.write, args=[stream[middle:-1]])
        feeder.start()
        mishap()
        for worker in self.workers:
            worker.process.send_signal(signal.SIGCONT)
        feeder.join()
        _, errors = run.communicate(stream[-1:], 4 * PATIENCE)
        self.assertEqual(run.returncode, 0, errors)
        self.check_lines(output.read_text(), expected)
        self.assertIn("from its checkpoint after round", "".join(w.log() for w in self.workers))
        self.assertEqual(self.streams(), [])
        return errors.decode()

    def test_a_worker_is_killed(self):
        victim, _, _ = self.add_workers(3)
        self.assertIn(
            f"lost touch with the worker {victim.name}", self.check_aarhus_survives(victim.kill)
        )

    def test_the_only_worker_is_killed_and_started_again(self):
        victim = self.add_worker("kept")

        def restart():
            victim.kill()
            self.assertEqual(self.add_worker("kept").name, victim.name)

        self.check_aarhus_survives(restart)

    def test_the_broker_is_killed_and_started_again(self):
        self.add_workers(2)

        def restart():
            self.broker.stop(kill=True)
            self.broker.start()

        self.assertIn("will resume from a checkpoint", self.check_aarhus_survives(restart))

    def test_workers_are_added(self):
        self.add_workers(1)

        def add():
            self.add_workers(2)
            wait_for(lambda: all(worker.partitions() for worker in self.workers[1:]))

        self.check_aarhus_survives(add)

    def start_counting(self, *options):
        run = self.start("run", "-q", self.file("q.rq", EACH), *self.cluster(), *options)
        run.stdin.write((self.folder / self.file("in.trig", counting(1))).read_bytes())
        self.next_line(run)
        return run

    def test_the_stream_of_a_killed_coordinator_is_deleted(self):
        self.add_workers(1)
        client = self.broker.client()
        killed = self.start_counting()
        (abandoned,) = (stream["config"]["name"] for stream in self.streams())
        self.start_counting()
        killed.kill()
        killed.wait()
        self.start_counting()
        self.assertEqual(len(self.streams()), 3)

        # Shorter terms spare the wait. The leases of the living must outlast theirs.
        for name in (stream["config"]["name"] for stream in self.streams()):
            config = client.jetstream(f"CONSUMER.INFO.{name}.lease")["config"]
            self.assertEqual(config["inactive_threshold"], 3630 * 10**9)
            shorter = {"stream_name": name, "config": config | {"inactive_threshold": 10**8}}
            client.jetstream(f"CONSUMER.DURABLE.CREATE.{name}.lease", **shorter)
        wait_for(lambda: any(not stream["state"]["consumer_count"] for stream in self.streams()))
        client.jetstream("STREAM.CREATE.WEIR_mine", name="WEIR_mine", subjects=["mine"])
        client.request("mine", "kept")
        self.start_counting()
        names = [stream["config"]["name"] for stream in self.streams()]
        self.assertNotIn(abandoned, names)
        self.assertIn("WEIR_mine", names)
        self.assertEqual(len(names), 4)

    def test_no_worker_is_left(self):
        (worker,) = self.add_workers(1)
        run = self.start_counting(*SHORT_WAIT)
        worker.stop()
        output, errors = run.communicate(event(5, ":a :v 5").encode(), PATIENCE)
        self.assertEqual((run.returncode, output), (1, b""))
        self.assertIn(b"no worker is left to take over", errors)
        self.assertEqual(self.streams(), [])

    def test_the_broker_loses_the_checkpoints(self):
        first, _ = self.add_workers(2)
        run = self.start_counting()
        self.broker.client().jetstream(f"STREAM.DELETE.{self.streams()[0]['config']['name']}")
        first.stop()
        _, errors = run.communicate(event(5, ":a :v 5").encode(), PATIENCE)
        self.assertEqual(run.returncode, 1)
        self.assertIn(b"the NATS server has lost a checkpoint", errors)

    def test_a_signal_leaves_nothing_behind(self):
        (worker,) = self.add_workers(1)
        run = self.start_counting()
        self.assertEqual(len(self.streams()), 1)
        run.terminate()
        self.assertEqual(run.wait(PATIENCE), -signal.SIGTERM)
        self.assertEqual(self.streams(), [])
        wait_for(lambda: worker.partitions() == 0)


class Refusals(ClusterTest):
    def refused(self, *options, text=EACH):
        done = self.query(text, counting(2), *options, status=2)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_no_worker(self):
        options = ["--cluster", self.broker.url, "--cluster-wait", "300ms"]
        self.assertIn("no worker answered", self.refused(*options))
        self.add_workers(1)
        self.assertRegex(self.refused(*options, "--workers", 2), "only 1 of the 2|no worker")
        self.assertEqual(self.streams(), [])

    def test_no_broker(self):
        self.broker.stop()
        complaint = self.refused("--cluster", self.broker.url.replace("//", "//ann:secret@"))
        self.assertIn(f"cannot connect to the NATS server at {self.broker.url}:", complaint)
        for command in ("worker", "serve"):
            port = ["--port", 0] if command == "serve" else []
            done = self.weir(command, "--cluster", self.broker.url, *port, status=2)
            self.assertIn("cannot connect to the NATS", done.stderr)

    def test_no_jetstream(self):
        self.broker = NatsServer(self, "-js=false")
        self.add_workers(1)
        self.assertIn("has no JetStream", self.refused(*self.cluster()))

    def test_bad_options(self):
        self.assertIn("need --cluster", self.refused("--workers", 2))
        for url, cause in [
            ("localhost", "nats://"),
            ("nats://:4222", "no host"),
            ("nats://localhost:42x", "its port"),
            ("nats://localhost:70000", "its port"),
            (f"{self.broker.url}/jobs", "its own subjects"),
        ]:
            self.assertIn(cause, self.refused("--cluster", url))

    def test_two_workers_in_one_folder(self):
        self.add_worker("taken")
        done = self.weir("worker", "--cluster", self.broker.url, "--db", "taken", status=2)
        self.assertIn("another worker is using it", done.stderr)
