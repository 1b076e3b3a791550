"""Makes the calls that it reads, one a line, on the Python client, and prints their outcomes."""

import asyncio
import dataclasses
import json
import sys

from weir import Client, WeirError


async def main(url, token, retry_for):
    client = Client(url, token=token, retry_for=float(retry_for), timeout=float(retry_for))
    subscription = None
    while line := await asyncio.to_thread(sys.stdin.readline):
        method, text, options = json.loads(line)
        try:
            if method == "subscribe":
                subscription = client.subscribe(text, **options)
            if method in ("subscribe", "next"):
                outcome = await anext(subscription)
            else:
                outcome = await getattr(client, method)(text, **options)
        except WeirError as refusal:
            outcome = {"refused": refusal.status}
        except OSError:
            outcome = "lost"
        print(json.dumps(outcome, default=dataclasses.asdict), flush=True)
    if subscription:
        await subscription.aclose()


asyncio.run(main(*sys.argv[1:]))
