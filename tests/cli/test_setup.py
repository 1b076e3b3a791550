"""What is loaded before the first event."""

from tests.cli.support import CliTest, values


class Setup(CliTest):
    def run_query(self, statements, *arguments, status=0):
        self.file("my data.ttl", ":a :v 1 . [] :v 2 .")
        return self.weir("run", "--query", self.file("q.rq", statements), *arguments, status=status)

    def test_a_graph_is_named_as_the_statements_name_it(self):
        for written, argument in [("<places>", "places"), (":places", ":places")]:
            query = f"SELECT ?v {{ GRAPH {written} {{ :a :v ?v }} }}"
            done = self.run_query(query, "--data", f"{argument}=my data.ttl")
            self.assertEqual(values(done.stdout), ["1"])

    def test_a_relative_name_that_no_statement_has_is_refused(self):
        done = self.run_query("ASK { GRAPH <places> {} }", "--data", "palces=my data.ttl", status=2)
        self.assertIn("no statement mentions a graph of this name", done.stderr)

    def test_each_load_has_its_own_blank_nodes(self):
        done = self.run_query(
            "LOAD <my%20data.ttl> ; LOAD <my%20data.ttl> ; SELECT ?v { ?s :v ?v }"
        )
        self.assertEqual(values(done.stdout), ["1", "2", "2"])

    def test_load_reads_only_local_files(self):
        done = self.run_query("LOAD <urn:x:data> ; ASK {}", status=2)
        self.assertIn("only local files", done.stderr)
