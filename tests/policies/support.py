"""Policies in short, and a server with an owner, two agents and strangers."""

import copy

from tests.cli.support import EX, PREFIXES
from tests.server.support import ServerTest
from tests.support import weir

VOCABULARIES = """PREFIX acl: <http://www.w3.org/ns/auth/acl#>
PREFIX foaf: <http://xmlns.com/foaf/0.1/>
PREFIX ppo: <http://vocab.deri.ie/ppo#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX weir: <urn:weir:>
"""
ON_IN = "weir:appliesToStream :in"


def grant(what="", who=":ann", access="acl:Read", verb="hasAccess"):
    """`who` is an agent, or the pattern of an ASK in braces."""
    space = f"ppo:hasAccessAgent {who}"
    if who.startswith("{"):
        space = f'ppo:hasAccessQuery "PREFIX : <{EX}> ASK {who}"'
    terms = f"ppo:{verb} {access} ; ppo:hasAccessSpace [ {space} ] ; {what}"
    return f"[] a ppo:PrivacyPreference ; {terms} .\n"


def deny(what="", who=":ann", access="acl:Read"):
    return grant(what, who, access, "hasNoAccess")


def where(**terms):
    return f"ppo:hasCondition [ {' ; '.join(f'ppo:{k} {v}' for k, v in terms.items())} ]"


def policy(*preferences):
    return PREFIXES + VOCABULARIES + "".join(preferences)


class PolicyTest(ServerTest):
    """`owner`, `ann`, `bob` and `stranger` are one server, as each of them reaches it."""

    def setUp(self):
        super().setUp()
        self.tokens = {}
        for name, agent in [
            ("owner", []),
            ("ann", ["--agent", EX + "ann"]),
            ("bob", ["--agent", EX + "bob"]),
        ]:
            done = weir(
                "token", "--tokens", "tokens", "--rights", "admin", *agent, name, cwd=self.folder
            )
            self.assertEqual(done.returncode, 0, done.stderr)
            self.tokens[name] = done.stdout.strip()

    def meet(self, server):
        self.stranger = server
        for name, token in self.tokens.items():
            client = copy.copy(server)
            client.headers = {"Authorization": f"Bearer {token}"}
            setattr(self, name, client)

    def start(self, *arguments):
        self.meet(self.serve("--tokens", "tokens", "--anonymous", "read", *arguments))

    def enact(self, *preferences):
        return self.owner.succeed(
            "PUT", "/policy", policy(*preferences), Content_Type="text/turtle"
        )
