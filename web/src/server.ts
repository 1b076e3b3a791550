// The server's routes. Paths are relative, so the console works below a proxy's prefix.
import { byId, element } from "./dom";
import type { Row } from "./terms";

export interface Results {
  head: { vars?: string[] };
  results?: { bindings: Row[] };
  boolean?: boolean;
}

export interface Notification {
  spuid: string;
  sequence: number;
  mode: string;
  time: string | null;
  restart?: boolean;
  warnings?: string[];
  entities?: { added: (string | null)[] };
  addedResults: Results;
  removedResults: Results;
}

export interface StatementInfo {
  name: string;
  writes: boolean;
  mode?: string;
  shows?: string;
  added: number;
  firings: number;
}

export interface StatementSet {
  name: string;
  text?: string;
  parameters: Record<string, string>;
  error_description?: string;
  warnings?: string[];
  statements: StatementInfo[];
}

export interface Remark {
  message: string;
  line: number;
  column: number;
  warning: boolean;
}

export interface Check {
  remarks: Remark[];
  statements: { writes: boolean; graph: boolean }[];
  /** The text is in a language that has no one-shot queries. */
  stands?: boolean;
}

const RETRY_MILLISECONDS = 1000;
const COPY_MILLISECONDS = 600_000;
const token = byId<HTMLInputElement>("token");
token.value = sessionStorage.getItem("token") ?? "";
token.addEventListener("input", () => sessionStorage.setItem("token", token.value));

function authorization(): { authorization?: string } {
  return token.value.trim() ? { authorization: `Bearer ${token.value.trim()}` } : {};
}

export function path(route: string, parameters: Record<string, string>): string {
  return `${route}?${new URLSearchParams(parameters)}`;
}

export function queryRoute(name: string, below = ""): string {
  return `queries/${encodeURIComponent(name)}${below}`;
}

/** Throws the server's own words if it refuses, with its whole answer as the cause. */
export async function call(url: string, options: RequestInit = {}): Promise<Response> {
  const headers = { "X-Requested-With": "weir", ...authorization(), ...options.headers };
  const response = await fetch(url, { ...options, headers });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.error_description ?? `the server answered ${response.status}`, { cause: problem });
}

export async function json<T>(url: string, options?: RequestInit): Promise<T> {
  return (await call(url, options)).json();
}

/** `settings` holds a rule set's parameters, as set=NAME=VALUE. */
export function check(text: string, settings = new URLSearchParams()): Promise<Check> {
  return json(`check?${settings}`, { method: "POST", body: text });
}

/** A link cannot carry the token, so with one the page fetches the document and shows its copy. */
export function followWithToken(link: HTMLAnchorElement, file: string, fail: (error: unknown) => void): void {
  const follow = async (): Promise<void> => {
    const response = await call(link.href);
    const type = response.headers.get("Content-Type") ?? "";
    const href = URL.createObjectURL(new Blob([await response.arrayBuffer()], { type }));
    element("a", type.startsWith("text/csv") ? { href, download: `${file}.csv` } : { href, target: "_blank" }).click();
    setTimeout(() => URL.revokeObjectURL(href), COPY_MILLISECONDS);
  };
  link.onclick = link.onauxclick = (event) => {
    if (!authorization().authorization || event.button > 1) return;
    event.preventDefault();
    follow().catch(fail);
  };
}

export interface Watcher {
  notify(notification: Notification): void;
  /** The subscription is over. */
  fail(error: Error): void;
}

/** Resumes after a lost connection, until the signal aborts. */
export function subscribe(wish: Record<string, string>, signal: AbortSignal, watcher: Watcher): void {
  let place = {};
  let isOver = false;
  const connect = (): void => {
    if (signal.aborted) return;
    const socket = new WebSocket(new URL("subscribe", location.href.replace(/^http/, "ws")));
    const close = (): void => socket.close();
    signal.addEventListener("abort", close);
    socket.onopen = () => socket.send(JSON.stringify({ subscribe: { ...wish, ...place, ...authorization() } }));
    socket.onmessage = ({ data }) => {
      const { notification, error_description: refusal } = JSON.parse(data);
      if (notification) {
        place = { spuid: notification.spuid, sequence: notification.sequence };
        watcher.notify(notification);
      } else if (refusal) {
        isOver = true;
        close();
        watcher.fail(new Error(refusal));
      }
    };
    socket.onclose = () => {
      signal.removeEventListener("abort", close);
      if (!isOver) setTimeout(connect, RETRY_MILLISECONDS);
    };
  };
  connect();
}
