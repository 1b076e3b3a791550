"""Policies as files, for weir query and weir run: what their terms mean, and what is refused."""

import re

from tests.cli.support import EX, PREFIXES, CliTest, event, values
from tests.policies.support import ON_IN, deny, grant, policy, where
from tests.server.support import PRODUCT
from tests.support import weir

DATA = """:a :v 1 ; :w 2 ; a :C . :b :v 3 ; :link :a . GRAPH :g { :a :v 4 } :ann :in :staff ."""
OBJECTS = (
    "SELECT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } FILTER(?p != :in) } ORDER BY STR(?o)"
)
AS_ANN = ["--policy", "policy.ttl", "--agent", EX + "ann"]


def nested(operator, *children):
    parts = ", ".join(f"[ ppo:{child} ]" for child in children)
    return where(hasLogicalOperator=f"ppo:{operator}", hasChildCondition=parts)


class Files(CliTest):
    def ask(self, text, *arguments, query=OBJECTS):
        (self.folder / "policy.ttl").write_bytes(text if isinstance(text, bytes) else text.encode())
        self.file("data.trig", DATA)
        return weir(
            "query",
            "-d",
            "data.trig",
            *(arguments or AS_ANN),
            "-f",
            "csv",
            "-e",
            PREFIXES + query,
            cwd=self.folder,
        )

    def seen(self, text, *arguments):
        done = self.ask(text, *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return "".join(value.removeprefix(EX) for value in done.stdout.split()[1:])

    def test_what_each_term_covers(self):
        statement = "[ a rdf:Statement ; rdf:subject :a ; rdf:predicate :v ; rdf:object 1 ]"
        for preferences, objects in [
            ([], ""),
            ([grant()], "1234Ca"),
            ([grant(who=":bob")], ""),
            ([grant(who=":bob, :ann")], "1234Ca"),
            ([grant(access="acl:Write")], ""),
            ([grant(who="{ ?agent :in :staff }")], "1234Ca"),
            ([grant(who="{ ?x :in :staff FILTER(?x != $agent) }")], ""),
            ([grant(ON_IN)], ""),
            ([grant("ppo:appliesToNamedGraph :g")], "4"),
            ([grant("ppo:appliesToContext weir:defaultGraph")], "123Ca"),
            ([grant("ppo:appliesToResource :a")], "124Ca"),
            ([grant(f"ppo:appliesToStatement {statement}")], "1"),
            ([grant(where(hasProperty=":v, :w", resourceAsSubject=":a"))], "124"),
            ([grant(where(resourceAsObject=":a") + " ; " + where(hasLiteral="2"))], "2a"),
            ([grant(where(classAsSubject=":C"))], "124C"),
            ([grant(where(classAsObject=":C"))], "a"),
            ([grant(nested("And", "hasProperty :v", "resourceAsSubject :b"))], "3"),
            ([grant(nested("Or", "hasProperty :w", "resourceAsSubject :b"))], "23a"),
            ([grant(nested("Not", "hasProperty :w", "resourceAsSubject :b"))], "14C"),
            ([grant(), deny(where(hasProperty=":v"))], "2Ca"),
            ([grant("ppo:hasPriority 0.5 ; ppo:appliesToNamedGraph :g"), deny()], "4"),
            ([grant('<http://www.w3.org/2000/01/rdf-schema#label> "all"'), ":x :y :z ."], "1234Ca"),
        ]:
            with self.subTest(preferences=preferences):
                self.assertEqual(self.seen(policy(*preferences)), objects)

    def test_strangers(self):
        stranger = ["--policy", "policy.ttl", "--agent", "weir:anonymous"]
        for who, objects in [
            ("foaf:Agent", "1234Ca"),
            ("acl:AuthenticatedAgent", ""),
            ("weir:anonymous", "1234Ca"),
        ]:
            self.assertEqual(self.seen(policy(grant(who=who)), *stranger), objects)

    def test_a_file_as_editors_save_it(self):
        text = policy(grant("ppo:appliesToNamedGraph :g")).rstrip().replace("\n", "\r\n")
        for encoding in ["utf-8-sig", "utf-16"]:
            self.assertEqual(self.seen(text.encode(encoding)), "4")

    def test_what_would_not_be_enforced_is_refused_with_its_place(self):
        start = "[] a ppo:PrivacyPreference ; ppo:hasAccess acl:Read"
        leaves = ":c18 ppo:hasProperty :v . :d18 ppo:hasProperty :v"
        fanned = "".join(
            f":{c}{n} ppo:hasChildCondition :c{n + 1}, :d{n + 1} . "
            for n in range(18)
            for c in "cd"
        )
        for bad, complaint in [
            (grant("ppo:appliesToDataset :d"), "does not enforce ppo:appliesToDataset"),
            (grant(where(hasPropety=":v")), "did you mean ppo:hasProperty?"),
            (grant(":until 2027"), f"does not enforce <{EX}until>"),
            (grant("ppo:hasProperty :v"), "ppo:hasProperty means nothing here"),
            (grant(access="acl:Control"), "does not enforce acl:Control"),
            (grant("ppo:hasCondition []"), "says nothing"),
            (grant(where(hasProperty='"v"')), "takes an IRI"),
            (grant("ppo:appliesToResource []"), "takes an IRI"),
            (grant("ppo:appliesToStatement [ rdf:subject :a ]"), "needs an rdf:subject"),
            (grant(nested("Xor", "hasProperty :v")), "not ppo:Xor"),
            (grant('ppo:hasPriority "high"'), "one number"),
            (grant("ppo:hasCondition :c . :c ppo:hasChildCondition :c"), "in a circle"),
            (
                grant(f"ppo:hasCondition :c0 . {fanned} {leaves}"),
                "repeat more than",
            ),
            (grant(who="{ ?x :in :staff }"), "does not mention ?agent"),
            (grant(who="{ ?agent :in }"), "in this query, at 1:"),
            (grant(who="{ ?agent :until ?t FILTER(?t > NOW()) }"), "NOW()"),
            (grant(who="{ STREAM :in [NOW] { ?agent :in :staff } }"), "no STREAM"),
            (start + " .", "needs a ppo:hasAccessSpace"),
            (start + " ; ppo:hasAccessSpace [] .", "needs a ppo:hasAccessAgent"),
            (deny().replace("a ppo:PrivacyPreference ;", ""), "must have the type"),
            ("[] a acl:Authorization .", "does not enforce acl:Authorization"),
            ("[] a ppo:PrivacyPreference ; ppo:hasAccess .", "expected"),
        ]:
            with self.subTest(bad=bad[:200]):
                done = self.ask(policy(grant(), bad))
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertRegex(done.stderr, rf"^policy\.ttl:10:\d+: .*{re.escape(complaint)}")
        self.assertIn(
            "no ppo:PrivacyPreference", self.ask(PREFIXES + DATA.split("GRAPH")[0]).stderr
        )

    def test_the_place_is_that_of_the_term_in_a_long_statement(self):
        done = self.ask(policy(grant("\n  ppo:hasCondition [\n    ppo:hasColour :red ]")))
        self.assertIn("policy.ttl:11:9: weir does not enforce ppo:hasColour", done.stderr)

    def test_the_options_go_together(self):
        for arguments, complaint in [
            (AS_ANN[:2], "needs --agent"),
            (AS_ANN[2:], "needs --policy"),
            ([*AS_ANN[:3], "ann"], "whole IRI"),
            (["--policy", "absent.ttl", *AS_ANN[2:]], "absent.ttl"),
        ]:
            done = self.ask(policy(grant()), *arguments)
            self.assertEqual((done.returncode, complaint in done.stderr), (2, True), done.stderr)

    def test_an_update_and_a_dump(self):
        text = policy(grant(where(hasProperty=":w"), access="acl:Read, acl:Write"))
        done = self.ask(
            text, *AS_ANN, "--dump", "-", query="INSERT { :b :w ?o } WHERE { ?s ?p ?o }"
        )
        self.assertEqual(
            [line.split()[0] for line in done.stdout.splitlines()], [f"<{EX}a>", f"<{EX}b>"]
        )
        done = self.ask(text, query="INSERT DATA { :b :v 9 }")
        self.assertEqual((done.returncode, "does not let" in done.stderr), (1, True))

    def test_a_query_about_the_agent_that_would_not_end_grants_nothing_and_denies(self):
        endless = f"{{ ?agent :in :staff {PRODUCT} FILTER(?a + ?b + ?c + ?d + ?e + ?f < 0) }}"
        on_w = where(hasProperty=":w")
        for text in [policy(grant(who=endless)), policy(grant(on_w), deny(who=endless))]:
            done = self.ask(text)
            self.assertEqual((done.returncode, done.stdout), (0, self.ask(policy()).stdout))

    def test_a_run(self):
        self.file("in.trig", event(1, ":a :v 1") + event(2, ":b a :C ; :v 2") + event(3, ":c :v 3"))
        self.file("sum.rq", "SELECT (SUM(?v) AS ?sum) { STREAM :in [EVENTS 2] { ?s :v ?v } }")
        for hiding in [where(classAsSubject=":C"), "ppo:appliesToResource :b"]:
            (self.folder / "policy.ttl").write_text(policy(grant(ON_IN), deny(hiding)))
            done = weir("run", *AS_ANN, "-q", "sum.rq", "in.trig", cwd=self.folder)
            self.assertEqual(values(done.stdout, "sum"), ["0", "1", "4"], done.stderr)
