"""The engines that are fed in process, and trials of them that are checked against a model."""

import json
import re
import shutil
import subprocess
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench.harness import (
    BUILD,
    ROOT,
    SCRATCH,
    Command,
    UnavailableError,
    agree,
    query_file,
    rooms_file,
    run,
    stream_file,
)
from bench.streams import Stream
from bench.workloads import Row, Workload

BENCH = ROOT / "bench"
JARS = Path("/usr/share/java")
JENA_JARS = """jena-arq jena-base jena-core jena-iri commons-codec commons-compress commons-csv
    commons-io commons-lang3 dexx.collection gson guava httpclient httpcore jackson-core
    jackson-databind jakarta.json-api jsonld-java protobuf slf4j-api slf4j-nop thrift
    titanium-json-ld"""


@cache
def jena() -> Command:
    classes = SCRATCH / "jena"
    # Debian's jar keeps Xerces' messages under a prefix where its classes do not look.
    prefix = "org/apache/jena/ext/"
    with zipfile.ZipFile(JARS / "jena-core.jar") as jar:
        for name in jar.namelist():
            if name.startswith(prefix + "xerces/") and name.endswith(".properties"):
                copy = classes / name.removeprefix(prefix)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(jar.read(name))
    path = ":".join([str(classes), *(f"{JARS / jar}.jar" for jar in JENA_JARS.split())])
    run(["javac", "-cp", path, "-d", classes, BENCH / "jena/Driver.java"])
    return ["java", "-XX:+UseSerialGC", "-Xms2g", "-cp", path, "Driver"]


@cache
def rsp_js() -> Command:
    if not shutil.which("npm"):
        raise UnavailableError("rsp-js needs npm")
    if not (BENCH / "rsp-js/node_modules/rsp-js").exists():
        subprocess.run(["npm", "install", "--silent"], cwd=BENCH / "rsp-js", check=True)
    return ["node", BENCH / "rsp-js/driver.js"]


@dataclass(frozen=True)
class Engine:
    name: str
    driver: Callable[[], Command]
    rules: Callable[[Workload], Path]


WEIR = Engine("weir", lambda: [BUILD / "bench-weir"], lambda w: query_file(w.name, w.text))
CLIPS = Engine("CLIPS", lambda: [BUILD / "bench-clips"], lambda w: BENCH / f"clips/{w.name}.clp")
JENA_RULES = Engine("Jena rules", jena, lambda w: BENCH / f"jena/{w.name}.rules")
JENA_QUERY = Engine("Jena re-query", jena, lambda w: BENCH / f"jena/{w.name}.rq")
RSP_JS = Engine("rsp-js", rsp_js, lambda w: BENCH / f"rsp-js/{w.name}.rq")


def thousandths(row: Row) -> tuple[int, ...]:
    """The small offset keeps a mean that lies exactly between two from being rounded both ways."""
    return tuple(round(value * 1000 + 1e-4) for value in row)


class Trial:
    """One engine on one workload. Making it checks every row; each later run checks their count."""

    def __init__(
        self, engine: Engine, workload: Workload, stream: Stream, warm_up: int, rooms: int = 0
    ) -> None:
        self.title = f"{engine.name} on {workload.label}"
        driver = engine.driver()
        data = rooms_file(rooms or stream.sensors)
        arguments: Command = [
            *(stream_file(stream), str(workload.streams), str(warm_up)),
            *(engine.rules(workload), data),
        ]
        self.timed: Command = [*driver, "time", *arguments]
        expected = Counter(thousandths(row) for n, row in workload.model(stream) if n >= warm_up)
        self.rows = expected.total()
        *lines, summary = run([*driver, "rows", *arguments]).output.splitlines()
        found = Counter(
            thousandths(tuple(map(float, re.sub(rb"http://\S+/[a-z]+", b"", line).split())))
            for line in lines
        )
        agree(f"{self.title}, rows too many", found - expected, Counter())
        agree(f"{self.title}, rows missing", expected - found, Counter())
        self.heap: int = json.loads(summary)["heap"]

    def rate(self) -> float:
        """Events a second of CPU time."""
        summary = json.loads(run(self.timed).output)
        agree(f"{self.title}, rows", summary["rows"], self.rows)
        return float(summary["events"] / summary["seconds"])

    def cost(self) -> float:
        """Nanoseconds an event."""
        return 1e9 / self.rate()
