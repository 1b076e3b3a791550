"""SERVICE against an endpoint that is not weir."""

from tests.cli.support import PREFIXES
from tests.federation.standing import StandingTest, Table
from tests.federation.support import CSV, JSON, TSV, XML
from tests.support import missing

try:
    import pyoxigraph
except ImportError:
    pyoxigraph = None


class Oxigraph(StandingTest):
    def oxigraph(self, data, media):
        if not pyoxigraph:
            missing("pyoxigraph")
        store = self.store = pyoxigraph.Store()
        store.load(PREFIXES + data, pyoxigraph.RdfFormat.TURTLE)
        form = pyoxigraph.QueryResultsFormat.from_media_type(media)

        def answer(request):
            if request.query:
                request.reply(store.query(request.query).serialize(format=form), media)
            else:
                request.reply("no query", "text/plain", 400)

        return self.endpoint(answer)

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

    def test_standing_statements_poll_it_and_look_keys_up(self):
        site = self.oxigraph(':a :name "Ann" . :b :name "Bob" .', XML)
        local = self.local(site.url)
        call = f"SERVICE <{site.url}> @ {{ ?s :name ?name }}"
        polled = Table(local, f"SELECT ?name {{ {call.replace('@', '')} }}")
        each = f"SELECT ?name {{ STREAM :in {{ ?s a :T }} {call.replace('@', '[LOOKUP]')} }}"
        looked_up = Table(local, each)
        polled.becomes(("Ann",), ("Bob",))
        self.store.update(PREFIXES + 'DELETE WHERE { :a ?p ?o } ; INSERT DATA { :c :name "Cy" }')
        polled.becomes(("Bob",), ("Cy",))
        local.publish(":e1 { :a a :T } :e2 { :c a :T }")
        looked_up.becomes(("Cy",))
