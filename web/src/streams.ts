// The streams view: rates, the latest events of one stream, and publishing files.
import { byId, clipped, counted, element, tableRow, tell, throttled } from "./dom";
import { type Notification, json, path, subscribe } from "./server";
import { textOf } from "./terms";

interface Stream {
  stream: string;
  clock: string | null;
  events: number;
  late: number;
}

interface Receipt {
  events: number;
  late: number;
  failed?: number;
  warning?: string;
}

interface Line {
  row: HTMLTableRowElement;
  samples: { at: number; events: number }[];
}

const EVENTS_SHOWN = 20;
const TRIPLES_SHOWN = 30;
const RATE_SAMPLES = 5;

const lines = new Map<string, Line>();
const target = byId<HTMLInputElement>("target");
let following = new AbortController();
let latest: Notification[] = [];

function describe({ time, addedResults }: Notification): HTMLElement {
  const triples = addedResults.results?.bindings ?? [];
  const shown = triples.slice(0, TRIPLES_SHOWN).map(({ subject, predicate, object }) => {
    return clipped([subject, predicate, object].map(textOf).join("  "), 500);
  });
  return element("pre", {}, element("b", {}, `${time}, ${counted(triples.length, "triple")}\n`), shown.join("\n"));
}

const drawEvents = throttled(() => byId("events").replaceChildren(...latest.map(describe)));

function follow(stream: string): void {
  following.abort();
  following = new AbortController();
  latest = [];
  drawEvents();
  target.value = stream;
  subscribe({ stream }, following.signal, {
    notify(notification) {
      if (notification.sequence === 0) tell(byId("events-title"), `Events of ${stream}, from now on`);
      else latest = [notification, ...latest.slice(0, EVENTS_SHOWN - 1)];
      drawEvents();
    },
    fail: (error) => tell(byId("events-title"), error),
  });
}

function lineOf(stream: string): Line {
  let line = lines.get(stream);
  if (!line) {
    const button = element("button", { className: "link", onclick: () => follow(stream) }, stream);
    line = { row: tableRow("td", [button, "", "", "", ""]), samples: [] };
    lines.set(stream, line);
    byId("streams").append(line.row);
  }
  return line;
}

export async function refreshStreamsView(): Promise<void> {
  const { streams } = await json<{ streams: Stream[] }>("streams?format=json");
  const at = performance.now() / 1000;
  for (const { stream, clock, events, late } of streams) {
    const line = lineOf(stream);
    const [first] = line.samples;
    const rate = first ? (Math.max(events - first.events, 0) / (at - first.at)).toFixed(1) : "";
    line.samples = [...line.samples, { at, events }].slice(-RATE_SAMPLES);
    [clock ?? "", events.toLocaleString("en"), rate, late.toLocaleString("en")].forEach((text, i) =>
      line.row.cells[i + 1]?.replaceChildren(text),
    );
  }
}

/** A table's good rows are taken even if others are refused. */
function summary({ events, late, failed, warning }: Receipt, stream: string): string {
  const parts = [`${counted(events, "event")} to ${stream}`, late && `${late} late`, failed && `${failed} failed`];
  return parts.filter(Boolean).join(", ") + (warning ? `. ${warning}` : "");
}

async function publish(files: File[]): Promise<void> {
  const stream = target.value.trim();
  for (const file of files) {
    const item = element("li", {}, `${file.name}: sending…`);
    byId("published").prepend(item);
    try {
      // A browser goes by the file's name for its type, and the server by the content.
      const options = { method: "POST", body: file.slice(0, file.size, "") };
      const receipt = await json<Receipt>(path("streams", { stream }), options);
      tell(item, `${file.name}: ${summary(receipt, stream)}`);
    } catch (error) {
      const { message, cause } = error as Error & { cause?: Receipt };
      tell(item, new Error(`${file.name}: ${message}${cause?.events ? `. ${summary(cause, stream)}` : ""}`));
    }
  }
}

export function startStreamsView(): void {
  byId("streams").append(tableRow("th", ["stream", "clock", "events", "per second", "late"]));
  const picker = byId<HTMLInputElement>("file");
  picker.onchange = () => {
    void publish([...(picker.files ?? [])]);
    picker.value = "";
  };
  // These capture, or the editor would take a dropped file as its text.
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      location.hash = "streams";
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") void publish([...event.dataTransfer.files]);
    };
    document.addEventListener(type, handle, true);
  }
}
