"""Endpoints and a registry behind TLS, with an authority of their own."""

from tests.cli.support import EX
from tests.federation.standing import Table
from tests.server.support import ServerTest
from tests.support import weir

ROWS = 5000  # far more than a record or a buffer holds
COUNT = "SELECT (COUNT(*) AS ?n) { SERVICE %s { ?s <" + EX + "p> ?o } }"


class OwnAuthority(ServerTest):
    def test_queries_subscriptions_loads_and_the_registry(self):
        self.write("d.nt", "".join(f'<{EX}{n}> <{EX}p> "{n:0100}" .\n' for n in range(ROWS)))
        trust = self.certify()
        secure = ["--tls-cert", "weir.crt", "--tls-key", "weir.key"]
        trusting = ["--remote-ca-file", "weir.crt"]
        registry = self.serve(*secure, tls=trust)
        trusting += ["--registry", registry.url]
        source = self.serve(*secure, *trusting, "--data", "d.nt", tls=trust)

        query = ["query", "--allow-remote", source.url, "-e", COUNT % f"<{source.url}/sparql>"]
        done = weir(*query, cwd=self.folder)
        self.assertEqual((done.returncode, "certificate" in done.stderr), (1, True))
        self.assertIn(str(ROWS), weir(*query, *trusting, cwd=self.folder).stdout)

        client = self.serve("--allow-remote", source.url, "--no-announce", *trusting)
        table = Table(client, COUNT % "ALL")
        table.becomes((str(ROWS),))
        source.update("INSERT DATA { :a :p 1 }")
        table.becomes((str(ROWS + 1),))
        client.update(f"LOAD <{source.url}/store?default>")
        self.assertEqual(client.select("SELECT ?o { :a :p ?o }"), [("1",)])
