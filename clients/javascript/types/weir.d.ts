/** A refusal. `details` is the server's whole error object. */
export class WeirError extends Error {
    /** @param {Refusal} details */
    constructor(details: Refusal);
    details: Refusal;
    status: number;
    code: string;
}
export class Client {
    /**
     * Times are in seconds. `timeout` bounds the wait for an answer to begin.
     * @param {string} url @param {{token?: string, retryFor?: number, timeout?: number}} options
     */
    constructor(url: string, { token, retryFor, timeout }?: {
        token?: string;
        retryFor?: number;
        timeout?: number;
    });
    /**
     * Sends one RDF document. However often it has to be sent, it takes effect once.
     * @param {string | Uint8Array<ArrayBuffer>} message
     * @param {{stream?: string, clock?: string, syntax?: string, messageId?: string}} options
     * @returns {Promise<Ack>}
     */
    publish(message: string | Uint8Array<ArrayBuffer>, { stream, clock, syntax, messageId }?: {
        stream?: string;
        clock?: string;
        syntax?: string;
        messageId?: string;
    }): Promise<Ack>;
    /** @param {string} sparql @returns {Promise<Row[]>} */
    select(sparql: string): Promise<Row[]>;
    /** @param {string} sparql @returns {Promise<boolean>} */
    ask(sparql: string): Promise<boolean>;
    /** @param {string} sparql @returns {Promise<string>} */
    construct(sparql: string, accept?: string): Promise<string>;
    /** Sent once only, as an update need not be safe to repeat. @param {string} sparql */
    update(sparql: string): Promise<void>;
    /**
     * Follows a query's text, a named query or a stream, and resumes if the server is lost.
     * It ends when the loop over it is left, or `signal` aborts.
     * @param {Wish} wish
     * @returns {AsyncGenerator<Notification>}
     */
    subscribe({ sparql, signal, ...members }: Wish): AsyncGenerator<Notification>;
    #private;
}
export type Term = {
    type: string;
    value: string;
    datatype?: string;
    "xml:lang"?: string;
};
export type Row = Record<string, Term>;
export type Ack = {
    events: number;
    late: number;
    duplicate: boolean;
    clock?: string;
};
export type Refusal = {
    error: string;
    error_description: string;
    status_code: number;
    line?: number;
    column?: number;
};
export type Wish = {
    sparql?: string;
    query?: string;
    statement?: string;
    stream?: string;
    mode?: "changes" | "istream" | "dstream" | "rstream";
    signal?: AbortSignal;
};
/**
 * With `restart`, `added` replaces all that the subscriber holds.
 */
export type Notification = {
    sequence: number;
    restart: boolean;
    time?: string;
    window?: {
        open: string;
        close: string;
    };
    added: Row[];
    removed: Row[];
};
