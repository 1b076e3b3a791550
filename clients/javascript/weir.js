// A client for a weir server, over fetch alone. Only what is safe to repeat is tried again: a
// message keeps its id, and a subscription its place.

/**
 * @typedef {{type: string, value: string, datatype?: string, "xml:lang"?: string}} Term
 * @typedef {Record<string, Term>} Row
 * @typedef {{events: number, late: number, duplicate: boolean, clock?: string}} Ack
 * @typedef {{error: string, error_description: string, status_code: number, line?: number,
 *   column?: number}} Refusal
 * @typedef {{sparql?: string, query?: string, statement?: string, stream?: string,
 *   mode?: "changes" | "istream" | "dstream" | "rstream", signal?: AbortSignal}} Wish
 */

/**
 * With `restart`, `added` replaces all that the subscriber holds.
 * @typedef {{sequence: number, restart: boolean, time?: string,
 *   window?: {open: string, close: string}, added: Row[], removed: Row[]}} Notification
 */

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1; // a longer one fires at once
const QUERY = "application/sparql-query";
const RESULTS = "application/sparql-results+json";

/** A refusal. `details` is the server's whole error object. */
export class WeirError extends Error {
  /** @param {Refusal} details */
  constructor(details) {
    super(details.error_description);
    this.name = "WeirError";
    this.details = details;
    this.status = details.status_code;
    this.code = details.error;
  }
}

/** @param {Response} response */
async function refusal(response) {
  const details = await response.json().catch(() => null);
  if (details?.error_description) return new WeirError(details);
  const { status } = response; // the answer is a proxy's, and not weir's
  const error = [502, 503, 504].includes(status) ? "unavailable" : "http_error";
  return new WeirError({ error, error_description: `HTTP status ${status}`, status_code: status });
}

/** @param {unknown} failure */
function mayPass(failure) {
  if (failure instanceof WeirError) return ["unavailable", "slow_subscriber"].includes(failure.code);
  return failure instanceof TypeError; // how fetch reports every failure of the network
}

/** Pauses between the tries of one outage, and throws its failure once it has lasted. */
class Patience {
  /** @type {number | undefined} */
  #deadline;
  #pause = FIRST_PAUSE_MS;

  /** @param {number} seconds @param {AbortSignal} [signal] cuts a pause short */
  constructor(seconds, signal) {
    this.seconds = seconds;
    this.signal = signal;
  }

  reset() {
    this.#deadline = undefined;
    this.#pause = FIRST_PAUSE_MS;
  }

  /** @param {unknown} failure */
  async bear(failure) {
    const now = performance.now();
    const left = (this.#deadline ??= now + 1000 * this.seconds) - now;
    if (!mayPass(failure) || left <= 0) throw failure;
    await new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.signal?.removeEventListener("abort", wake);
        resolve(undefined);
      };
      const timer = setTimeout(wake, Math.min(this.#pause, left));
      this.signal?.addEventListener("abort", wake);
    });
    this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE_MS);
  }
}

/**
 * The whole events of a response, as weir writes them: one line of data each.
 * @param {Response} response
 * @returns {AsyncGenerator<{id?: string, data: string}>}
 */
async function* serverEvents(response) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  let id;
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = chunk.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("id: ")) id = line.slice("id: ".length);
        if (line.startsWith("data: ")) yield { id, data: line.slice("data: ".length) };
      }
    }
  } finally {
    await reader.cancel().catch(() => {}); // rejects only with the failure that is being thrown
  }
}

/** @param {string} path @param {Record<string, string | undefined>} parameters */
function route(path, parameters) {
  const given = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined) given.set(name, value);
  }
  return `${path}?${given}`;
}

