"""Random graph patterns, each with its text and its meaning, straight from SPARQL's definitions.

A pattern is a pair of its text and a function from a Scope to a list of solutions. Nothing here is
optimised, so it judges the optimiser. Terms are integers, or strings for IRIs.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

NODES = ["a", "b", "g", 1, 2]
PREDICATES = ["p", "q"]
GRAPHS = ["g", "h"]
VARIABLES = ["?w", "?x", "?y", "?z"]


@dataclass(frozen=True)
class Scope:
    dataset: dict  # from a graph's name, or None, to its triples
    graph: str | None
    constants: dict  # what an EXISTS substitutes

    def triples(self):
        return self.dataset.get(self.graph, ())


def spell(term):
    return str(term) if isinstance(term, int) or term.startswith("?") else f"<urn:{term}>"


def values_text(names, rows):
    texts = ["(" + " ".join("UNDEF" if t is None else spell(t) for t in row) + ")" for row in rows]
    return f"VALUES ({' '.join(names)}) {{ {' '.join(texts)} }}"


def rank(term):
    return (0, 0) if term is None else (1, term) if isinstance(term, str) else (2, term)


def is_variable(atom):
    return isinstance(atom, str) and atom.startswith("?")


def compatible(a, b):
    return all(b.get(name, term) == term for name, term in a.items())


def join(left, right):
    return [a | b for a in left for b in right if compatible(a, b)]


def match(atoms, tuples, scope):
    """The solutions that turn the atoms into one of the tuples. None in a tuple is UNDEF."""
    atoms = [scope.constants.get(atom, atom) for atom in atoms]
    solutions = []
    for terms in tuples:
        row = {}
        pairs = [(atom, term) for atom, term in zip(atoms, terms, strict=True) if term is not None]
        if all((row.setdefault(a, t) if is_variable(a) else a) == t for a, t in pairs):
            solutions.append(row)
    return solutions


def closure(pairs):
    pairs = set(pairs)
    while more := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs |= more
    return pairs


class Generator:
    def __init__(self, random):
        self.random = random
        self.pick = random.choice
        self.made = 0

    def dataset(self):
        def triple():
            return self.pick(NODES[:3]), self.pick(PREDICATES), self.pick(NODES)

        return {g: {triple() for _ in range(self.pick([3, 10, 20]))} for g in [None, *GRAPHS]}

    def atom(self, constants, chance=0.25):
        return self.pick(constants if self.random.random() < chance else VARIABLES)

    def fresh(self):
        self.made += 1
        return f"?v{self.made}"

    def triple(self, _depth):
        atoms = [self.atom(NODES[:3], 0.15), self.atom(PREDICATES, 0.85), self.atom(NODES)]
        return " ".join(map(spell, atoms)) + " .", lambda s: match(atoms, s.triples(), s)

    def route(self, depth):
        """A path's text, and a function from triples and nodes to the pairs that it links."""
        kind = self.pick("ll!^/|?*+" if depth else "l")
        link = self.pick(PREDICATES)
        if kind in "l!":
            return kind.strip("l") + spell(link), lambda triples, _: [
                (s, o) for s, p, o in triples if (p == link) == (kind == "l")
            ]
        (a, first), (b, second) = self.route(depth - 1), self.route(depth - 1)

        def pairs(triples, nodes):
            left, right = first(triples, nodes), second(triples, nodes)
            if kind == "^":
                return [(o, s) for s, o in left]
            if kind == "/":
                return [(s, o) for s, m in left for n, o in right if m == n]
            if kind == "|":
                return left + right
            reached = set(left) if kind == "?" else closure(left)
            return list(reached | {(node, node) for node in nodes if kind != "+"})

        texts = {"^": f"^({a})", "/": f"({a}/{b})", "|": f"({a}|{b})"}
        return texts.get(kind, f"({a}){kind}"), pairs

    def path(self, _depth):
        """Its ends are tied to nodes of the graph, where the meaning of an empty route is plain."""
        atoms = [self.atom(NODES[:3]), self.atom(NODES)]
        text, pairs = self.route(3)

        def evaluate(scope):
            nodes = {term for s, _, o in scope.triples() for term in (s, o)}
            return match(atoms, pairs(scope.triples(), nodes), scope)

        start, end = map(spell, atoms)
        guards = [
            f"FILTER EXISTS {{ {{ {t} ?any [] }} UNION {{ [] ?any {t} }} }}" for t in (start, end)
        ]
        return f"{{ {start} {text} {end} {' '.join(guards)} }}", evaluate

    def values(self, _depth):
        names = self.random.sample(VARIABLES, 2)
        rows = [
            [self.pick([None, None, *NODES]) for _ in names] for _ in range(self.pick([0, 2, 9]))
        ]
        return values_text(names, rows), lambda s: match(names, rows, s)

    def test(self, depth):
        """A condition's text, and a function of a row and a scope that gives None on failure."""
        kind = self.pick(["=", "=", "!=", "bound", "!", "&&", "||", *["exists"] * 2 * (depth > 0)])
        a, b = self.pick(VARIABLES), self.atom(NODES, 0.5)
        if kind == "exists":
            text, inner = self.group(depth - 1)
            return f"EXISTS {text}", lambda row, s: bool(
                inner(replace(s, constants=s.constants | row))
            )
        if kind == "bound":
            return f"BOUND({a})", lambda row, s: a in row or a in s.constants
        if kind in ("=", "!="):

            def compare(row, scope):
                x, y = ((scope.constants | row).get(t) if is_variable(t) else t for t in (a, b))
                return None if x is None or y is None else (x == y) == (kind == "=")

            return f"({a} {kind} {spell(b)})", compare
        if depth < -1:
            return "true", lambda row, s: True
        (first, left), (second, right) = self.test(depth - 1), self.test(depth - 1)
        if kind == "!":
            return f"!({first})", lambda row, s: {True: False, False: True}.get(left(row, s))

        def combine(row, scope):
            both, decisive = (left(row, scope), right(row, scope)), kind == "||"
            return decisive if decisive in both else None if None in both else not decisive

        return f"({first} {kind} {second})", combine

    def union(self, depth):
        (a, left), (b, right) = self.group(depth - 1), self.group(depth - 1)
        return f"{a} UNION {b}", lambda s: left(s) + right(s)

    def graph(self, depth):
        name = self.atom(GRAPHS)
        text, inner = self.group(depth - 1)
        return f"GRAPH {spell(name)} {text}", lambda s: [
            row
            for graph in GRAPHS
            for row in join(match([name], [[graph]], s), inner(replace(s, graph=graph)))
        ]

    def bind(self, depth):
        """In a subquery, so that the variable bound is surely new to its group."""
        target, source = self.random.sample(VARIABLES, 2)
        text, inner = self.projected([source], depth)
        return f"{{ {{ SELECT {source} {text} }} BIND({source} AS {target}) }}", lambda s: [
            row | bound
            for row in inner(s)
            for bound in match([target], [[(s.constants | row).get(source)]], s)
        ]

    def projected(self, names, depth):
        text, inner = self.group(depth - 1)

        def evaluate(scope):
            constants = {n: t for n, t in scope.constants.items() if n in names}
            rows = inner(replace(scope, constants=constants))
            return [{n: t for n, t in row.items() if n in names} for row in rows]

        return text, evaluate

    def select(self, depth):
        names = self.random.sample(VARIABLES, self.pick([1, 2, 3]))
        text, inner = self.projected(names, depth)
        distinct, skip, limit = self.pick([0, 1]), self.pick([0, 0, 0, 1]), self.pick([99999, 1, 3])
        key = self.pick([None, *names])

        def evaluate(scope):
            rows = inner(scope)
            if distinct:
                rows = [row for i, row in enumerate(rows) if row not in rows[:i]]
            rows.sort(key=lambda row: [rank(row.get(name)) for name in names])
            rows.sort(key=lambda row: rank(row.get(key)), reverse=True)
            return rows[skip : skip + limit]

        modifiers = f"ORDER BY DESC({key}) " * bool(key) + f"LIMIT {limit} " * (limit < 99999)
        head = "SELECT " + "DISTINCT " * distinct + " ".join(names)
        return f"{{ {head} {text} {modifiers} OFFSET {skip} }}", evaluate

    def count(self, depth):
        result, *keys = self.random.sample(VARIABLES, self.pick([1, 2, 3]))
        text, inner = self.projected(keys, depth)
        hidden = self.fresh()

        def evaluate(scope):
            counts = defaultdict(int, {} if keys else {(): 0})
            for row in inner(scope):
                counts[tuple(row.get(key) for key in keys)] += 1
            return match([*keys, result], [(*k, n) for k, n in counts.items()], scope)

        listed = " ".join(keys)
        counted = f"SELECT {listed} (COUNT(*) AS {hidden}) {text} " + f"GROUP BY {listed}" * bool(
            keys
        )
        return f"{{ SELECT {listed} ({hidden} AS {result}) {{ {counted} }} }}", evaluate

    def unfiltered(self, depth):
        """The elements of a group, and the conditions that apply to all of it."""
        simple = [self.triple] * 7 + [self.path, self.values]
        nested = [self.group, self.union, self.graph, self.bind, self.select, self.count]
        texts, steps, tests = [], [], []
        for _ in range(self.pick([1, 1, 2, 2, 3])):
            kind = self.pick(["join"] * 4 + ["OPTIONAL", "OPTIONAL", "MINUS"] * (depth > 0))
            if kind == "join":
                text, evaluate = self.pick(simple + nested * (depth > 0))(depth)
                steps.append((kind, evaluate, []))
            elif kind == "MINUS":
                text, evaluate = self.group(depth - 1)
                steps.append((kind, evaluate, []))
            else:
                text, *rest = self.unfiltered(depth - 1)
                steps.append((kind, *rest))
            texts.append(text if kind == "join" else f"{kind} {text}")
        if self.random.random() < 0.3:
            text, test = self.test(depth)
            texts.insert(self.random.randint(0, len(texts)), f"FILTER({text})")
            tests.append(test)

        def evaluate(scope):
            rows = [{}]
            for kind, operand, conditions in steps:
                rows = apply(kind, rows, operand(scope), conditions, scope)
            return rows

        return "{ " + " ".join(texts) + " }", evaluate, tests

    def group(self, depth):
        text, evaluate, tests = self.unfiltered(depth)
        return text, lambda s: passing(evaluate(s), tests, s)

    def under_bindings(self, depth):
        """A pattern that runs once for each row of a table, with that row's values at hand."""
        rows = [[self.pick([None, *NODES]) for _ in VARIABLES] for _ in range(self.pick([1, 1, 4]))]
        text, inner = self.pick([self.group, self.group, self.select, self.count])(depth)
        return f"{{ {values_text(VARIABLES, rows)} OPTIONAL {{ {text} }} }}", lambda s: apply(
            "OPTIONAL", match(VARIABLES, rows, s), inner(s), [], s
        )


def passing(rows, tests, scope):
    return [row for row in rows if all(test(row, scope) for test in tests)]


def apply(kind, left, right, tests, scope):
    if kind == "join":
        return join(left, right)
    if kind == "MINUS":
        return [a for a in left if not any(a.keys() & b.keys() and compatible(a, b) for b in right)]
    return [row for a in left for row in passing(join([a], right), tests, scope) or [a]]
