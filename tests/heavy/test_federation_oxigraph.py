"""SERVICE against an endpoint that is not weir."""

from tests.cli.support import PREFIXES
from tests.federation.support import CSV, JSON, TSV, XML, FederationTest
from tests.support import missing

try:
    import pyoxigraph
except ImportError:
    pyoxigraph = None


class Oxigraph(FederationTest):
    def oxigraph(self, data, media):
        if not pyoxigraph:
            missing("pyoxigraph")
        store = pyoxigraph.Store()
        store.load(PREFIXES + data, pyoxigraph.RdfFormat.TURTLE)
        form = pyoxigraph.QueryResultsFormat.from_media_type(media)
        return self.endpoint(
            lambda request: request.reply(store.query(request.query).serialize(format=form), media)
        )

    def test_a_join_of_ten_thousand_rows_in_each_format(self):
        local = self.write("a.ttl", PREFIXES + "".join(f":s{i} a :T ." for i in range(10000)))
        names = {f"s{i}": f"é, {i}" for i in range(0, 20000, 2)}
        remote = "".join(f':{node} :name "{name}" .' for node, name in names.items())
        text = "SELECT ?s ?name { ?s a :T OPTIONAL { SERVICE <E> { ?s :name ?name } } }"
        expected = sorted((f"s{i}",) if i % 2 else (f"s{i}", names[f"s{i}"]) for i in range(10000))
        for media in [JSON, XML, CSV, TSV]:
            with self.subTest(media):
                site = self.oxigraph(remote, media)
                self.assertTrue(self.rows(text, site.url, "--data", local) == expected)
                self.assertEqual(len(site.asked), 20)

    def test_a_key_that_comes_back_in_another_spelling_still_joins(self):
        site = self.oxigraph(":a :p 1.50 .", JSON)
        text = "SELECT ?s ?v { VALUES ?v { 1.50 2.0 } SERVICE <E> { ?s :p ?v } }"
        self.assertEqual(self.rows(text, site.url), [("a", "1.50")])

    def test_a_subquery_with_a_path_runs_there(self):
        site = self.oxigraph(":a :p :b . :b :p :c, [] .", JSON)
        inner = "SELECT ?s (COUNT(*) AS ?n) { ?s :p+ ?o FILTER(?o != :c) } GROUP BY ?s"
        text = f"SELECT ?s ?n {{ VALUES ?s {{ :a :c }} SERVICE <E> {{ {inner} }} }}"
        self.assertEqual(self.rows(text, site.url), [("a", "2")])
