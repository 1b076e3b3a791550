// Drives sepa-js against the port in the first argument, and prints what it saw as JSON.
const { once } = require("node:events");
const { SEPA } = require("@arces-wot/sepa-js");

const port = Number(process.argv[2]);
const client = new SEPA({
  host: "127.0.0.1",
  sparql11protocol: { protocol: "http", port, query: { path: "/query" }, update: { path: "/update" } },
  sparql11seprotocol: { protocol: "ws", availableProtocols: { ws: { port, path: "/subscribe" } } },
  options: { headers: { "X-Leaks-Into-Requests": "yes" } },
});
const values = (results) => results.results.bindings.map((row) => row.v.value);

async function main() {
  const seen = {};
  await client.update('INSERT DATA { <a:s> <a:p> "first" }');
  seen.query = values(await client.query("SELECT ?v { ?s ?p ?v }"));

  const subscription = client.subscribe("SELECT ?v { ?s ?p ?v }");
  seen.subscribed = values((await once(subscription, "subscribed"))[0].addedResults);
  const [[change]] = await Promise.all([
    once(subscription, "notification"),
    client.update('DELETE { ?s ?p ?v } INSERT { ?s ?p "second" } WHERE { ?s ?p ?v }'),
  ]);
  seen.added = values(change.addedResults);
  seen.removed = values(change.removedResults);

  const wrong = client.subscribe("SELECT nonsense");
  seen.error = (await once(wrong, "error"))[0].status_code;
  wrong.kill();
  subscription.unsubscribe();
  await once(subscription, "unsubscribed");
  console.log(JSON.stringify(seen));
  // Once a socket has had two subscriptions, the library reopens it for ever.
  process.exit(0);
}

main();
