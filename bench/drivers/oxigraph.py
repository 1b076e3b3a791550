"""Times pyoxigraph's in-memory store, with the arguments and output of bench/drivers/store.c."""

import json
import os
import sys
import time

from pyoxigraph import QueryResultsFormat, QuerySolutions, Store

SECONDS_A_QUERY = 0.2


def main() -> None:
    start = time.process_time()
    store = Store()
    store.bulk_load(path=sys.argv[1])
    seconds = time.process_time() - start
    print(json.dumps({"seconds": seconds, "quads": len(store)}))
    for query in sys.argv[2:]:
        start, runs, rows = time.process_time(), 0, b""
        while time.process_time() - start < SECONDS_A_QUERY:
            solutions = store.query(query)
            assert isinstance(solutions, QuerySolutions)
            rows = solutions.serialize(format=QueryResultsFormat.TSV) or b""
            runs += 1
        seconds = (time.process_time() - start) / runs
        print(json.dumps({"seconds": seconds, "rows": rows.decode()}))
    sys.stdout.flush()
    os._exit(0)  # freeing a large store takes long, and is not measured


if __name__ == "__main__":
    main()
