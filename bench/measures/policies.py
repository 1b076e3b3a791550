"""How much of their speed the four workloads keep when they run as an agent under a policy."""

from bench.harness import (
    Command,
    Options,
    agree,
    at_least,
    digest,
    run,
    sample,
    scratch_file,
    table,
)
from bench.measures.provenance import command
from bench.streams import PREFIXES, Stream
from bench.workloads import MAIN, Workload

AGENT = "http://example.org/ann"

# A query about the agent makes a policy depend on the data, as any on a server may come to.
COMMON = f"""{PREFIXES}
PREFIX acl: <http://www.w3.org/ns/auth/acl#>
PREFIX ppo: <http://vocab.deri.ie/ppo#>
:staff ppo:hasAccessQuery "ASK {{ FILTER NOT EXISTS {{ ?agent a <urn:example:Guest> }} }}" .
[] a ppo:PrivacyPreference ; ppo:hasAccess acl:Read ; ppo:hasAccessSpace :staff ;
  ppo:appliesToNamedGraph <urn:weir:defaultGraph> .
[] a ppo:PrivacyPreference ; ppo:hasNoAccess acl:Read ; ppo:hasAccessSpace :staff ;
  ppo:hasCondition [ ppo:hasProperty sosa:observedProperty ] .
[] a ppo:PrivacyPreference ; ppo:hasAccess acl:Read ; ppo:hasAccessSpace :staff ;
  <urn:weir:appliesToStream> :stream0, :stream1 """

POLICIES = {
    "by stream and property": COMMON + ".\n",
    "by class too": COMMON + "; ppo:hasCondition [ ppo:classAsSubject sosa:Observation ] .\n",
}


def as_agent(plain: Command, name: str) -> Command:
    file = scratch_file(f"policy-{digest(POLICIES[name].encode())}.ttl", [POLICIES[name]])
    return [*plain, "--policy", file, "--agent", AGENT]


def speeds(workload: Workload, options: Options) -> list[object]:
    plain = command(workload, Stream(options.events(200_000)))
    first, second = (as_agent(plain, name) for name in POLICIES)
    rows = run(plain).output
    for restricted in (first, second):
        agree("the same rows under the policy", run(restricted).output == rows, True)
    free, *others = sample(
        options, lambda: run(plain).cpu, lambda: run(first).cpu, lambda: run(second).cpu
    )
    shares = [free / other for other in others]
    return [workload.label, free, *shares, at_least(min(share.median for share in shares), 0.8)]


def measure(options: Options) -> str:
    head = ["Whole run", "CPU seconds", *(f"Speed kept, {name}" for name in POLICIES), "Target"]
    return table(head, [speeds(workload, options) for workload in MAIN])
