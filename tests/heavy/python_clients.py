"""Drives SPARQLWrapper or websockets against a server, and prints what it saw as JSON.

Debian's packages of both are for Debian's own Python, which need not be the one of the tests.
"""

import asyncio
import json
import sys


def sparql_wrapper(url, token):
    import SPARQLWrapper as wrapper

    def run(text, method=wrapper.GET, form=wrapper.URLENCODED, result=wrapper.XML):
        client = wrapper.SPARQLWrapper(url + "/sparql", returnFormat=result)
        client.setCredentials("anyone", token)
        client.setQuery(text)
        client.setMethod(method)
        client.setRequestMethod(form)
        return client.query()

    run('INSERT DATA { <http://example.org/s> <http://example.org/p> "é" }', wrapper.POST)
    select = "SELECT ?v\nWHERE { ?s ?p ?v }"
    direct = run(select, wrapper.POST, wrapper.POSTDIRECTLY, wrapper.JSON).convert()
    return {
        "xml": run(select).convert().getElementsByTagName("literal")[0].firstChild.data,
        "json": direct["results"]["bindings"][0]["v"]["value"],
        "csv": run(select, result=wrapper.CSV).convert().decode().split(),
        "graph": [str(value) for _, _, value in run("CONSTRUCT WHERE { ?s ?p ?o }").convert()],
    }


async def web_sockets(url):
    from websockets import connect

    url = url.replace("http", "ws")
    async with connect(url + "/subscribe") as subscriber, connect(url + "/publish") as publisher:
        query = "SELECT ?v { STREAM weir:input { ?s ?p ?v } }"
        await subscriber.send(json.dumps({"subscribe": {"sparql": query}}))
        await subscriber.recv()
        await publisher.send(["<a:e> { <a:s> ", "<a:p> 7 }"])
        await (await subscriber.ping())
        seen = {"events": json.loads(await publisher.recv())["ack"]["events"]}
        results = json.loads(await subscriber.recv())["notification"]["addedResults"]["results"]
    return {**seen, "value": results["bindings"][0]["v"]["value"], "closed": subscriber.close_code}


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    seen = (
        asyncio.run(web_sockets(*arguments)) if name == "websockets" else sparql_wrapper(*arguments)
    )
    print(json.dumps(seen))
