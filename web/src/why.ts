// A result's provenance, as the server's tree of what it derives from.
import { byId, element, tell } from "./dom";
import { call, path } from "./server";

async function explain(iri: string): Promise<void> {
  const tree = byId("why-tree");
  tell(tree, "Working…");
  byId<HTMLDialogElement>("why").showModal();
  try {
    tell(tree, await (await call(path("provenance/why", { iri, format: "text" }))).text());
  } catch (error) {
    tell(tree, error);
  }
}

export function whyButton(entity: string): HTMLElement {
  const title = "Where this row came from";
  return element("button", { className: "link", title, onclick: () => explain(entity) }, "why");
}
