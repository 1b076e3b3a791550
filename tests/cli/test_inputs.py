"""Where weir run's events come from: files, merged files, pipes and the wall clock."""

import gzip
import os
import random
import re
import signal
from datetime import UTC, datetime
from unittest import mock

from tests.cli.support import (
    EACH,
    EX,
    PATIENCE,
    PREFIXES,
    CliTest,
    counting,
    event,
    read_until,
    reports,
    stamp,
    use_one_core,
    values,
)

TWO_STREAMS = "SELECT ?v { STREAM :a { ?s :v ?v } } ; SELECT ?v { STREAM :b { ?s :v ?v } }"
SUMS = "SELECT (SUM(?n) AS ?v) { STREAM :in [RANGE 10s STEP 10s] { ?s :v ?n } }"
SILENCE = "SELECT ?v { BIND(1 AS ?v) FILTER NOT EXISTS { STREAM :in [RANGE 200ms] { ?s :v [] } } }"


class Files(CliTest):
    def test_standard_input_is_read_when_named_or_when_no_file_is(self):
        for arguments in ([], ["-"], ["--stream", f"{EX}in=-"]):
            query = self.file("q.rq", EACH)
            done = self.weir("run", "--query", query, *arguments, stdin=PREFIXES + counting(2))
            self.assertEqual((values(done.stdout), done.stderr), (["0", "1"], ""))

    def test_statements_that_read_no_stream_do_not_wait_for_a_pipe(self):
        process = self.start("run", "--query", self.file("q.rq", "SELECT (1 AS ?v) {}"))
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertEqual(values(process.stdout.read()), ["1"])

    def test_files_merge_by_time_with_ties_in_command_line_order(self):
        draw = random.Random(1)
        events = [sorted(draw.choices(range(3000), k=1500)) for _ in range(5)]
        files = [
            self.file(f"{i}.trig", "".join(event(t, f':a :v "{t}/{i}"') for t in times))
            for i, times in enumerate(events)
        ]
        merged = sorted((t, i) for i, times in enumerate(events) for t in times)
        arguments = ["run", "--query", self.file("q.rq", EACH), *files]
        output = self.weir(*arguments).stdout
        self.assertEqual(values(output), [f"{t}/{i}" for t, i in merged])
        process = self.start(*arguments, preexec_fn=use_one_core)
        self.assertEqual(process.communicate()[0].decode(), output)

    def test_a_stream_is_named_as_the_statements_name_it(self):
        query = self.file("q.rq", EACH + "; SELECT ?v { STREAM <near> { ?s :v ?v } }")
        self.file("a=b.trig", counting(1))
        for name in (f"{EX}in", f"<{EX}in>", ":in", "near"):
            done = self.weir("run", "--query", query, "--stream", f"{name}=a=b.trig")
            self.assertEqual(values(done.stdout), ["0"], name)

    def test_blank_nodes_of_two_files_are_distinct(self):
        files = [self.file(name, event(1, "_:x :v 1")) for name in ("a.trig", "b.trig")]
        done = self.weir("run", "--query", self.file("q.rq", EACH), *files)
        self.assertEqual(len(set(values(done.stdout, "s"))), 2)

    def test_loose_ends_draw_warnings(self):
        query, stream = self.file("q.rq", TWO_STREAMS), self.file("in.trig", counting(1))
        done = self.weir("run", "--query", query, "--stream", f":a={stream}", stream)
        self.assertIn(f"nothing feeds the stream <{EX}b>", done.stderr)
        self.assertIn("no statement reads the stream <urn:weir:input>", done.stderr)
        self.assertNotIn(f"<{EX}a>", done.stderr)

    def test_a_misspelt_stream_gets_the_near_name(self):
        query = self.file("q.rq", PREFIXES + "SELECT * { STREAM :Soil { ?s ?p ?o } }")
        stream = self.file("in.trig", counting(1))
        done = self.weir("run", "--query", query, "--stream", f"Soill={stream}", status=2)
        self.assertIn("but one reads 'Soil'", done.stderr)

    def test_an_empty_input_draws_a_warning(self):
        self.assertEqual(self.query(EACH, "").stderr, "weir: warning: no event came from in.trig\n")

    def test_patterns_over_every_stream_draw_none(self):
        for pattern in ("GRAPH ?g", "STREAM ?any"):
            done = self.query(f"SELECT ?v {{ {pattern} {{ ?s :v ?v }} }}", counting(2))
            self.assertEqual((values(done.stdout), done.stderr), (["0", "1"], ""))

    def test_files_as_windows_saves_them(self):
        for encoding in ("utf-8-sig", "utf-16"):
            for name, text in (("my query.rq", EACH), ("in.trig", event(1, ':a :v "Å"').strip())):
                (self.folder / name).write_text(PREFIXES + text, encoding, newline="\r\n")
            done = self.weir("run", "--query", "my query.rq", "in.trig")
            self.assertEqual(values(done.stdout), ["Å"])

    def test_memory_does_not_follow_the_length_of_the_stream(self):
        query = "SELECT (AVG(?v) AS ?mean) { STREAM :in [RANGE 10s] { ?s :v ?v } }"
        if "ASAN_OPTIONS" in os.environ:
            self.enterContext(mock.patch.dict(os.environ, ASAN_OPTIONS="quarantine_size_mb=1"))
        peaks = []
        for count in (50_000, 200_000):
            events = "".join(event(n, f':s{n} :v {n} ; :note "note {n}"') for n in range(count))
            stats = self.query(query, events, "--stats", "--format", "count").stderr
            peaks.append(float(re.search(r"peak memory, MiB +(\S+)", stats)[1]))
        self.assertLess(peaks[1], peaks[0] * 1.1 + 3)


