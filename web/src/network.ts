// The network view: a named set's nodes, laid out once, with counts that follow the server's.
import dagre from "@dagrejs/dagre";
import { byId, clipped, counted, setChoices, shape, tell } from "./dom";
import { type StatementSet, json, path, queryRoute } from "./server";

interface PlanNode {
  id: number;
  type: string;
  label: string;
  users: number;
  inputs: number[];
  rows?: number;
  statement?: string;
  role?: string;
}

const NODES_MAX = 300;
const BOX = { width: 230, height: 58 };
const LETTERS = 28;

const picture = byId<SVGElement>("network");
const choice = byId<HTMLSelectElement>("network-set");
const counts = new Map<number, SVGElement>();
let drawn = "";

function box(node: PlanNode, x: number, y: number): SVGElement {
  const count = shape("text", { x: 8, y: 50, class: "count" });
  counts.set(node.id, count);
  return shape(
    "g",
    {
      transform: `translate(${x - BOX.width / 2} ${y - BOX.height / 2})`,
      class: node.role ? "statement" : node.users > 1 ? "shared" : "",
    },
    shape("title", {}, `${node.role ?? node.label}\nused by ${counted(node.users, "statement")}`),
    shape("rect", { ...BOX, rx: 5 }),
    shape("text", { x: 8, y: 17, class: "kind" }, clipped(node.statement ?? node.type, LETTERS)),
    shape("text", { x: 8, y: 33 }, clipped(node.role ?? node.label, LETTERS)),
    count,
  );
}

function layOut(nodes: PlanNode[]): void {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 10, ranksep: 30, marginx: 2, marginy: 2 });
  for (const { id, inputs } of nodes) {
    graph.setNode(String(id), { ...BOX });
    for (const input of inputs) graph.setEdge(String(input), String(id), {});
  }
  dagre.layout(graph);
  counts.clear();
  const edges = graph.edges().map((edge) => {
    const points: { x: number; y: number }[] = graph.edge(edge).points;
    return shape("polyline", { points: points.map(({ x, y }) => `${x},${y}`).join(" ") });
  });
  const boxes = nodes.map((node) => box(node, graph.node(String(node.id)).x, graph.node(String(node.id)).y));
  picture.replaceChildren(...edges, ...boxes);
  for (const side of ["width", "height"] as const)
    picture.setAttribute(side, String(nodes.length ? graph.graph()[side] : 0));
}

function countOf(node: PlanNode, set: StatementSet | undefined): string {
  const statement = set?.statements.find(({ name }) => name === node.statement);
  if (!statement) return node.rows === undefined ? "" : `holds ${counted(node.rows, "row")}`;
  return statement.writes ? counted(statement.firings, "firing") : `${counted(statement.added, "row")} reported`;
}

export async function refreshNetworkView(sets: StatementSet[]): Promise<void> {
  setChoices(choice, sets.map((set) => set.name));
  const set = sets.find(({ name }) => name === choice.value);
  const { nodes } =
    set && !set.error_description
      ? await json<{ nodes: PlanNode[] }>(path(queryRoute(set.name, "/plan"), { format: "json" }))
      : { nodes: [] };
  const shown = nodes.length > NODES_MAX ? [] : nodes;
  const outline = JSON.stringify(shown.map((node) => ({ ...node, rows: 0 })));
  if (outline !== drawn) layOut(shown);
  drawn = outline;
  for (const node of shown) counts.get(node.id)?.replaceChildren(countOf(node, set));
  const about = shown === nodes ? "Rows flow to the right. Blue nodes are shared." : "That is too many to draw.";
  const summary = set ? `${counted(nodes.length, "node")}. ${about}` : "Save a query to see its network.";
  tell(byId("network-status"), set?.error_description ? new Error(set.error_description) : summary);
}
