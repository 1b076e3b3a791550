// RDF terms as SPARQL's JSON results give them.

export interface Term {
  type: "uri" | "literal" | "bnode";
  value: string;
  datatype?: string;
  "xml:lang"?: string;
}

export type Row = Record<string, Term | undefined>;

const XSD = "http://www.w3.org/2001/XMLSchema#";
const NUMERIC = /^(decimal|double|float|\w*[iI]nt(eger)?|(unsignedL|l)ong|(unsignedS|s)hort|(unsignedB|b)yte)$/;

export const usualPrefixes = new Map([
  ["rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"],
  ["rdfs", "http://www.w3.org/2000/01/rdf-schema#"],
  ["xsd", XSD],
  ["prov", "http://www.w3.org/ns/prov#"],
  ["sosa", "http://www.w3.org/ns/sosa/"],
  ["qudt", "http://qudt.org/schema/qudt/"],
]);

let prefixes = usualPrefixes;

export function usePrefixesOf(query: string): void {
  prefixes = new Map(usualPrefixes);
  for (const [, name = "", iri = ""] of query.matchAll(/\bPREFIX\s+([\w-]*):\s*<([^>\s]+)>/gi))
    prefixes.set(name, iri);
}

export function textOf(term: Term | undefined): string {
  if (term?.type !== "uri") return term?.type === "bnode" ? `_:${term.value}` : (term?.value ?? "");
  for (const [name, iri] of prefixes)
    if (term.value.startsWith(iri)) return `${name}:${term.value.slice(iri.length)}`;
  return `<${term.value}>`;
}

function xsdType(term: Term): string {
  return term.datatype?.startsWith(XSD) ? term.datatype.slice(XSD.length) : "";
}

function finite(value: number): number | undefined {
  return Number.isFinite(value) ? value : undefined;
}

export function numberOf(term: Term | undefined): number | undefined {
  return term?.value && NUMERIC.test(xsdType(term)) ? finite(Number(term.value)) : undefined;
}

/** A time with no zone is in UTC, as on the server. */
export function secondsOf(term: Term | undefined): number | undefined {
  if (!term || !xsdType(term).startsWith("date")) return undefined;
  return finite(Date.parse(term.value.replace(/T[\d:.]+$/, "$&Z")) / 1000);
}

export function compareTerms(a: Term | undefined, b: Term | undefined): number {
  const [left, right] = [a, b].map((term) => numberOf(term) ?? secondsOf(term));
  if (left !== undefined && right !== undefined) return left - right;
  return (a?.value ?? "").localeCompare(b?.value ?? "");
}
