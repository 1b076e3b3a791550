// The sources view: the entries that this server holds as a registry.
import { byId, counted, element, tableRow, tell } from "./dom";
import { json, path } from "./server";

interface Entry {
  endpoint: string;
  title?: string;
  classes: string[];
  properties: string[];
  streams: string[];
  expires_in: number;
}

interface Answer {
  version: string;
  private: number;
  entries: Entry[];
}

const ENTRIES_SHOWN = 200;
const TERMS_SHOWN = 20;
let shownVersion = "";

function terms(iris: string[]): Node {
  const shown = iris.slice(0, TERMS_SHOWN).map((iri) => element("div", {}, iri));
  const more = iris.length - shown.length;
  return element("div", {}, ...shown, more ? element("i", {}, `and ${more} more`) : "");
}

/** Endpoints are strangers' text, so they are shown and not linked. */
function describe({ endpoint, title, classes, properties, streams }: Entry): HTMLTableRowElement {
  const source = element("div", {}, element("b", {}, title ? `${title}\n` : ""), endpoint);
  return tableRow("td", [source, terms(classes), terms(properties), terms(streams), ""]);
}

function draw({ version, entries, private: sealed }: Answer): void {
  const table = byId<HTMLTableElement>("sources");
  const shown = entries.slice(0, ENTRIES_SHOWN);
  // Rows that are left alone keep their selection.
  if (version !== shownVersion)
    table.replaceChildren(
      tableRow("th", ["Source", "Classes", "Properties", "Streams", "Lease ends in"]),
      ...shown.map(describe),
    );
  shownVersion = version;
  shown.forEach((entry, i) => table.rows[i + 1]?.cells[4]?.replaceChildren(`${Math.ceil(entry.expires_in)} s`));
  const notes = [`${counted(entries.length, "source")}.`];
  if (shown.length < entries.length) notes.push(`The first ${shown.length} are shown.`);
  if (sealed) notes.push(`Private entries, which this server cannot read: ${sealed}.`);
  tell(byId("sources-status"), notes.join(" "));
}

export async function refreshSourcesView(): Promise<void> {
  const pattern = byId<HTMLInputElement>("pattern").value;
  try {
    const answer = await json<Answer>(path("registry/find", pattern.trim() ? { pattern } : {}));
    if (pattern === byId<HTMLInputElement>("pattern").value) draw(answer);
  } catch (error) {
    if (!pattern.trim() || error instanceof TypeError) throw error;
    tell(byId("sources-status"), error);
  }
}
