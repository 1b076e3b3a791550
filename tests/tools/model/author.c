#include "tests/tools/model/author.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/memory.h"
#include "tests/tools/model/play.h"

typedef struct {
  char symbol;
  const char *options; /* separated by ';;'. "%X" is a symbol */
} Production;

/* Events come on :a and :b. Rules emit on :x and :y, and read only streams before their own. A view
 * derives :d1 or :d2, and negates only what is below that. */
static const Production productions[] = {
    {'n', ":n0;;:n1;;:n2"},
    {'m', "%n;;:m%D"},
    {'D', "0;;1;;2;;3;;4;;5;;6;;7;;8;;9"},
    {'k', "0;;1;;2;;3;;1;;2;;1.5;;\"long text\""},
    {'c', "1;;2;;2;;3;;4"},
    {'d', "%cs;;%cs;;6s;;10s"},
    {'N', "?s;;?s;;?o;;?t"},
    {'V', "?v;;?v;;?w"},
    {'p', ":p;;:p;;:q"},
    {'f', "%n :v %k .;;%n :v %k .;;%n :w %k .;;%n %p %n .;;%n %p %n ."},
    {'l', "~%m :v %D . %m %p %m . %m :w %k . %m %p %m .$"},
    {'e', "%f;;%f ~%f$;;%f ~%f$ ~%f$;;%f ~%f$ ~%f$ ~%f$ ~%f$;;:n0 :v %k ~; :w %k$ ~; :p %n$ .;;"
          "%y;;%y;;%y ~%y$;;%y ~%f$"},
    {'y', "%n :v %k ~, %k$ ~; :w %k$ ~; :p %n$ ~; :q %n$ ."},
    {'L', "%f %l %l %l %l %l %l %l %l %l %l"},
    {'T', "?s :v ?v .;;?s :v ?v .;;?s :w ?w .;;?s :p ?o .;;%N :v %V .;;%N %p %N .;;%N %p %N .;;"
          "?s :p %n .;;%n :v %V .;;?s :v %k .;;?s ?r ?o ."},
    {'F', "FILTER(%V > %k);;FILTER(%V <= %k);;FILTER(%V = %k);;FILTER(?v < ?w);;FILTER(%N != %N);;"
          "FILTER(%N = %n);;FILTER(!BOUND(%V) || %V > 1)"},
    {'B', "%T;;%T;;%T;;%T ~%T$;;%T ~%T$;;%T ~%T$ ~%T$;;%T ~%F$;;%T ~%T$ ~%F$"},
    {'A', "COUNT(*);;COUNT(%V);;SUM(%V);;AVG(%V);;MIN(%V);;MAX(%V);;COUNT(DISTINCT %N);;"
          "GROUP_CONCAT(%V);;SAMPLE(%V)"},
    {'H', "%N :p+ %N .;;%n :p* %N .;;%N :p/:v %V .;;%N (:p|^:q) %N .;;%N :p? %N .;;%N :p* %N ."},
    /* Patterns of triples alone; then with paths and subqueries; then with single events. */
    {'C', "%B;;%B;;%B;;%B;;%B ~OPTIONAL { %B }$;;{ %B } ~UNION { %B }$;;%B ~MINUS { %B }$;;"
          "%B ~FILTER NOT EXISTS { %B }$;;%B ~FILTER EXISTS { %B }$;;{ %B ~BIND(?v + 1 AS ?u)$ }"},
    {'J', "%C;;%C;;%C;;%C;;%C;;%C;;%C;;%C;;%H ~%T$;;OPTIONAL { %B };;"
          "{ SELECT ?s (%A AS ?u) { %C } GROUP BY ?s };;{ SELECT (%A AS ?u) { %C } };;"
          "{ SELECT ?s ?v { %C } ORDER BY DESC(?v) LIMIT %c } ~%T$;;{ SELECT DISTINCT ?s { %C } }"},
    {'I', "%J;;%J;;%J;;%J;;%J;;%J;;GRAPH ?e { %J };;GRAPH ?e { %J } ~%T$;;GRAPH :e1 { %B };;"
          "{ GRAPH ?e { %C } ~BIND(weir:millis(?e) AS ?u)$ };;"
          "{ GRAPH ?e { %B } ~BIND(weir:meta(?e, :origin) AS ?u)$ };;"
          "GRAPH ?e { %B } GRAPH ?f { %B } ~FILTER(weir:time(?e) < weir:time(?f))$;;"
          "%B ~FILTER NOT EXISTS { GRAPH ?e { %B } }$;;%B ~OPTIONAL { GRAPH ?e { %J } }$"},
    {'t', "\"1970-01-01T00:00:0%DZ\""},
    {'w', "[RANGE %d];;[RANGE %d];;[RANGE %d];;[RANGE %d STEP %cs];;[RANGE %d TUMBLING];;"
          "[RANGE %d STEP %d ~DELAY %cs$];;[NOW];;[EVENTS %c];;[EVENTS %c STEP %c];;[ALL];;"
          "[FROM %t ~TO \"1970-01-01T00:00:1%DZ\"$];;[RANGE %d]"},
    {'W', "%w;;%w;;%w;;%w;;"},
    {'S', "STREAM %s %W { %I };;STREAM %s %W { %I };;STREAM %s %W { %I };;STREAM %s %W { %I };;"
          "STREAM %s %W { %I };;STREAM %s %W { %B };;STREAM %s %W { %B };;%P"},
    {'P', "STREAM %s [TRIPLES %c] { %B };;STREAM :a [TRIPLES %c] { %C };;"
          "STREAM %s [PARTITION BY ?s ~?v$ EVENTS %c] { ?s :v ?v . ~%C$ };;"
          "STREAM %s [PARTITION BY ?s EVENTS %c] { GRAPH ?e { ?s :v ?v . ~%J$ } }"},
    {'O', "%S;;%S;;%S;;%S;;%C;;%C;;%h;;GRAPH ?g { %J };;GRAPH :g { %B }"},
    {'h', "%H;;?s :d1 ?o .;;?s :d2 ?o .;;%N :d1 %N . ~%T$"},
    {'G', "%S;;%S;;%S;;%O;;~%S$ ~%O$;;~%O$ ~%S$;;%O ~OPTIONAL { %O ~%F$ }$;;{ %O } ~UNION { %O }$;;"
          "%O ~MINUS { %O }$;;%O ~FILTER NOT EXISTS { %O ~%F$ }$;;%O ~FILTER EXISTS { %O }$;;"
          "~%S$ ~%O$ ~%F$;;{ SELECT ?s (%A AS ?u) { %S } GROUP BY ?s } ~%O$;;"
          "{ SELECT ?s ?v { %S } ORDER BY ?v LIMIT %c } ~%O$"},
    {'M', ";;;;;;;;;;~REGISTER RSTREAM r%# AS$ ;;~REGISTER ISTREAM r%# AS$ ;;"
          "~REGISTER DSTREAM r%# AS$ ;;~REGISTER CHANGES r%# AS$ "},
    {'Q', "%MSELECT * { %G };;%MSELECT * { %G };;%MSELECT ~DISTINCT$ ?s ~?v$ { %G };;%MASK { %G };;"
          "%MSELECT ?s (%A AS ?a) { %G } GROUP BY ?s ~HAVING(COUNT(*) > 1)$;;"
          "%MSELECT (%A AS ?a) ~(%A AS ?b)$ { %G };;"
          "%MSELECT ~DISTINCT$ ?s ?v ?o { %G } ORDER BY DESC(?v) ?s ?o ~LIMIT %c$ ~OFFSET 1$;;"
          "%MSELECT * FROM STREAM :a %w ~FROM STREAM :b %w$ ~FROM :g$ { %J }"},
    {'i', "?s :v ?v .;;?s :w ?v .;;?s %p ?o .;;?o %p ?s .;;?s :v %k .;;%f"},
    {'j', "%i;;%i;;%i ~%i$;;GRAPH :g { %i };;?s :d1 ?o ."},
    {'E', "%i ~%i$;;%i;;GRAPH ?s { %i };;GRAPH :e1 { %i } ~%i$"},
    {'R', "INSERT { %j } WHERE { %G };;DELETE { %j } WHERE { %G };;CONSTRUCT { %i } WHERE { %G };;"
          "DELETE { %j } INSERT { %j } ~CONSTRUCT { %i }$ WHERE { %G };;"
          "DELETE { ?s :v ?v } INSERT { ?s :v ?z } WHERE { { %G } ?s :v ?v FILTER(?v < 4) "
          "BIND(?v + 1 AS ?z) };;"
          "DELETE { %i } ~INSERT { %j }$ WHERE { GRAPH ?g { %B } ~%B$ };;"
          "DELETE { ?s :w ?w } INSERT { ?s :w ?v } WHERE { STREAM %s %W { ?s :v ?v } OPTIONAL { ?s "
          ":w ?w } };;"
          "%2INSERT { STREAM :x { %E } ~%j$ } WHERE { %G };;"
          "%2INSERT { STREAM :x { %E } } WHERE { STREAM %s %W { %B } };;"
          "%3INSERT { STREAM :y { %E } } WHERE { %S };;"
          "%3INSERT { STREAM :y { GRAPH ?s { ?s :v ?u } } } WHERE { SELECT ?s (%A AS ?u) { "
          "STREAM %s [RANGE %d STEP %cs] { %B } } GROUP BY ?s }"},
    {'v', "?s %p ?o;;?s :d1 ?t . ?t :d1 ?o;;?s :d1 ?t . ?t %p ?o;;?o :d1 ?s;;?s (:d1|:q)+ ?o;;?s "
          ":q/:d1* ?o;;"
          "?s %p ?o ~FILTER NOT EXISTS { %N :v %k }$;;STREAM %s %w { ?s %p ?o };;"
          "?s %p ?o ~FILTER EXISTS { ?o :d1 ?t }$;;{ SELECT DISTINCT ?s ?o { ?s :d1/:p? ?o } };;"
          "?s :d1 ?t . STREAM %s [RANGE %d] { ?t %p ?o };;GRAPH ?g { ?s :q ?o }"},
    {'u', "%v;;?s :d2 ?t . ?t :d2 ?o;;?s :d2/:d1 ?o ~MINUS { ?o :d1 ?s }$;;"
          "?s %p ?o FILTER NOT EXISTS { %N :d1 %N };;?s :p ?t OPTIONAL { ?t :d1 ?o };;"
          "SELECT ?s (MAX(?t) AS ?o) { ?s :d1 ?t } GROUP BY ?s"},
    {'X', "REGISTER VIEW DEFAULT AS CONSTRUCT { ?s :d1 ?o } WHERE { %v };;"
          "REGISTER VIEW DEFAULT AS CONSTRUCT { ?s :d1 ?o } WHERE { %v };;"
          "REGISTER VIEW DEFAULT AS CONSTRUCT { ?s :d2 ?o } WHERE { %u }"},
    {'Y', "SELECT * { ?s :d1 ?o };;SELECT * { ?s :d2 ?o };;SELECT * { ?s ?r ?o }"},
    {'Z', "INSERT { :fuse :n 0 } WHERE { %G };;INSERT { :fuse :n 0 } WHERE { STREAM %s %W { %n :v "
          "%k } }"},
    {'g', "%f ~%f$ ~%f$;;%n %p %n . ~%n %p %n .$;;GRAPH :g { %f ~%f$ };;%n :d1 %n;;%f"},
    {'U', "INSERT DATA { %g };;INSERT DATA { %g };;DELETE DATA { %g };;DELETE WHERE { %n ?r ?o };;"
          "DELETE WHERE { ?s %p %n }"},
};

