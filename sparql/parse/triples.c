/* Triples with their abbreviations, and property paths, for patterns, templates and data. */
#include "rdf/vocab.h"
#include "sparql/parse/state.h"

/* A predicate or a path. */
typedef struct {
  Atom atom;
  const Path *path;
  size_t offset;
} Verb;

static bool at_a(const Parser *parser) {
  return parser->token.kind == TOKEN_WORD && slice_is(parser_spelling(parser, parser->token), "a");
}

static Term parse_predicate(Parser *parser) {
  if (parser_at_iri(parser))
    return parse_iri(parser);
  if (!at_a(parser))
    parser_expected(parser, "a predicate");
  parser_advance(parser);
  return parser_iri(parser, NS_RDF "type");
}

static Path *new_path(Parser *parser, PathKind kind, const Path *left, const Path *right) {
  if (!left && ++parser->now.path_steps > PATH_STEPS_MAX)
    parser_refuse(parser, parser->token.start, WEIR_LIMIT,
                  "a path has more than %d steps (fixed limit path-steps)", PATH_STEPS_MAX);
  Path *path = ARENA_NEW(&parser->script->arena, Path);
  *path = (Path){.kind = kind, .left = left, .right = right};
  return path;
}

static const Path *new_step(Parser *parser, PathKind kind, const Term *iris, size_t count) {
  Path *path = new_path(parser, kind, NULL, NULL);
  path->iris = count ? arena_copy(&parser->script->arena, iris, count * sizeof *iris) : NULL;
  path->iri_count = count;
  return path;
}

static const Path *parse_negated(Parser *parser) {
  VEC(Term) sets[2] = {0}; /* forwards and backwards */
  bool is_list = parser_accept(parser, "(");
  if (!is_list || !parser_at(parser, ")"))
    do {
      bool is_inverse = parser_accept(parser, "^");
      Term iri = parse_predicate(parser);
      LIST_PUSH(parser, sets[is_inverse], iri);
    } while (is_list && parser_accept(parser, "|"));
  if (is_list)
    parser_expect(parser, ")");
  const Path *forwards = new_step(parser, PATH_NEGATED, sets[0].items, sets[0].count);
  if (!sets[1].count)
    return forwards;
  const Path *backwards = new_path(
      parser, PATH_INVERSE, new_step(parser, PATH_NEGATED, sets[1].items, sets[1].count), NULL);
  return sets[0].count ? new_path(parser, PATH_ALTERNATIVE, forwards, backwards) : backwards;
}

static const Path *parse_path(Parser *parser);

static const Path *parse_path_element(Parser *parser) {
  bool is_inverse = parser_accept(parser, "^");
  const Path *path = NULL;
  if (parser_accept(parser, "!")) {
    path = parse_negated(parser);
  } else if (parser_at(parser, "(")) {
    parser_open(parser, "(");
    path = parse_path(parser);
    parser_close(parser, ")");
  } else {
    Term iri = parse_predicate(parser);
    path = new_step(parser, PATH_LINK, &iri, 1);
  }
  if (parser_accept(parser, "?"))
    path = new_path(parser, PATH_ZERO_OR_ONE, path, NULL);
  else if (parser_accept(parser, "*"))
    path = new_path(parser, PATH_ZERO_OR_MORE, path, NULL);
  else if (parser_accept(parser, "+"))
    path = new_path(parser, PATH_ONE_OR_MORE, path, NULL);
  return is_inverse ? new_path(parser, PATH_INVERSE, path, NULL) : path;
}

static const Path *parse_path_sequence(Parser *parser) {
  const Path *path = parse_path_element(parser);
  while (parser_accept(parser, "/"))
    path = new_path(parser, PATH_SEQUENCE, path, parse_path_element(parser));
  return path;
}

static const Path *parse_path(Parser *parser) {
  const Path *path = parse_path_sequence(parser);
  while (parser_accept(parser, "|"))
    path = new_path(parser, PATH_ALTERNATIVE, path, parse_path_sequence(parser));
  return path;
}

static void add_triple(Parser *parser, Atom s, Atom p, Atom o) {
  StatementState *now = &parser->now;
  if (now->use != TRIPLES_PATTERN) {
    if (++parser->quad_count > limit_of(LIMIT_QUERY_TRIPLES))
      parser_refuse(parser, parser->token.start, WEIR_LIMIT,
                    "the text has too many triples of data and templates (%s)",
                    LIMIT_LABEL(LIMIT_QUERY_TRIPLES));
    parser_check_memory(parser);
    VEC_PUSH(parser->quads, (QuadPattern){s, p, o, now->graph, now->stream});
    return;
  }
  parser_count_pattern(parser, parser->token.start);
  join_add_triple(parser, now->join, (TriplePattern){s, p, o});
}

