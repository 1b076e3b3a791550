"""A source that is shown whole has the attributes of its events, or of the catalogue."""

import csv
import io

from tests.server.support import url
from tests.small.test_logger_sources import TRACES, points
from tests.small.test_sharing import Case
from tests.small.test_shows import cells_of
from tests.small.tuples import BASE, LanguageCase, rows_of
from tests.support import shared, weir

WHOLE = "x = data(S); show(x, 'data');"
TUPLES = [{"timed": 0, "a": 1, "b": "one"}, {"timed": 1, "a": 2}, {"timed": 2, "b": "three"}]
CATALOGUE = f"PREFIX : <{BASE}> :S <urn:weir:placement:attribute> :b , :a ."


class Run(LanguageCase):
    extension = ".pasn"

    def test_tuples_that_lack_some(self):
        self.assertEqual(rows_of(self.run_text(WHOLE, S=TUPLES)["x"]), TUPLES)
        self.assertEqual(self.warnings, "")

    def test_equal_tuples_stay_apart_in_a_window(self):
        text = """s = data(S); x = sort(s, by => timed, window => (MAX_ID-2..MAX_ID]);
                  show(x, 'data');"""
        tuples = [{"timed": t, "a": 1} for t in range(3)]
        self.assertEqual(self.run_text(text, S=tuples)["x"][-1][1], tuples[1:])

    def test_through_operators(self):
        text = """s = data(S, conditions => {a => [2..9]}); t = data(T); u = union(s|t);
                  j = join(s|t, on => a, window => [NOW-1m..NOW]);
                  show(u, 'data'); show(j, 'data');"""
        left, right = {"timed": 1, "a": 2, "b": "s"}, {"timed": 3, "a": 2, "b": "t", "c": 5}
        found = self.run_text(text, S=[TUPLES[0], left], T=[right])
        self.assertEqual(rows_of(found["u"]), [left, right])
        self.assertEqual(rows_of(found["j"]), [left | {"t_timed": 3, "t_b": "t", "c": 5}])

    def test_a_table_from_a_pipe_as_csv(self):
        query = self.save("q.pasn", "x = data(S); show(x, 'data', format => 'csv');")
        table = "time,Air T,rh\n2009-01-01 12:00,3,80\n2009-01-01 12:01,,70\n"
        done = weir("run", "-q", query, stdin=table)
        self.assertEqual(
            (done.stdout.splitlines(), done.stderr),
            (
                [
                    '"timed","Air T","rh","sensor"',
                    '2009-01-01T12:00:00Z,3,80,"stdin"',
                    '2009-01-01T12:01:00Z,,70,"stdin"',
                ],
                "",
            ),
        )

    def test_a_trace(self):
        name = next(iter(TRACES))
        found = rows_of(self.run_text(WHOLE, S=shared("data", "loggers", name))["x"])
        self.assertEqual(
            list(found[0]), ["timed", "channel", "position", "value", "log_ratio", "loss", "sensor"]
        )
        named = [{key: row[key] for key in ("timed", "position", "value")} for row in found]
        self.assert_rows(named, points(name))

    def test_one_that_comes_late_draws_a_warning(self):
        self.run_text(
            WHOLE, S=[{"timed": t, "a": t} for t in range(4000)] + [{"timed": 4000, "z": 1}]
        )
        self.assertIn(f"no attribute <{BASE}z>", self.warnings)

    def test_with_no_events_the_catalogue_tells(self):
        query = self.save("q.pasn", WHOLE)
        self.assertEqual(weir("translate", query).stderr.count("has only 'timed'"), 1)
        catalogue = self.save("c.ttl", CATALOGUE)
        done = weir("translate", "--base", BASE, "--catalogue", catalogue, query)
        self.assertIn("SELECT ?timed ?b ?a\n", done.stdout)
        self.assertEqual(done.stderr, "")


def values(notification):
    bindings = notification["addedResults"]["results"]["bindings"]
    return [{k: v["value"] for k, v in row.items() if k != "timed"} for row in bindings]


class Served(Case):
    def test_a_subscription_before_and_after_the_first_event(self):
        self.start()
        early, late = self.server.connect(), self.server.connect()
        early.subscribe(sparql=WHOLE)
        self.feed("S", TUPLES[:1])
        self.assertTrue(early.notification()["restart"])
        self.assertEqual(values(early.notification()), [{"a": "1", "b": "one"}])
        late.subscribe(sparql="// another\n" + WHOLE)
        self.feed("S", TUPLES[1:2])
        self.assertEqual([values(c.notification()) for c in (early, late)], [[{"a": "2"}]] * 2)

    def test_a_set_keeps_them_and_its_rows_over_a_crash(self):
        text = "x = data(S); show(x, 'data', format => 'html');"
        options = ("--db", "db", "--query", self.write("q.pasn", text))
        self.start_doomed(*options)
        self.feed("S", TUPLES[:2])
        self.kill()
        self.start_doomed(*options)
        self.server.succeed("POST", "/checkpoint")
        self.kill()
        self.start(*options)
        self.feed("S", TUPLES[2:])
        table = cells_of(self.results("q").text)[0]
        self.assertEqual(table[0], ["timed", "a", "b"])
        self.assertCountEqual([r[1:] for r in table[1:]], [["1", "one"], ["2", ""], ["", "three"]])

    def test_a_join_keeps_its_window_while_it_learns_the_other_side(self):
        self.start()
        text = "s = data(S); t = data(T); x = join(s|t, on => a, window => [NOW-1h..NOW]);"
        self.put("q", text + "show(x, 'data', format => 'csv');")
        self.feed("S", TUPLES[:1])
        self.feed("T", [{"timed": 1, "a": 1, "c": 7}])
        (row,) = csv.DictReader(io.StringIO(self.results("q").body.decode("utf-8-sig")))
        self.assertEqual([row[name] for name in "abc"], ["1", "one", "7"])

    def test_aql_has_the_attributes_of_the_catalogue(self):
        self.start_doomed("--db", "db", "--catalogue", self.write("c.ttl", CATALOGUE))
        self.put("q", "S: Filter(a > 0): Out")
        self.kill()
        self.start("--db", "db")
        events = self.server.events(url("/subscribe", query="Out"))
        events.notification()
        self.feed("S", TUPLES[:1])
        self.assertEqual(values(events.notification()), [{"a": "1", "b": "one"}])

    def test_a_show_with_no_window_keeps_the_latest(self):
        self.start()
        self.put("q", "x = data(S, attributes => a); show(x, 'data', format => 'csv');")
        events = "".join(f":e{n} {{ [] :a {n} }}" for n in range(10_002))
        self.server.publish(events, BASE + "S")
        kept = sorted(int(a) for (a,) in self.values("q"))
        self.assertEqual(kept, list(range(2, 10_002)))
