// The console: one view at a time, chosen by the URL's fragment. Only that view asks for counts.
import { byId, tell } from "./dom";
import { refreshNetworkView } from "./network";
import { refreshPartsView } from "./parts";
import { refreshQueryView, startQueryView } from "./query";
import { type StatementSet, json } from "./server";
import { refreshSourcesView } from "./sources";
import { refreshStreamsView, startStreamsView } from "./streams";
import "./style.css";

const REFRESH_MILLISECONDS = 1000;

async function sets(): Promise<StatementSet[]> {
  return (await json<{ queries: StatementSet[] }>("queries?format=json")).queries;
}

const views = new Map<string, () => Promise<void>>([
  ["query", async () => refreshQueryView(await sets())],
  ["streams", refreshStreamsView],
  ["network", async () => refreshNetworkView(await sets())],
  ["sources", refreshSourcesView],
  ["parts", refreshPartsView],
]);

function viewName(): string {
  const wanted = location.hash.slice(1);
  return views.has(wanted) ? wanted : "query";
}

async function refresh(): Promise<void> {
  try {
    await views.get(viewName())?.();
    tell(byId("connection"), "");
  } catch (error) {
    tell(byId("connection"), error instanceof TypeError ? "The server does not answer." : error);
  }
}

function showView(): void {
  for (const name of views.keys()) byId(`${name}-view`).hidden = name !== viewName();
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a"))
    link.ariaCurrent = link.hash === `#${viewName()}` ? "page" : null;
  void refresh();
}

startQueryView();
startStreamsView();
addEventListener("hashchange", showView);
byId("network-set").onchange = refresh;
byId("pattern").onchange = refresh;
showView();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
  if (!document.hidden) await refresh();
}