/* Section 18.2.2.4. */
static void add_path(Parser *parser, Atom from, const Path *path, Atom to, size_t offset) {
  if (path->kind == PATH_LINK) {
    add_triple(parser, from, atom_constant(path->iris[0]), to);
  } else if (path->kind == PATH_INVERSE) {
    add_path(parser, to, path->left, from, offset);
  } else if (path->kind == PATH_SEQUENCE) {
    Atom middle = atom_variable(parser_hidden(parser, "p"));
    add_path(parser, from, path->left, middle, offset);
    add_path(parser, middle, path->right, to, offset);
  } else {
    join_add(parser, parser->now.join, make_path(parser, offset, from, path, to));
  }
}

static Atom parse_triple_variable(Parser *parser) {
  TriplesUse use = parser->now.use;
  if (use == TRIPLES_INSERT_DATA || use == TRIPLES_DELETE_DATA)
    PARSER_FAIL(parser, parser->token.start,
                "DATA cannot hold a variable; drop DATA and add a WHERE clause");
  return atom_variable(parse_variable(parser));
}

static bool at_verb(const Parser *parser) {
  return parser->token.kind == TOKEN_VARIABLE || parser_at_iri(parser) || at_a(parser) ||
         (parser->now.use == TRIPLES_PATTERN &&
          (parser_at(parser, "^") || parser_at(parser, "!") || parser_at(parser, "(")));
}

static Verb parse_verb(Parser *parser) {
  Verb verb = {.offset = parser->token.start};
  parser->now.path_steps = 0;
  if (parser->token.kind == TOKEN_VARIABLE)
    verb.atom = parse_triple_variable(parser);
  else if (parser->now.use == TRIPLES_PATTERN)
    verb.path = parse_path(parser);
  else
    verb.atom = atom_constant(parse_predicate(parser));
  return verb;
}

static Atom parse_node(Parser *parser, const char *role);

static void parse_properties(Parser *parser, Atom subject) {
  bool has_more = true;
  while (has_more) {
    Verb verb = parse_verb(parser);
    do {
      Atom object = parse_node(parser, "an object");
      if (verb.path)
        add_path(parser, subject, verb.path, object, verb.offset);
      else
        add_triple(parser, subject, verb.atom, object);
    } while (parser_accept(parser, ","));
    has_more = false;
    while (parser_accept(parser, ";"))
      has_more = at_verb(parser);
  }
}

static Atom parse_collection(Parser *parser) {
  size_t offset = parser->token.start;
  Atom nil = atom_constant(parser_iri(parser, NS_RDF "nil"));
  parser_open(parser, "(");
  Atom head = parser_at(parser, ")") ? nil : parser_blank(parser, (Slice){0}, offset);
  for (Atom cell = head; !parser_at(parser, ")");) {
    Atom item = parse_node(parser, "an item or ')'");
    Atom rest = parser_at(parser, ")") ? nil : parser_blank(parser, (Slice){0}, offset);
    add_triple(parser, cell, atom_constant(parser_iri(parser, NS_RDF "first")), item);
    add_triple(parser, cell, atom_constant(parser_iri(parser, NS_RDF "rest")), rest);
    cell = rest;
  }
  parser_close(parser, ")");
  return head;
}

static Atom parse_node(Parser *parser, const char *role) {
  Token token = parser->token;
  if (token.kind == TOKEN_VARIABLE)
    return parse_triple_variable(parser);
  if (parser_at_constant(parser))
    return atom_constant(parse_constant(parser));
  if (parser_at(parser, "("))
    return parse_collection(parser);
  if (token.kind == TOKEN_BLANK) {
    parser_advance(parser);
    return parser_blank(parser, parser_spelling(parser, token), token.start);
  }
  if (!parser_at(parser, "["))
    parser_expected(parser, role);
  Atom node = parser_blank(parser, (Slice){0}, token.start);
  parser_open(parser, "[");
  if (!parser_at(parser, "]"))
    parse_properties(parser, node);
  parser_close(parser, "]");
  return node;
}

bool parser_at_triples(const Parser *parser) {
  return parser->token.kind == TOKEN_VARIABLE || parser->token.kind == TOKEN_BLANK ||
         parser_at_constant(parser) || parser_at(parser, "(") || parser_at(parser, "[");
}

void parse_triples(Parser *parser) {
  bool may_stand_alone =
      (parser_at(parser, "[") && !parser_token_is(parser, parser_peek(parser), "]")) ||
      (parser_at(parser, "(") && !parser_token_is(parser, parser_peek(parser), ")"));
  Atom subject = parse_node(parser, "a subject");
  if (!may_stand_alone || at_verb(parser))
    parse_properties(parser, subject);
}
