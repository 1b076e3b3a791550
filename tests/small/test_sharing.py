"""On a server: shows, definitions and components that several texts use, and the archive."""

import csv
import io
import shutil

from tests.server.support import Server, ServerTest, added, rows, url
from tests.small.test_pasn import CLASSES, FIBRE, TABLE1, TABLES, within
from tests.small.test_shows import GRAPH, SNIPPET_3, cells_of, snippet_3_cells, stamp
from tests.small.tuples import BASE, LanguageCase, rows_of, trig
from tests.support import missing, weir

FLOOD = "SMC Flood: {A=Depth.agg[1h,max]} [A.v > 9 | v = A.v ;; false]"
SWELL = "SMC Swell: {A=Depth.agg[1h,count]} [A.v > 2 | v = A.v ;; false]"


class Case(ServerTest):
    def start(self, *options):
        self.server = self.serve("--base", BASE, *options)

    def start_doomed(self, *options):
        self.server = Server(["--base", BASE, *options], self.folder)
        self.addCleanup(self.server.process.kill)

    def kill(self):
        self.server.process.kill()
        self.server.process.wait()
        self.server.process.stdout.close()
        self.server.log_file.close()

    def put(self, name, text):
        return self.server.succeed("PUT", f"/queries/{name}", text.encode()).json

    def feed(self, stream, tuples):
        self.server.succeed("POST", url("/streams", stream=stream), trig(tuples))

    def results(self, name, **parameters):
        return self.server.succeed("GET", url(f"/queries/{name}/results", **parameters))

    def values(self, name):
        return sorted(rows(self.results(name, format="json").json))

    def sets(self):
        return [each["name"] for each in self.server.get("/queries?format=json").json["queries"]]


class Shows(Case):
    def test_snippet_3(self):
        self.start()
        self.put("s", SNIPPET_3.replace("1h", "2h").replace("15m", "2h"))
        both = [("Hourly_Avg_Dts1", r) for r in FIBRE] + [
            ("Temp_Classifier_Dts1", r) for r in CLASSES
        ]
        for stream, row in sorted(both, key=lambda pair: pair[1]["timed"]):
            self.feed(stream, [row])
        answer = self.results("jointable1")
        heading, *table = csv.reader(io.StringIO(answer.body.decode("utf-8-sig")))
        self.assertEqual(heading, ["Measure date", "position", "Temperature (C)", "class"])
        self.assertCountEqual(table, snippet_3_cells())
        self.assertEqual(cells_of(self.results("jointable1", format="html").text)[0][0], heading)
        as_json = self.server.get("/queries/jointable1/results", Accept="application/json").json
        self.assertIn("Measure_date", as_json["head"]["vars"])
        self.assertEqual(self.results("jointable1.2", format="text").text, GRAPH)
        if not shutil.which("dot"):
            missing("Graphviz")
        self.put("picture", "show(jointable1,'provenance_graph', format => 'image');")
        self.assertEqual(self.results("picture").body[:4], b"\x89PNG")

    def test_the_reader_turns_the_pages(self):
        self.start()
        self.put("t", TABLES + "show(table1, 'data', format => 'html', page => 2, perPage => 10);")
        self.feed("Hourly_Avg_Dts1", FIBRE)
        for parameters, first in [({}, 10), ({"page": 3}, 20)]:
            page = self.results("t", **parameters).text
            expected = [stamp(row["timed"]) for row in TABLE1[first : first + 10]]
            self.assertEqual([row[0] for row in cells_of(page)[0][1:]], expected)
            self.assertIn('rel="next"', page)

    def test_what_the_data_never_has_draws_a_warning(self):
        self.start()
        self.feed("Dts1", [{"timed": 0, "value": 1}])
        text = """a = data(Dts1, attributes => vlaue); b = data(Dst1, attributes => value);
                  show(a, 'data'); show(b, 'data');"""
        self.assertRegex(self.put("q", text)["warnings"][0], r"q:1:\d+: .*did you mean 'Dts1'\?")
        self.feed("Dts1", [{"timed": 1, "value": 1}])
        warnings = self.server.get("/queries/q?format=json").json["warnings"]
        self.assertRegex("\n".join(warnings), "q:1:30: .* the attribute 'vlaue'.*\n.*from 'Dst1'")