typedef struct {
  Buffer *out;
  uint64_t state;
  unsigned slot;
  unsigned readable; /* how many of the streams; more than all admits a variable */
  bool has_rules, has_views, has_fuse, is_live;
  bool is_taken[SLOTS];
  long long now;
} Author;

static unsigned below(Author *author, unsigned bound) {
  return (unsigned)(hash_mix(author->state += UINT64_C(0x9e3779b97f4a7c15)) % bound);
}

static void expand(Author *author, const char *text, const char *end);

static void write_stream(Author *author) {
  static const char *const streams[] = {":a", ":b", ":x", ":y", "?stream"};
  unsigned choice = below(author, 2) ? 0 : below(author, author->readable);
  bool is_emitted = choice == 2 || choice == 3;
  buffer_add_string(author->out, streams[is_emitted && !author->has_rules ? 1 : choice]);
}

static void write_production(Author *author, char symbol) {
  const Production *production = productions;
  while (production->symbol != symbol)
    production++;
  unsigned count = 1;
  for (const char *at = production->options; (at = strstr(at, ";;")); at += 2)
    count++;
  const char *option = production->options;
  for (unsigned skipped = below(author, count); skipped; skipped--)
    option = strstr(option, ";;") + 2;
  expand(author, option, strstr(option, ";;"));
}

