// The SPARQL editor. The server's own parser finds the errors, so they are those a run would meet.
import { type CompletionContext, type CompletionResult, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { StreamLanguage, bracketMatching, defaultHighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { sparql } from "@codemirror/legacy-modes/mode/sparql";
import { type Diagnostic, lintGutter, linter } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { type Remark, check } from "./server";
import { usualPrefixes } from "./terms";

/** Keywords that the library's mode lacks. */
const MORE_WORDS = "STREAM RANGE STEP ISTREAM DSTREAM RSTREAM CHANGES REGISTER WINDOW BIND".split(" ");
const WORDS = `SELECT CONSTRUCT DISTINCT WHERE OPTIONAL FILTER EXISTS UNION MINUS GRAPH VALUES
  GROUP ORDER HAVING LIMIT OFFSET INSERT DELETE PREFIX COUNT SAMPLE BOUND`.split(/\s+/);

const language = StreamLanguage.define({
  ...sparql,
  token(stream, state) {
    const style = sparql.token(stream, state);
    return MORE_WORDS.includes(stream.current().toUpperCase()) ? "keyword" : style;
  },
});

function complete(context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/\?\w*|(?<![:/#<"\w])[A-Za-z]{2,}/);
  if (!word) return null;
  const variables = new Set(context.state.doc.toString().match(/\?\w+/g));
  variables.delete(word.text);
  const declarations = [...usualPrefixes].map(([name, iri]) => `PREFIX ${name}: <${iri}>`);
  const labels = word.text.startsWith("?") ? [...variables] : [...WORDS, ...MORE_WORDS, ...declarations];
  return { from: word.from, options: labels.map((label) => ({ label })) };
}

/** The server counts columns in code points, and the editor in UTF-16 units. */
function diagnostic(text: Text, remark: Remark): Diagnostic {
  const line = text.line(Math.min(Math.max(remark.line, 1), text.lines));
  const before = [...line.text].slice(0, Math.max(remark.column - 1, 0)).join("").length;
  const from = line.from + before;
  const to = from + line.text.slice(before).search(/\s|$/);
  return { from, to, severity: remark.warning ? "warning" : "error", message: remark.message };
}

async function lint(view: EditorView, settings: URLSearchParams): Promise<Diagnostic[]> {
  const text = view.state.doc;
  // The header tells of a server that is lost or wants a token.
  const answer = await check(text.toString(), settings).catch(() => undefined);
  return answer?.remarks.map((remark) => diagnostic(text, remark)) ?? [];
}

export function createEditor(
  parent: Element,
  text: string,
  settings: () => URLSearchParams,
  keys: Record<string, () => void>,
): EditorView {
  const bindings = Object.entries(keys).map(([key, act]) => ({ key, run: () => (act(), true) }));
  return new EditorView({
    parent,
    doc: text,
    extensions: [
      lineNumbers(),
      history(),
      bracketMatching(),
      language,
      syntaxHighlighting(defaultHighlightStyle),
      autocompletion({ override: [complete] }),
      linter((view) => lint(view, settings()), { delay: 300 }),
      lintGutter(),
      keymap.of([...bindings, ...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "SPARQL" }),
    ],
  });
}