class Definitions(Case):
    COUNT = (
        "n = aggregate(%s, compute => {n => count()}, window => [NOW-1h..NOW]); show(n, 'data');"
    )

    def test_one_is_shown_in_many_places_and_they_follow_its_changes(self):
        define = "t = data(S, attributes => v); high = select(t, conditions => {v => [%s]});"
        self.start_doomed("--db", "db", "--query", self.write("central.pasn", define % "5..9"))
        self.put("count", "t = data(Other);" + self.COUNT % "high")
        self.put("again", "show(n, 'data');")
        client = self.server.connect()
        client.subscribe(sparql="show(high, 'data');")
        self.feed("S", [{"timed": 0, "v": 4}, {"timed": 1, "v": 6}])
        self.assertEqual(added(client.notification()), [("6",)])
        client.drop()
        self.assertEqual(self.values("again"), [("1",)])
        self.put("central", define % "1..3")
        self.server.succeed("POST", "/checkpoint")
        self.server.succeed("DELETE", "/queries/central")
        self.feed("S", [{"timed": 2, "v": 2}, {"timed": 3, "v": 3}])
        self.kill()
        self.start("--db", "db")
        self.assertEqual([self.values("count"), self.values("again")], [[("2",)]] * 2)

    def test_a_name_that_is_unknown_or_has_two_meanings(self):
        self.start()
        self.put("a", "fibre = data(A, attributes => v);")
        for text, complaint in [
            ("show(fbire, 'data');", "did you mean 'fibre'?"),
            ("remove(fibre);", "defined in a"),
        ]:
            self.refused(self.server.request("PUT", "/queries/c", text), 400, complaint)
        self.put("b", "fibre = data(B, attributes => v);")
        answer = self.server.request("PUT", "/queries/c", "show(fibre, 'data');")
        self.refused(answer, 400, "both a and b define")

    def test_equal_ones_run_once_whatever_their_names(self):
        self.start()
        for name in "xy":
            self.put(
                name, f"a = data(S, attributes => v); {name} = union(a|a);" + self.COUNT % name
            )
        (part,) = [name for name in self.sets() if name.startswith("flow.")]
        self.feed("S", [{"timed": 0, "v": 1}])
        self.assertEqual([self.values("x"), self.values("y")], [[("2",)]] * 2)
        self.refused(self.server.request("DELETE", f"/queries/{part}"), 409, "holds rules of x")
        self.server.succeed("DELETE", "/queries/x")
        self.feed("S", [{"timed": 1, "v": 1}])
        self.assertEqual(self.values("y"), [("4",)])
        self.put("y", "SELECT * {}")
        self.assertEqual(self.sets(), ["y"])


class Components(Case):
    def test_an_equal_one_runs_once_and_outlives_its_first_set(self):
        self.start_doomed("--db", "db", "--query", self.write("one.smc", FLOOD + SWELL))
        self.put("two", SWELL.replace(" ", "  "))
        self.assertEqual(self.sets(), ["smc.Flood", "smc.Swell", "one", "two"])
        different = self.server.request("PUT", "/queries/three", SWELL.replace("2", "3"))
        self.refused(different, 409, "one has a different component named 'Swell'")
        self.feed("Depth", [{"timed": 0, "location": 1, "v": 1}])
        self.server.succeed("POST", "/checkpoint")
        self.feed("Depth", [{"timed": 1, "location": 1, "v": 1}])
        self.server.succeed("DELETE", "/queries/one")
        self.kill()
        self.start("--db", "db", "--linger", "0s")
        self.assertEqual(self.sets(), ["smc.Swell", "two"])
        self.put("count", "SELECT (COUNT(*) AS ?n) { STREAM <Swell> [ALL] { ?e <class> ?c } }")
        self.put("four", SWELL)
        self.feed("Depth", [{"timed": 2, "location": 1, "v": 1}])
        self.assertEqual(self.values("count"), [("1",)])

    def test_one_that_a_run_left_in_the_database_is_shared(self):
        run = ["run", "--db", "db", "--base", BASE, "-q", self.write("one.smc", SWELL)]
        for timed in (0, 1):
            depth = self.write("depth.trig", trig([{"timed": timed, "location": 1, "v": 1}]))
            done = weir(*run, depth, cwd=self.folder)
            self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        self.start("--db", "db")
        self.put("two", SWELL)
        self.assertEqual(self.sets(), ["smc.Swell", "one", "two"])
        self.put("count", "SELECT (COUNT(*) AS ?n) { STREAM <Swell> [ALL] { ?e <class> ?c } }")
        self.feed("Depth", [{"timed": 2, "location": 1, "v": 1}])
        self.assertEqual(self.values("count"), [("1",)])

    def test_subscriptions_by_topic_and_region(self):
        self.start()
        self.put("flood", FLOOD)
        client = self.server.connect()
        client.subscribe(topic="Flood", region="[10..20)")
        events = self.server.events(url("/subscribe", topic="Flood", region="(5, 20)"))
        events.notification()
        self.feed("Depth", [{"timed": n, "location": at, "v": 12} for n, at in enumerate([20, 10])])
        self.assertEqual(added(client.notification()), [("ingress", "10", "12")])
        self.assertEqual(added(events.notification()), [("ingress", "20", "12")])
        for wish, complaint in [({"region": "[9..1]"}, "empty"), ({"topic": "a b"}, "is a name")]:
            answer = self.server.get(url("/subscribe", **{"topic": "Flood", **wish}))
            self.refused(answer, 400, complaint)

    def test_a_subscriber_starts_rules_only_with_the_right(self):
        token = weir("token", "--tokens", "t", "--rights", "admin", "op", cwd=self.folder).stdout
        self.start("--tokens", "t", "--anonymous", "read")
        self.refused(self.server.request("POST", "/subscribe", FLOOD), 403, "admin right")
        reader = self.server.connect()
        self.server.headers = {"Authorization": "Bearer " + token.strip()}
        self.server.connect().subscribe(sparql=FLOOD)
        reader.subscribe(sparql="// the same\n" + FLOOD)
        self.feed("Depth", [{"timed": 0, "location": 1, "v": 12}])
        self.assertEqual(added(reader.notification()), [("ingress", "1", "12")])