static void expand(Author *author, const char *text, const char *end) {
  for (; text != end && *text; text++) {
    if (*text != '%')
      buffer_add_char(author->out, *text);
    else if (*++text == 's')
      write_stream(author);
    else if (*text == '#')
      buffer_printf(author->out, "%u", author->slot);
    else if (*text == '2' || *text == '3')
      author->readable = (unsigned)(*text - '0');
    else
      write_production(author, *text);
  }
}

static void write_step(Author *author, const char *text) {
  author->readable = 5;
  buffer_add_char(author->out, PART_OPEN);
  expand(author, text, NULL);
  buffer_printf(author->out, "\n%c", PART_CLOSE);
}

/* The last slot is kept for the rule that runs away. */
static void write_statement(Author *author) {
  author->slot = below(author, SLOTS - 1);
  bool *is_taken = &author->is_taken[author->slot];
  unsigned roll = below(author, 8);
  if (*is_taken) {
    *is_taken = roll < 5;
    write_step(author, !*is_taken                      ? "unregister %#"
                       : author->has_fuse && roll == 0 ? "again %# ; INSERT DATA { :fuse :n 0 }"
                                                       : "again %#");
    return;
  }
  *is_taken = true;
  write_step(author, author->has_views && roll < 3    ? "register %# %X"
                     : author->has_views && roll == 3 ? "register %# %Y"
                     : author->has_fuse && roll == 4  ? "register %# %Z"
                     : author->has_rules && roll > 3  ? "register %# %R"
                                                      : "register %# %Q");
}

