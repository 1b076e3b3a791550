// rsp-js in process, with the command line and output of bench/drivers/driver.h.
//
// It reports only when a window closes, so "for each event" is a window of one millisecond.
import { once } from "node:events";
import { readFileSync, writeSync } from "node:fs";
import { createRequire } from "node:module";

// These are not installed for the type check, which therefore must not follow them.
const load = createRequire(import.meta.url);
const { DataFactory, Parser } = load("n3");
const { RSPEngine } = load("rsp-js");

/** @typedef {{value: string}} Term */
/** @typedef {{subject: Term, predicate: Term, object: Term, graph: Term}} Quad */
/** @typedef {{bindings: {get(name: string): Term}}} Result */

const [mode, eventsPath, , warmUp, queryPath, dataPath] = process.argv.slice(2);
const query = readFileSync(queryPath, "utf8");
const columns = (/SELECT \?(.*)/.exec(query)?.[1] ?? "").split(" ?");

/** @type {(path: string) => Quad[]} */
const parse = (path) => new Parser().parse(readFileSync(path, "utf8"));
const data = parse(dataPath);

/** @returns {Quad[][]} */
function readEvents() {
  /** @type {Map<string, Quad[]>} */
  const events = new Map();
  for (const quad of parse(eventsPath)) {
    events.set(quad.graph.value, [...(events.get(quad.graph.value) ?? []), quad]);
  }
  return [...events.values()];
}

/** @type {(events: Quad[][]) => Promise<string[]>} */
async function run(events) {
  /** @type {string[]} */
  const rows = [];
  const engine = new RSPEngine(query);
  engine.logger.info = () => {}; // or it appends to a file for each quad
  data.forEach((quad) => engine.addStaticData(quad));
  engine.register().on("RStream", (/** @type {Result} */ result) => {
    rows.push(columns.map((name) => result.bindings.get(name).value).join("\t") + "\n");
  });
  const stream = engine.getStream("http://example.org/stream0");
  // Two more elements, which match nothing, close the last windows.
  const other = DataFactory.namedNode("http://example.org/other");
  const closer = [DataFactory.quad(other, other, other)];
  for (const [time, event] of [...events, closer, closer].entries()) {
    event.forEach((quad) => stream.add(Object.assign(Object.create(quad), quad), time));
    await new Promise(setImmediate);
  }
  // It signals no end of a query: all are done when nothing is left to run.
  await once(process, "beforeExit");
  return rows;
}

console.log = console.debug = () => {}; // it prints several lines for each quad
const events = readEvents();
await run(events.slice(0, Number(warmUp)));
const timed = events.slice(Number(warmUp));
const start = process.cpuUsage();
const rows = await run(timed);
const { user, system } = process.cpuUsage(start);
const summary = { events: timed.length, rows: rows.length, seconds: (user + system) / 1e6, heap: 0 };
writeSync(1, (mode === "rows" ? rows.join("") : "") + JSON.stringify(summary) + "\n");