class BadInput(CliTest):
    EVENTS = event(1, ":a :v 1") + event(2, ":a :v 2 . :b :v nope:3") + event(3, ":a :v 4")

    def test_a_bad_event_is_skipped_whole(self):
        done = self.query(EACH, self.EVENTS, status=1)
        self.assertEqual(values(done.stdout), ["1", "4"])
        self.assertRegex(done.stderr, r"^in\.trig:7:23: .*nope.*\n  :e2 .*\n {24}\^\n$")

    def test_an_error_shows_no_byte_that_is_not_utf8(self):
        (self.folder / "in.trig").write_bytes(b'<a:e> { <a:a> <a:v> "\xb0C caf\xe9 \x9b2J" }')
        done = self.weir("run", "--query", self.file("q.rq", EACH), "in.trig", status=1)
        self.assertIn('"?C caf? ?2J" }\n' + " " * 23 + "^\n", done.stderr)

    def test_strict_stops_there_and_closes_no_window(self):
        done = self.query(f"{EACH};{SUMS}", self.EVENTS, "--strict", status=1)
        self.assertEqual(values(done.stdout), ["1"])

    def test_a_cut_gzip_file_gives_what_it_holds(self):
        packed = gzip.compress((PREFIXES + counting(2000)).encode())
        (self.folder / "in.trig.gz").write_bytes(packed[: len(packed) // 2])
        done = self.weir("run", "--query", self.file("q.rq", EACH), "in.trig.gz", status=1)
        found = values(done.stdout)
        self.assertGreater(len(found), 500)
        self.assertEqual(found, [str(n) for n in range(len(found))])
        self.assertIn("gzip", done.stderr)


class Time(CliTest):
    def test_until_moves_the_clock(self):
        done = self.query(SILENCE, event(1, ":a :v 1"), "--until", stamp(60))
        self.assertEqual(
            [r["time"] for r in reports(done.stdout)], [None, "2026-01-01T00:00:01.2Z"]
        )
        self.assertIn("no effect", self.query(EACH, counting(9), "--until", stamp(2)).stderr)

    def test_time_property_and_timezone(self):
        events = ':e { :a :v 1 ; :at "2026-01-01T02:00:05"^^xsd:dateTime }'
        done = self.query(EACH, events, "--time-property", f"{EX}at", "--timezone", "+02:00")
        self.assertEqual(reports(done.stdout)[0]["time"], stamp(5))

    def test_lateness_is_told_in_units_that_people_read(self):
        done = self.query(EACH, event(3 * 86400 + 7 * 3600 + 61, ":a :v 1") + event(0, ":a :v 2"))
        self.assertIn("is late by 3d 7h,", done.stderr)

    def test_many_late_events_are_summed_up(self):
        done = self.query(EACH, event(100, ":a :v 100") + counting(50))
        self.assertEqual(len(values(done.stdout)), 51)
        self.assertIn("50 events were late", done.stderr)
        self.assertLess(len(done.stderr.splitlines()), 15)

    def test_a_seed_fixes_random_values(self):
        query = "SELECT (STRUUID() AS ?v) { STREAM :in { ?s :v [] } }"
        seeds = (["--seed", "1"], ["--seed", "1"], ["--seed", "2"], [], [])
        self.assertEqual(len({self.query(query, counting(1), *s).stdout for s in seeds}), 4)


class Pipes(CliTest):
    def running(self, statements, *arguments, **options):
        process = self.start("run", "--query", self.file("q.rq", statements), *arguments, **options)
        process.stdin.write(PREFIXES.encode())
        return process

    def answer(self, process, text):
        process.stdin.write(text.encode())
        return values(self.next_line(process))

    def test_an_event_is_answered_without_the_next(self):
        for confine in (use_one_core, None):
            process = self.running(EACH, preexec_fn=confine)
            for n in range(3):
                self.assertEqual(self.answer(process, event(n, f":a :v {n}").strip()), [str(n)])
            self.assertEqual(process.communicate(), (b"", b""))
            self.assertEqual(process.returncode, 0)

    def test_a_graph_that_waits_for_its_time_goes_ahead_after_a_pause(self):
        self.assertEqual(self.answer(self.running(EACH), ":e { :a :v 1 }"), ["1"])

    def test_named_pipes_are_merged_by_time(self):
        for name in "ab":
            os.mkfifo(self.folder / name)
        process = self.running(TWO_STREAMS, "--stream", ":a=a", "--stream", ":b=b")
        for name, seconds in (("b", [2, 3]), ("a", [1, 4])):
            self.file(name, "".join(event(n, f":x :v {n}") for n in seconds))
        self.assertEqual(values(process.communicate()[0]), ["1", "2", "3", "4"])

    def test_a_live_run_does_not_wait_for_a_silent_input(self):
        os.mkfifo(self.folder / "b")
        process = self.running(TWO_STREAMS, "--live", "--stream", ":a=-", "--stream", ":b=b")
        self.assertEqual(self.answer(process, ":e { :a :v 1 }"), ["1"])

    def test_the_wall_clock_expires_events(self):
        process = self.running(SILENCE, "--live")
        self.assertEqual(values(self.next_line(process)), ["1"])
        before = datetime.now(UTC)
        process.stdin.write(b":e { :a :v 1 }")
        time = datetime.fromisoformat(reports(self.next_line(process))[0]["time"])
        self.assertTrue(before < time <= datetime.now(UTC))

    def test_a_live_run_lasts_until_its_time(self):
        query = self.file("q.rq", EACH)
        for closes_input in (True, False):
            until = stamp(0.3, datetime.now(UTC))
            process = self.start("run", "--query", query, "--live", "--until", until)
            if closes_input:
                process.stdin.close()
            self.assertEqual(process.wait(PATIENCE), 0)
            self.assertGreaterEqual(datetime.now(UTC), datetime.fromisoformat(until))

    def test_an_interrupt_keeps_the_counts_and_the_store(self):
        rule = "INSERT { ?s :seen ?v } CONSTRUCT { ?s :v ?v } WHERE { STREAM :in { ?s :v ?v } }"
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.running(
                rule,
                *("--format", "count", "--dump", "out.nq"),
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            # The message about the bad event shows that the good ones have been taken.
            process.stdin.write((counting(2) + ":bad { :a :v nope:1 }\n").encode())
            read_until(process.stderr.fileno(), b"^\n")
            process.send_signal(number)
            self.assertEqual(process.wait(PATIENCE), -number)
            self.assertEqual(process.stdout.read(), b"q\t2\n")
            self.assertEqual((self.folder / "out.nq").read_text().count("seen"), 2)