class Archive(Case):
    def total(self, window):
        compute = "compute => {n => count(), total => sum(value)}"
        return f"""{TABLES} t = project(table1, attributes => position|value);
                   x = aggregate(t, {compute}, window => {window}); show(x, 'data');"""

    def expected(self, low, high):
        held = within(TABLE1, low, high)
        return [(str(len(held)), str(sum(row["value"] for row in held)))]

    def test_windows_reach_into_the_past(self):
        options = ("--db", "db", "--archive", BASE + "Hourly_Avg_Dts1")
        self.start_doomed(*options)
        self.feed("Hourly_Avg_Dts1", within(FIBRE, 0, 4000))
        windows = {
            "hour": "[NOW-1h..NOW]",
            "since": "['01.01.2009 12:10:00'..NOW]",
            "fixed": "['01.01.2009 12:10:00'..'01.01.2009 12:30:00']",
        }
        for name, window in windows.items():
            self.put(name, self.total(window))
        found = [self.values(name) for name in windows]
        self.assertEqual(
            found, [self.expected(*s) for s in [(400, 4000), (600, 4000), (600, 1800)]]
        )
        self.feed("Hourly_Avg_Dts1", within(FIBRE, 4001, 9999))
        self.assertEqual(self.put("hour", self.total(windows["hour"]))["status"], "unchanged")
        self.kill()
        self.start(*options)
        found = [self.values(name) for name in windows]
        self.assertEqual(
            found, [self.expected(*s) for s in [(1180, 4780), (600, 4780), (600, 1800)]]
        )
        client = self.server.connect()
        client.subscribe(
            sparql=f"y = project(table1, attributes => timed, window => {windows['fixed']});"
            + "show(y, 'data');"
        )
        held = within(TABLE1, 600, 1800)
        self.assertEqual(
            [added(client.notification()) for _ in held], [[(stamp(r["timed"]),)] for r in held]
        )

    def test_without_one_a_fixed_window_draws_a_warning(self):
        self.start()
        self.feed("Hourly_Avg_Dts1", FIBRE)
        answer = self.put("x", self.total("['01.01.2009 12:10:00'..'01.01.2009 12:30:00']"))
        self.assertIn("is not archived", answer["warnings"][0])


class ArchiveOfARun(LanguageCase):
    extension = ".pasn"

    def test_a_later_run_reads_it_once(self):
        database = ("--db", self.folder / "db", "--archive", BASE + "Hourly_Avg_Dts1")
        fibre = self.save("fibre.trig", trig(FIBRE))
        done = weir("run", *database, "--stream", f"{BASE}Hourly_Avg_Dts1={fibre}")
        self.assertEqual(done.returncode, 0, done.stderr)
        text = f"""{TABLES} x = select(table1, conditions => {{value => [0..9]}},
                   window => ['01.01.2009 12:10:00'..'01.01.2009 12:30:00']); show(x, 'data');"""
        self.assertEqual(rows_of(self.run_text(text, *database)["x"]), within(TABLE1, 600, 1800))
        self.assertEqual(self.run_text(text, *database), {})
