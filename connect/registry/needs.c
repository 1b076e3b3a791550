#include "connect/registry/needs.h"

#include "base/error.h"
#include "connect/registry/entry.h"
#include "rdf/vocab.h"
#include "sparql/parse/lexer.h"
#include "sparql/parser.h"

bool needs_are_met(const Needs *needs, const Shape *offered) {
  VEC_EACH (shape, *needs)
    if (shape_includes(offered, shape))
      return true;
  return !needs->count;
}

void needs_free(Needs *needs) {
  VEC_EACH (shape, *needs)
    shape_free(shape);
  VEC_FREE(*needs);
}

static Needs needs_copy(const Needs *needs) {
  Needs copy = {0};
  VEC_EACH (shape, *needs) {
    VEC_PUSH(copy, (Shape){0});
    shape_add_all(&VEC_LAST(copy), shape);
  }
  return copy;
}

static void begin(Needs *needs) {
  if (!needs->count)
    VEC_PUSH(*needs, (Shape){0});
}

void needs_add_shape(Needs *needs, const Shape *shape) {
  begin(needs);
  VEC_EACH (each, *needs)
    shape_add_all(each, shape);
}

static void add_term(Needs *needs, ShapeKind kind, Term term) {
  if (term_kind(term) != WEIR_IRI)
    return;
  const char *iri = term_entry(term)->text;
  /* A shape that lists a class need not list rdf:type too. */
  if (kind == SHAPE_PROPERTY && strcmp(iri, NS_RDF "type") == 0)
    return;
  begin(needs);
  VEC_EACH (each, *needs)
    shape_add(each, kind, iri);
}

/* Moves the shapes of one alternative to the choice. */
static void offer(Needs *choice, Needs *alternative) {
  begin(alternative);
  VEC_EACH (shape, *alternative)
    VEC_PUSH(*choice, *shape);
  VEC_FREE(*alternative);
}

/* One of the choice's shapes is needed too. If that makes too many, just what they share is. */
static void add_choice(Needs *needs, Needs *choice) {
  begin(needs);
  begin(choice);
  Needs product = {0};
  if (needs->count * choice->count <= NEEDS_SHAPES_MAX) {
    VEC_EACH (shape, *choice) {
      Needs copy = needs_copy(needs);
      needs_add_shape(&copy, shape);
      offer(&product, &copy);
    }
    needs_free(needs);
    *needs = product;
  } else {
    Shape shared = {0};
    VEC_EACH (term, choice->items[0]) {
      bool is_shared = true;
      VEC_EACH (shape, *choice)
        is_shared = is_shared && shape_has(shape, term->kind, term->iri);
      if (is_shared)
        shape_add(&shared, term->kind, term->iri);
    }
    needs_add_shape(needs, &shared);
    shape_free(&shared);
  }
  needs_free(choice);
}

static void add_path(Needs *needs, const Path *path) {
  if (path->kind == PATH_LINK) {
    add_term(needs, SHAPE_PROPERTY, path->iris[0]);
  } else if (path->kind == PATH_INVERSE || path->kind == PATH_ONE_OR_MORE) {
    add_path(needs, path->left);
  } else if (path->kind == PATH_SEQUENCE) {
    add_path(needs, path->left);
    add_path(needs, path->right);
  } else if (path->kind == PATH_ALTERNATIVE) {
    Needs choice = {0};
    for (int side = 0; side < 2; side++) {
      Needs alternative = {0};
      add_path(&alternative, side ? path->right : path->left);
      offer(&choice, &alternative);
    }
    add_choice(needs, &choice);
  }
}

static void add_triple(Needs *needs, const TriplePattern *triple) {
  Term property = triple->p.term;
  add_term(needs, SHAPE_PROPERTY, property);
  if (term_kind(property) == WEIR_IRI && strcmp(term_entry(property)->text, NS_RDF "type") == 0)
    add_term(needs, SHAPE_CLASS, triple->o.term);
}

static void add_union(Needs *needs, const Op *pattern) {
  Needs choice = {0};
  for (size_t i = 0; i < pattern->input_count; i++) {
    Needs alternative = {0};
    needs_add_pattern(&alternative, pattern->inputs[i]);
    offer(&choice, &alternative);
  }
  add_choice(needs, &choice);
}

