// The rows on show, and their chart.
import { Chart } from "./chart";
import { byId, clipped, counted, element, tableRow, throttled } from "./dom";
import type { Notification, Results } from "./server";
import { type Row, type Term, compareTerms, secondsOf, textOf } from "./terms";
import { whyButton } from "./why";

const SHOWN_MAX = 500;
const CELL_LETTERS_MAX = 2000;

const chart = new Chart(byId("chart"));
let columns: string[] = [];
/** A multiset, by the rows' text. */
const current = new Map<string, Row[]>();
/** In modes that report rows and never take them back: the latest, oldest first. */
let log: { row: Row; time: string }[] | undefined;
let logged = 0;
/** The IRIs of rows, if the statement has lineage. */
const entities = new WeakMap<Row, string>();
let order: { column: string; sign: number } | undefined;
let extentNote = "";
let isLive = false;

function keyOf(row: Row): string {
  return JSON.stringify(columns.map((column) => row[column]));
}

function insert(row: Row): void {
  const key = keyOf(row);
  if (!current.get(key)?.push(row)) current.set(key, [row]);
}

function remove(row: Row): void {
  const key = keyOf(row);
  current.get(key)?.pop();
  if (!current.get(key)?.length) current.delete(key);
}

function cell(term: Term | undefined): HTMLElement {
  const title = term?.type === "uri" ? term.value : (term?.["xml:lang"] ?? term?.datatype ?? "");
  return element("span", { title }, clipped(textOf(term), CELL_LETTERS_MAX));
}

function heading(column: string): HTMLElement {
  const sign = order?.column === column ? order.sign : 0;
  const onclick = (): void => {
    order = { column, sign: sign > 0 ? -1 : 1 };
    draw();
  };
  return element("button", { className: "link", onclick }, column + (sign ? (sign > 0 ? " ▲" : " ▼") : ""));
}

function draw(): void {
  const entries = log ? [...log].reverse() : [...current.values()].flat().map((row) => ({ row, time: "" }));
  const rows = entries.map(({ row }) => row);
  const timeColumn = Chart.timeColumn(columns, rows);
  if (timeColumn) {
    chart.clear();
    chart.add(columns, rows);
  }
  chart.draw();
  const sorting = order ?? (isLive && !log && timeColumn ? { column: timeColumn, sign: -1 } : undefined);
  if (sorting) {
    const { column, sign } = sorting;
    entries.sort((a, b) => sign * compareTerms(a.row[column], b.row[column]));
  }
  const lines = entries.slice(0, SHOWN_MAX).map(({ row, time }) => {
    const entity = entities.get(row);
    const cells = columns.map((column) => cell(row[column]));
    return tableRow("td", [...(log ? [time] : []), ...cells, entity ? whyButton(entity) : ""]);
  });
  const headings = [...(log ? ["reported"] : []), ...columns.map(heading), ""];
  byId("rows").replaceChildren(...(columns.length ? [tableRow("th", headings), ...lines] : []));
  const total = log ? logged : entries.length;
  const part = total > lines.length ? `, ${lines.length} shown` : "";
  byId("extent").textContent = columns.length ? counted(total, "row") + part + extentNote : extentNote;
}

// A row that is replaced between the press and the release would swallow the click.
let isPressed = false;
byId("rows").addEventListener("pointerdown", () => (isPressed = true));
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (isPressed = false));
const drawSoon: () => void = throttled(() => (isPressed ? drawSoon() : draw()));

export function clearResult(): void {
  columns = [];
  current.clear();
  chart.clear();
  log = order = undefined;
  logged = 0;
  isLive = false;
  extentNote = "";
  drawSoon();
}

export function showAnswer(answer: Results): void {
  clearResult();
  columns = answer.results ? (answer.head.vars ?? []) : ["answer"];
  const rows = answer.results?.bindings ?? [{ answer: { type: "literal", value: String(answer.boolean) } }];
  rows.forEach(insert);
}

export function showDocument(text: string): void {
  showAnswer({ head: { vars: ["graph"] }, results: { bindings: [] } });
  for (const value of text.split("\n").filter(Boolean)) insert({ graph: { type: "literal", value } });
}

export function showNotification(notification: Notification): void {
  const { mode, time, addedResults, removedResults } = notification;
  if (notification.sequence === 0 || notification.restart) clearResult();
  columns = addedResults.head.vars ?? [];
  const added = addedResults.results?.bindings ?? [];
  const removed = removedResults.results?.bindings ?? [];
  isLive = true;
  added.forEach((row, i) => {
    const entity = notification.entities?.added[i];
    if (entity) entities.set(row, entity);
  });
  if (mode === "changes" || mode === "rstream") {
    if (mode === "rstream") current.clear();
    else removed.forEach(remove);
    added.forEach(insert);
  } else {
    const reported = mode === "dstream" ? added.concat(removed) : added;
    logged += reported.length;
    log = (log ?? []).concat(reported.map((row) => ({ row, time: time ?? "" }))).slice(-SHOWN_MAX);
  }
  const datatype = "http://www.w3.org/2001/XMLSchema#dateTime";
  chart.add(columns, added, secondsOf({ type: "literal", value: time ?? "", datatype }));
  extentNote = columns.length ? (time ? `, as of ${time}` : "") : String(current.size > 0);
  drawSoon();
}
