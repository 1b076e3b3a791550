// Makes the calls that it reads, one a line, on the JavaScript client, and prints their outcomes.
import { createInterface } from "node:readline";
import { Client, WeirError } from "../../clients/javascript/weir.js";

const [url, token, retryFor] = process.argv.slice(2);
const client = new Client(url, { token, retryFor: Number(retryFor), timeout: Number(retryFor) });
let subscription;

async function call(method, text, options) {
  if (method === "subscribe") subscription = client.subscribe({ sparql: text ?? undefined, ...options });
  if (method === "subscribe" || method === "next") return (await subscription.next()).value;
  return method === "publish" ? client.publish(text, options) : client[method](text);
}

for await (const line of createInterface({ input: process.stdin })) {
  const outcome = await call(...JSON.parse(line)).catch((failure) =>
    failure instanceof WeirError ? { refused: failure.status } : "lost",
  );
  console.log(JSON.stringify(outcome ?? null));
}
await subscription?.return();