static void write_timed(Author *author) {
  static const int gaps[] = {0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 7, 23};
  char text[80];
  int gap = gaps[below(author, COUNT_OF(gaps))];
  author->now += gap;
  if (author->is_live ? gap != 0 : below(author, 10) == 0) {
    (void)snprintf(text, sizeof text, "advance %lld", author->now);
    write_step(author, text);
  }
  long long time = author->now - (below(author, 6) ? 0 : below(author, 8));
  time += author->is_live && below(author, 6) == 0 ? below(author, 5) : 0;
  char time_text[24] = "-";
  if (author->now < 6 || below(author, 20))
    (void)snprintf(time_text, sizeof time_text, "%lld", time);
  const char *stream = below(author, 3) ? "a" : "b";
  unsigned name = below(author, 2) ? below(author, 3) : below(author, 1000);
  (void)snprintf(text, sizeof text, "event %s %s e%u %s", stream, time_text, name,
                 below(author, 40) ? "%e" : "%L");
  write_step(author, text);
}

void author_write(Buffer *out, uint64_t seed) {
  Author author = {.out = out, .state = hash_mix(seed)};
  author.has_rules = below(&author, 2);
  author.has_views = below(&author, 4) == 0;
  author.has_fuse = below(&author, 8) == 0;
  author.is_live = below(&author, 5) == 0;
  author.now = (long long)below(&author, 12) - 8;
  expand(&author, author.is_live ? "setup live" : "setup", NULL);
  expand(&author, author.is_live && below(&author, 3) ? "~ grace=%c$" : "", NULL);
  expand(&author, below(&author, 5) ? "" : "~ lateness=%c$", NULL);
  bool is_durable = below(&author, 4) == 0;
  expand(&author, is_durable ? " durable" : "", NULL);
  expand(&author, below(&author, 10) ? "\n" : "~ keep$\n", NULL);
  if (author.is_live)
    buffer_printf(out, "advance %lld\n", author.now);
  if (author.has_fuse)
    write_step(&author, "register 9 DELETE { :fuse :n ?n } INSERT { :fuse :n ?m } "
                        "WHERE { :fuse :n ?n BIND(?n + 1 AS ?m) }");
  /* What rules and views do shows only in a query. */
  author.is_taken[0] = author.has_rules || author.has_views;
  if (author.is_taken[0])
    write_step(&author, "register 0 REGISTER CHANGES r0 AS SELECT * { { ?s ?r ?o } UNION { STREAM "
                        "?stream [NOW] { ?s ?r ?o } } }");
  write_step(&author, "update INSERT DATA { %e ~%e$ ~GRAPH :g { %e }$ }");
  for (unsigned count = 2 + below(&author, 6); count; count--)
    write_statement(&author);
  for (unsigned count = 8 + below(&author, 24); count; count--) {
    unsigned roll = below(&author, author.has_views ? 8 : 16);
    if (is_durable && below(&author, 6) == 0)
      write_step(&author, "restart");
    if (roll == 0)
      write_statement(&author);
    else if (roll < (author.has_views ? 4 : 2))
      write_step(&author, "update %U");
    else
      write_timed(&author);
  }
  write_step(&author, "finish");
}
