// The parts view: this node's share of the global queries, with what each has measured.
import { byId, counted, tableRow, tell } from "./dom";
import { json } from "./server";

interface Outlet {
  part: string;
  remote: boolean;
  sent: number;
  queued: number;
  lost: number;
  trouble: string | null;
}

interface Part {
  part: string;
  label: string | null;
  failure: string | null;
  milliseconds: number;
  sources: { events: number }[];
  inlets: { events: number; waiting: number }[];
  outputs: { events: number; outlets: Outlet[] }[];
}

const HEADINGS = ["part", "runs", "in", "per second", "out", "per second", "sent away", "state"];

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

function stateOf({ failure, inlets }: Part, outlets: Outlet[]): string {
  const failing = outlets.find((outlet) => outlet.trouble);
  const lost = sum(outlets.map((outlet) => outlet.lost));
  const waiting = sum(inlets.map((inlet) => inlet.waiting));
  if (failure) return `stopped: ${failure}`;
  if (failing) return `holds ${failing.queued} for ${failing.part}: ${failing.trouble}`;
  if (lost) return `has lost ${counted(lost, "event")}`;
  return waiting ? `running, ${waiting} waiting` : "running";
}

/** Rates are over the streams' own time, as `weir status` keeps them for the next plan. */
function rowOf(part: Part): HTMLTableRowElement {
  const outlets = part.outputs.flatMap((output) => output.outlets);
  const taken = sum([...part.sources, ...part.inlets].map((input) => input.events));
  const made = part.outputs.length ? sum(part.outputs.map((output) => output.events)) : taken;
  const sent = sum(outlets.map((outlet) => (outlet.remote ? outlet.sent : 0)));
  const cells = [taken, made].flatMap((events) => [
    events.toLocaleString("en"),
    part.milliseconds ? ((events * 1000) / part.milliseconds).toFixed(2) : "",
  ]);
  return tableRow("td", [part.part, part.label ?? "", ...cells, sent.toLocaleString("en"), stateOf(part, outlets)]);
}

export async function refreshPartsView(): Promise<void> {
  const { parts } = await json<{ parts: Part[] }>("parts");
  tell(byId("parts-status"), `weir deploy has put ${counted(parts.length, "part")} on this node.`);
  byId("parts").replaceChildren(...(parts.length ? [tableRow("th", HEADINGS), ...parts.map(rowOf)] : []));
}