void needs_add_pattern(Needs *needs, const Op *pattern) {
  switch (pattern->kind) {
  case OP_BGP:
    for (size_t i = 0; i < pattern->pattern_count; i++)
      add_triple(needs, &pattern->patterns[i]);
    break;
  case OP_PATH:
    add_path(needs, pattern->path);
    break;
  case OP_JOIN:
    for (size_t i = 0; i < pattern->input_count; i++)
      needs_add_pattern(needs, pattern->inputs[i]);
    break;
  case OP_UNION:
    add_union(needs, pattern);
    break;
  case OP_SERVICE: /* another endpoint's matter */
    break;
  default: /* what is optional, negated or in an expression is not needed */
    if (pattern->kind == OP_STREAM)
      add_term(needs, SHAPE_STREAM, pattern->source.stream.term);
    if (pattern->input_count)
      needs_add_pattern(needs, pattern->inputs[0]);
  }
}

/* Where a bare pattern starts, after the declarations; SIZE_MAX if the text is a query. */
static size_t pattern_start(Slice text) {
  static const char *const forms[] = {"SELECT", "ASK", "CONSTRUCT", "DESCRIBE", "REGISTER"};
  for (size_t offset = 0;;) {
    Token token = lexer_read_token(text, offset);
    Slice word = {text.text + token.start, token.end - token.start};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
      if (slice_is_keyword(word, forms[i]))
        return SIZE_MAX;
    int operands = slice_is_keyword(word, "PREFIX") ? 2 : slice_is_keyword(word, "BASE");
    if (!operands)
      return token.start;
    while (operands--)
      token = lexer_read_token(text, token.end);
    offset = token.end;
  }
}

WeirStatus needs_add_text(Needs *needs, const char *text, const char *name, WeirError *error) {
  static const char opening[] = "ASK{";
  Slice given = lexer_without_mark(slice_of(text));
  size_t start = pattern_start(given);
  Buffer query = {0};
  if (start == SIZE_MAX)
    buffer_add_string(&query, given.text);
  else
    buffer_printf(&query, "%.*s%s%s\n}", (int)start, given.text, opening, given.text + start);
  WeirSource source = {.file = name, .text = buffer_string(&query), .length = query.length};
  ParseOptions options = {
      .grammar = GRAMMAR_QUERY, .dict = dict_new_private(), .allow_unknown_functions = true};
  Script *script = NULL;
  WeirStatus status = script_parse(&source, &options, &script, error);
  if (status == WEIR_OK && script->statements.items[0]->where) {
    needs_add_pattern(needs, script->statements.items[0]->where);
  } else if (status != WEIR_OK && start != SIZE_MAX) {
    /* The place is given in the text as it was written. */
    WeirError opened = {0};
    error_locate(&opened, name, given.text, given.length, start);
    if (error->line == opened.line && error->column >= opened.column + strlen(opening))
      error->column -= (unsigned)strlen(opening);
    error->excerpt[0] = '\0';
  }
  script_free(script);
  dict_free(options.dict);
  buffer_free(&query);
  return status;
}

char *needs_to_json(const Needs *needs) {
  json_t *list = json_array();
  VEC_EACH (shape, *needs) {
    json_t *object = json_object();
    shape_to_json(shape, object);
    json_array_append_new(list, object);
  }
  Buffer text = {0};
  registry_write_json(&text, list);
  return text.bytes;
}

WeirStatus needs_add_json(Needs *needs, const char *text, WeirError *error) {
  json_t *list = json_loads(text, 0, NULL);
  Needs choice = {0};
  WeirStatus status = WEIR_OK;
  if (!json_is_array(list) || json_array_size(list) > NEEDS_SHAPES_MAX)
    status = error_set(error, WEIR_BAD_INPUT, "needs: expected a JSON list of at most %d shapes",
                       NEEDS_SHAPES_MAX);
  for (size_t i = 0; status == WEIR_OK && i < json_array_size(list); i++) {
    VEC_PUSH(choice, (Shape){0});
    status = shape_from_json(&VEC_LAST(choice), json_array_get(list, i), error);
  }
  add_choice(needs, &choice);
  json_decref(list);
  return status;
}
