"""A large file is parsed in parts on several threads, and must read as it does on one."""

import random

from tests.cli.support import CliTest, use_one_core

EVENTS = 9000
HEAD = "PREFIX : <http://example.org/>\nPREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
AT = "<http://www.w3.org/ns/prov#generatedAtTime>"
QUERY = "SELECT ?g ?s ?p ?o { STREAM <urn:weir:input> { GRAPH ?g { ?s ?p ?o } } }"
FILLER = "x" * 120


def time_of(n):
    text = f"2026-01-01T{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}Z"
    return f'"{text}"^^<http://www.w3.org/2001/XMLSchema#dateTime>'


def graph(n):
    return f':e{n} {{\n  :r{n} :value {n} ; :note "{FILLER}" ; :by _:b{n % 7} .\n}}\n'


def time_before(n):
    return f":e{n} {AT} {time_of(n)} .\n{graph(n)}"


def time_after(n):
    return f"{graph(n)}:e{n} {AT} {time_of(n)} .\n"


def anonymous(n):
    """Brackets that are no nodes, and nodes without brackets, come now and then."""
    extra = {0: '"[ ["', 1: "( 1 [] )"}.get(n % 2500, "[ :deep [] ]")
    return f':e{n} {AT} {time_of(n)} .\n:e{n} {{ [] :text "{FILLER}" ; :has {extra} }}\n'


def quads(n):
    name = f"<http://example.org/e{n}>"
    lines = (f'<urn:r{n}> <urn:p{p}> "{FILLER[: 20 * p]}" {name} .\n' for p in range(3))
    return f"{name} {AT} {time_of(n)} .\n" + "".join(lines)


# Each of these makes a guess about the reader's state, or about where an event ends, wrong.
SURPRISES = [
    lambda n: f"PREFIX : <http://example.org/{n}/>\n",
    lambda n: f":a{n} {{ [] :value {n} }}\n",
    lambda n: f":bad{n} {{ :r :value nowhere:{n} }}\n",
    lambda n: f':long{n} {{ :r :text """' + "}\n:inner { :a :b :c\n}\n" * 3000 + '""" }\n',
    lambda n: "MESSAGE\n",
    lambda n: f":loose :value {n} .\n",
    time_after,
]


class SplitFile(CliTest):
    def check(self, text, status=0):
        self.assertGreater(len(text), 1 << 20)
        (self.folder / "stream").write_bytes(text.encode())
        arguments = ["run", "--query", self.file("q.rq", QUERY), "stream"]
        split = self.weir(*arguments, status=status)
        whole = self.start(*arguments, preexec_fn=use_one_core)
        output, errors = (each.decode() for each in whole.communicate())
        self.assertGreaterEqual(split.stdout.count("\n"), EVENTS)
        self.assertTrue(split.stdout == output, "the reports differ")
        self.assertEqual((whole.returncode, errors), (status, split.stderr))

    def test_each_framing(self):
        for framing in (time_before, time_after, anonymous, quads):
            with self.subTest(framing.__name__):
                self.check(HEAD + "".join(map(framing, range(EVENTS))))

    def test_an_error_keeps_its_line(self):
        text = HEAD + "".join(map(time_before, range(EVENTS))) + ":bad { :a :b }\n"
        self.check(text.replace("\n", "\r\n"), status=1)

    def test_wrong_guesses_change_nothing(self):
        draw = random.Random(1)
        parts = [time_before(n) for n in range(3 * EVENTS)]
        for surprise in SURPRISES * 2:
            n = draw.randrange(len(parts))
            parts[n] += surprise(n)
        self.check(HEAD + "".join(parts), status=1)