/** crypto.randomUUID is absent from pages that are served without TLS. */
function randomId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export class Client {
  #url;
  #authorization;
  #retryFor;
  #timeout;

  /**
   * Times are in seconds. `timeout` bounds the wait for an answer to begin.
   * @param {string} url @param {{token?: string, retryFor?: number, timeout?: number}} options
   */
  constructor(url, { token, retryFor = 60, timeout = 120 } = {}) {
    if (!/^https?:$/.test(new URL(url).protocol)) {
      throw new TypeError(`the server's URL must start with http:// or https://: ${url}`);
    }
    this.#url = url.replace(/\/$/, "");
    this.#authorization = token && `Bearer ${token.trim()}`;
    this.#retryFor = retryFor;
    this.#timeout = timeout;
  }

  /**
   * Sends one RDF document. However often it has to be sent, it takes effect once.
   * @param {string | Uint8Array<ArrayBuffer>} message
   * @param {{stream?: string, clock?: string, syntax?: string, messageId?: string}} options
   * @returns {Promise<Ack>}
   */
  async publish(message, { stream, clock, syntax, messageId = randomId() } = {}) {
    const path = route("/streams", { stream, clock, format: syntax, id: messageId });
    // As bytes, for fetch would label a string text/plain.
    const body = typeof message === "string" ? new TextEncoder().encode(message) : message;
    return JSON.parse(await this.#insist(path, body, {}));
  }

  /** @param {string} sparql @returns {Promise<Row[]>} */
  async select(sparql) {
    return JSON.parse(await this.#query(sparql, RESULTS)).results.bindings;
  }

  /** @param {string} sparql @returns {Promise<boolean>} */
  async ask(sparql) {
    return JSON.parse(await this.#query(sparql, RESULTS)).boolean;
  }

  /** @param {string} sparql @returns {Promise<string>} */
  construct(sparql, accept = "text/turtle") {
    return this.#query(sparql, accept);
  }

  /** Sent once only, as an update need not be safe to repeat. @param {string} sparql */
  async update(sparql) {
    await this.#fetch("/update", sparql, { "Content-Type": "application/sparql-update" });
  }

  /**
   * Follows a query's text, a named query or a stream, and resumes if the server is lost.
   * It ends when the loop over it is left, or `signal` aborts.
   * @param {Wish} wish
   * @returns {AsyncGenerator<Notification>}
   */
  async *subscribe({ sparql, signal, ...members }) {
    const patience = new Patience(this.#retryFor, signal);
    const headers = { Accept: "text/event-stream", ...(sparql && { "Content-Type": QUERY }) };
    let place;
    while (!signal?.aborted) {
      try {
        const path = route("/subscribe", { ...members, "last-event-id": place });
        const response = await this.#fetch(path, sparql, headers, signal);
        for await (const { id, data } of serverEvents(response)) {
          const message = JSON.parse(data);
          if (message.error) throw new WeirError(message);
          patience.reset();
          if (!message.notification) continue;
          place = id;
          const { sequence, time, window, addedResults, removedResults } = message.notification;
          const restart = Boolean(message.notification.restart);
          const [added, removed] = [addedResults.results.bindings, removedResults.results.bindings];
          yield { sequence, restart, time, window, added, removed };
        }
        throw new TypeError("the server closed the subscription's connection");
      } catch (failure) {
        if (!signal?.aborted) await patience.bear(failure);
      }
    }
  }

  /** @param {string} sparql @param {string} accept */
  #query(sparql, accept) {
    return this.#insist("/query", sparql, { "Content-Type": QUERY, Accept: accept });
  }

  /** @param {string} path @param {BodyInit} body @param {Record<string, string>} headers */
  async #insist(path, body, headers) {
    const patience = new Patience(this.#retryFor);
    for (;;) {
      try {
        return await (await this.#fetch(path, body, headers)).text();
      } catch (failure) {
        await patience.bear(failure);
      }
    }
  }

  /**
   * @param {string} path @param {BodyInit | undefined} body
   * @param {Record<string, string>} headers @param {AbortSignal} [signal]
   */
  async #fetch(path, body, headers, signal) {
    const silence = new AbortController();
    const giveUp = () => silence.abort(new TypeError(`no answer within ${this.#timeout} s`));
    const timer = setTimeout(giveUp, Math.min(1000 * this.#timeout, LONGEST_TIMER_MS));
    const response = await fetch(this.#url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...headers, ...(this.#authorization && { Authorization: this.#authorization }) },
      body,
      signal: signal ? AbortSignal.any([signal, silence.signal]) : silence.signal,
    }).finally(() => clearTimeout(timer));
    if (!response.ok) throw await refusal(response);
    return response;
  }
}
