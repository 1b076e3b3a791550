// The query view: run once, leave standing, or keep on the server under a name.
import { byId, element, setChoices, tell } from "./dom";
import { createEditor } from "./editor";
import { clearResult, showAnswer, showDocument, showNotification } from "./result";
import { type StatementSet, call, check, followWithToken, json, path, queryRoute, subscribe } from "./server";
import { usePrefixesOf } from "./terms";

const FIRST_TEXT = `# Run a query once, or leave it standing to watch its result change.
SELECT ?subject ?property ?value {
  ?subject ?property ?value
} LIMIT 100
`;
const EXPORTS = { page: "html", CSV: "spreadsheet", wiki: "wiki", SVG: "svg" };
const GRAPH_EXPORTS = { text: "text", PNG: "png", SVG: "svg" };

const status = byId("query-status");
const named = byId<HTMLSelectElement>("named");
const name = byId<HTMLInputElement>("name");
const statement = byId<HTMLSelectElement>("statement");
const stopButton = byId<HTMLButtonElement>("stop");
let activity = new AbortController();
let opened: StatementSet | undefined;

function stop(): void {
  activity.abort();
  stopButton.disabled = true;
}

/** Makes a handler that ends what was going on, and tells of a failure. */
function action(act: (signal: AbortSignal) => Promise<void> | void): () => void {
  return async () => {
    stop();
    const { signal } = (activity = new AbortController());
    stopButton.disabled = false;
    statement.hidden = true;
    byId("exports").replaceChildren();
    tell(status, "Working…");
    try {
      await act(signal);
    } catch (error) {
      if (signal.aborted) return;
      stop();
      tell(status, error);
    }
  };
}

function finish(message: string): void {
  stop();
  tell(status, message);
}

function takeText(): string {
  const text = editor.state.doc.toString();
  sessionStorage.setItem("text", text);
  usePrefixesOf(text);
  return text;
}

function watch(wish: Record<string, string>, signal: AbortSignal, warnings: string[] = []): void {
  clearResult();
  subscribe(wish, signal, {
    notify(notification) {
      if (notification.sequence === 0)
        tell(status, ["Standing.", ...warnings, ...(notification.warnings ?? [])].join("\n"));
      showNotification(notification);
    },
    fail(error) {
      stop();
      tell(status, error);
    },
  });
}

const run = action(async (signal) => {
  const body = takeText();
  const { remarks, statements, stands } = await check(body);
  const error = remarks.find((remark) => !remark.warning);
  if (error) throw new Error(`${error.line}:${error.column}: ${error.message}`);
  if (stands) return watch({ sparql: body }, signal, ["This language has no queries that run once."]);
  const writes = statements.some((each) => each.writes);
  const isGraph = statements[0]?.graph;
  const headers = { "Content-Type": `application/sparql-${writes ? "update" : "query"}` };
  const started = performance.now();
  const url = writes ? "update" : path("query", { format: isGraph ? "nquads" : "json" });
  const response = await call(url, { method: "POST", headers, body, signal });
  if (writes) clearResult();
  else if (isGraph) showDocument(await response.text());
  else showAnswer(await response.json());
  finish(`${writes ? "Updated" : "Ran"} in ${Math.round(performance.now() - started)} ms.`);
});

const stand = action((signal) => watch({ sparql: takeText() }, signal));

function watchStatement(set: StatementSet, signal: AbortSignal, warnings?: string[]): void {
  if (set.error_description) throw new Error(set.error_description);
  setChoices(statement, set.statements.filter((each) => each.mode).map((each) => each.name));
  statement.hidden = statement.length < 2;
  if (!statement.length) {
    clearResult();
    finish(["Its rules are running. None of its statements reports rows.", ...(warnings ?? [])].join("\n"));
    return;
  }
  const isGraph = set.statements.find((each) => each.name === statement.value)?.shows === "provenance_graph";
  const links = Object.entries(isGraph ? GRAPH_EXPORTS : EXPORTS).map(([label, format]) => {
    const href = path(queryRoute(set.name, "/results"), { statement: statement.value, format });
    const link = element("a", { href, target: "_blank" }, label);
    followWithToken(link, statement.value, (error) => tell(status, error));
    return link;
  });
  byId("exports").replaceChildren(...links);
  watch({ query: set.name, statement: statement.value }, signal, warnings);
}

async function open(setName: string, signal: AbortSignal, warnings?: string[]): Promise<void> {
  opened = await json<StatementSet>(path(queryRoute(setName), { format: "json" }), { signal });
  if (opened.text !== editor.state.doc.toString())
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: opened.text } });
  name.value = setName;
  history.replaceState(null, "", `${path("", { query: setName })}${location.hash}`);
  takeText();
  watchStatement(opened, signal, warnings ?? opened.warnings);
}

function chosenName(): string {
  if (!name.value.trim()) throw new Error("Give the query a name.");
  return name.value.trim();
}

/** The parameters of the set that is open, for as long as the editor goes by its name. */
function settings(): URLSearchParams {
  const parameters = Object.entries(opened?.name === name.value.trim() ? opened.parameters : {});
  return new URLSearchParams(parameters.map((pair) => ["set", pair.join("=")]));
}

const save = action(async (signal) => {
  const setName = chosenName();
  const options = { method: "PUT", body: takeText() };
  const { warnings } = await json<{ warnings?: string[] }>(queryRoute(setName, `?${settings()}`), options);
  await open(setName, signal, warnings);
});

const remove = action(async () => {
  const setName = chosenName();
  await call(queryRoute(setName), { method: "DELETE" });
  history.replaceState(null, "", location.pathname);
  clearResult();
  finish(`Deleted ${setName}. Its text is still in the editor.`);
});

const editor = createEditor(byId("editor"), sessionStorage.getItem("text") ?? FIRST_TEXT, settings, {
  "Mod-Enter": run,
  "Mod-Shift-Enter": stand,
});

export function startQueryView(): void {
  byId("run").onclick = run;
  byId("stand").onclick = stand;
  byId("save").onclick = save;
  byId("delete").onclick = remove;
  stopButton.onclick = () => finish("Stopped.");
  named.onchange = action((signal) => {
    const chosen = named.value;
    named.value = "";
    return open(chosen, signal);
  });
  statement.onchange = action((signal) => opened && watchStatement(opened, signal));
  const wanted = new URLSearchParams(location.search).get("query");
  if (wanted) action((signal) => open(wanted, signal))();
}

export function refreshQueryView(sets: StatementSet[]): void {
  setChoices(named, sets.map((set) => set.name), "Open a named query…");
}
