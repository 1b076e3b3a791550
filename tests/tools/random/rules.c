/* grammar.c writes these symbols itself:
 *
 *   %A %X     a variable that a pattern binds, mostly to a node, to a value
 *   %G        one that it binds to a predicate or a graph
 *   %B        as %A, but never one that %X gives
 *   %a %x     a variable that an expression reads, mostly a bound one
 *   %N        a variable that is not in scope yet
 *   %{ %J %M  a group; that of an OPTIONAL; of a MINUS
 *   %E %C %W  the group of an EXISTS; of a GRAPH with a constant; of one with a variable
 *   %Q        a subquery
 *   %R %K     a path that is repeated; one with a constant at an end */
#include "tests/tools/random/rules.h"

// clang-format off
const Rule rules[] = {
    /* Nodes, links and values. Oxigraph does not keep a number's spelling, and the standard leaves
     * open the order of most literals. */
    {'n', 3, 0, ":a"}, {'n', 3, 0, ":b"}, {'n', 3, 0, ":c"}, {'n', 1, 0, ":g"},
    {'l', 3, 0, ":p"}, {'l', 2, 0, ":q"},
    {'g', 1, 0, ":g"}, {'g', 1, 0, ":h"},
    {'v', 6, 0, "1"}, {'v', 6, 0, "2"}, {'v', 3, 0, "0"}, {'v', 2, 0, "-3"}, {'v', 2, 0, "2.25"},
    {'v', 2, 0, "'x'"}, {'v', 1, 0, "'yz'"}, {'v', 1, 0, "%n"},
    {'v', 1, ANYWHERE, "01"}, {'v', 1, ANYWHERE, "1.0"}, {'v', 1, ANYWHERE, "2e0"},
    {'v', 1, ANYWHERE, "1e30"}, {'v', 1, ANYWHERE, "'NaN'^^xsd:float"},
    {'v', 1, ANYWHERE, "'x'@en"}, {'v', 1, ANYWHERE, "true"}, {'v', 1, ANYWHERE, "'x'^^xsd:int"},
    {'v', 1, ANYWHERE, "'2026-01-01T00:00:00Z'^^xsd:dateTime"},

    /* Data. It has no blank nodes, whose labels, and so whose order, differ between stores. */
    {'t', 3, 0, "%n %l %n ."}, {'t', 2, 0, "%n :v %v ."},
    {'d', 3, 0, "%t"}, {'d', 1, 0, "GRAPH %g { %t }"}, {'d', 3, 0, "%t %d"},
    {'d', 2, 0, "GRAPH %g { %t %t } %d"},
    {'I', 1, 0, "INSERT DATA { %d %d %d %d %d %d }"},

    /* Updates. Between the operations of one request, Oxigraph keeps a graph that is empty. */
    {'U', 9, 0, "%u"}, {'U', 1, ANYWHERE, "%u ; %U"},
    {'u', 14, 0, "INSERT DATA { %d }"}, {'u', 8, 0, "DELETE DATA { %d %d }"},
    {'u', 4, 0, "DELETE WHERE { %n %l ?a }"}, {'u', 2, 0, "DELETE WHERE { %n :v ?x }"},
    {'u', 2, 0, "DELETE WHERE { GRAPH ?g { ?a %l ?b } }"},
    {'u', 1, 0, "INSERT { %w } USING %g WHERE { %T }"},
    {'u', 1, 0, "DELETE { %w } WHERE { %T %T }"},
    {'u', 1, 0, "WITH %g INSERT { %w } WHERE { %T }"},
    /* Oxigraph deletes and inserts a solution at a time, not all the deletions first. */
    {'u', 2, ANYWHERE, "DELETE { %w } INSERT { %w } WHERE { %T %T }"},
    {'u', 2, ANYWHERE, "DELETE { ?a %l ?b } INSERT { ?b %l ?a } WHERE { ?a %l ?b }"},
    {'u', 1, ANYWHERE,
     "DELETE { ?a :v ?x } INSERT { ?a :v ?y } WHERE { ?a :v ?x BIND(?x + 1 AS ?y) }"},
    {'u', 1, 0, "CLEAR SILENT %k"}, {'u', 1, 0, "DROP SILENT %k"},
    {'u', 1, 0, "ADD SILENT DEFAULT TO %g"},
    /* Oxigraph empties the target even if the source does not exist. */
    {'u', 1, ANYWHERE, "MOVE SILENT %g TO DEFAULT"}, {'u', 1, ANYWHERE, "COPY SILENT %g TO %g"},
    {'k', 3, 0, "GRAPH %g"}, {'k', 1, 0, "DEFAULT"}, {'k', 1, 0, "NAMED"}, {'k', 1, 0, "ALL"},
    {'w', 3, 0, "?a %l ?b"}, {'w', 1, 0, "?b :v ?x"}, {'w', 1, 0, "GRAPH %g { ?b %l ?a }"},

    /* Datasets. Oxigraph counts a triple once for each FROM graph that has it. */
    {'F', 24, 0, ""}, {'F', 1, 0, "FROM %g "}, {'F', 1, ANYWHERE, "FROM %g FROM %g "},
    {'F', 1, 0, "FROM %g FROM NAMED %g "}, {'F', 1, 0, "FROM NAMED :g FROM NAMED :h "},

    /* Triple patterns. */
    {'S', 10, 0, "%A"}, {'S', 2, 0, "%n"}, {'S', 1, 0, "[]"},
    {'T', 10, 0, "%S %l %S ."}, {'T', 7, 0, "%S :v %X ."}, {'T', 1, 0, "%S :v %v ."},
    {'T', 1, IN_GRAPH_VARIABLE, "%S %G %S ."},

    /* Paths. Oxigraph merges the equal solutions of an alternative, which is a union, and has no
     * path of length zero from a constant that is not in the graph. Under a graph's variable it
     * can repeat a match of a path from a constant. */
    {'P', 6, 0, "%l"}, {'P', 2, 0, "^(%P)"}, {'P', 2, 0, "(%P/%P)"},
    {'P', 4, 0, "(%R)+"}, {'P', 3, AT_CONSTANT | IN_EXISTS, "(%R)*"},
    {'P', 2, AT_CONSTANT | IN_EXISTS, "(%R)?"},
    {'P', 1, 0, ":v"}, {'P', 1, 0, "!%l"},
    {'P', 2, UNREPEATED, "(%P|%P)"}, {'P', 1, UNREPEATED, "!(%l|^%l|^:v)"},
    {'p', 6, 0, "%A %P %A ."}, {'p', 2, IN_GRAPH_VARIABLE, "%n %K %A ."},
    {'p', 2, IN_GRAPH_VARIABLE, "%S %K %S ."},

    /* The elements of a group. In an EXISTS or an OPTIONAL, Oxigraph takes outer variables to be on
     * both sides of a MINUS. It treats a graph's variable as one of each triple pattern's, so a
     * MINUS shares it, a subquery hides it and an expression sees it. And it passes over a GRAPH
     * that has no triple pattern. */
    {'1', 14, 0, "%T"}, {'1', 6, IN_GRAPH, "%e"},
    {'e', 10, 0, "%T"}, {'e', 5, 0, "OPTIONAL %J"},
    {'e', 3, IN_EXISTS | IN_OPTIONAL | IN_GRAPH_VARIABLE, "MINUS %M"},
    {'e', 3, 0, "%{ UNION %{"}, {'e', 1, 0, "%{"}, {'e', 5, 0, "FILTER(%b)"},
    {'e', 1, 0, "FILTER EXISTS %E"}, {'e', 2, 0, "FILTER NOT EXISTS %E"},
    {'e', 4, 0, "BIND(%y AS %N)"}, {'e', 4, 0, "%p"},
    {'e', 1, IN_GRAPH_VARIABLE, "GRAPH %g %C"}, {'e', 2, IN_GRAPH_VARIABLE, "GRAPH %G %W"},
    {'e', 4, IN_GRAPH_VARIABLE, "{ %Q }"},
    {'e', 2, ANYWHERE, "VALUES %A { %o %o } FILTER EXISTS %E"},
    {'e', 1, 0, "VALUES %A { %n %o }"}, {'e', 1, 0, "VALUES (%B %X) { (%o %v) (%o UNDEF) }"},
    {'o', 6, 0, "%n"}, {'o', 1, ANYWHERE, ":absent"}, {'o', 2, 0, "UNDEF"},

    /* Conditions. Oxigraph lets < and >= compare any term with itself. */
    {'b', 4, 0, "BOUND(%a)"}, {'b', 2, 0, "!BOUND(%x)"}, {'b', 4, 0, "%a != %z"},
    {'b', 3, 0, "%a = %z"}, {'b', 2, 0, "%i < %i + 0"}, {'b', 2, 0, "%x >= 1"},
    {'b', 2, ANYWHERE, "%x < %x"}, {'b', 1, ANYWHERE, "%v >= %x"}, {'b', 2, 0, "%x = %i"},
    {'b', 1, 0, "%x = %v"}, {'b', 1, 0, "sameTerm(%a, %z)"}, {'b', 3, 0, "(%b || %b)"},
    {'b', 2, 0, "(%b && %b)"}, {'b', 2, 0, "!(%b)"}, {'b', 2, 0, "EXISTS %E"},
    {'b', 2, 0, "NOT EXISTS %E"}, {'b', 1, 0, "%a IN (%z, %z)"}, {'b', 1, 0, "%x NOT IN (%v, %i)"},
    {'b', 1, 0, "isIRI(%y)"}, {'b', 1, 0, "isNumeric(%y)"}, {'b', 1, 0, "%x"},
    {'b', 1, 0, "CONTAINS(%s, %s)"}, {'b', 1, 0, "REGEX(%s, '[AB1]$', 'i')"},
    {'b', 1, 0, "DATATYPE(%i) = xsd:integer"},
    /* Random functions, with verdicts that are not. */
    {'b', 1, 0, "(RAND() < 1 && isBlank(BNODE()) && %b)"},
    {'z', 2, 0, "%a"}, {'z', 1, 0, "%n"},

    /* Numbers. Oxigraph fails to multiply or divide 0 by a fraction. */
    {'i', 12, 0, "%x"}, {'i', 3, 0, "1"}, {'i', 2, 0, "2"}, {'i', 2, 0, "(%i + %i)"},
    {'i', 1, 0, "(%i - %i)"}, {'i', 1, ANYWHERE, "(%i * %i)"}, {'i', 1, ANYWHERE, "(%i / %i)"},
    {'i', 1, 0, "(xsd:integer(%i) * 3)"}, {'i', 1, 0, "(%i / 4)"},
    {'i', 1, 0, "ABS(%i)"}, {'i', 1, 0, "xsd:integer(FLOOR(%i))"}, {'i', 1, 0, "STRLEN(%s)"},
    {'i', 1, 0, "COALESCE(%i, 0)"}, {'i', 1, 0, "STRLEN(STRUUID())"},

    /* Strings. STR shows a number's spelling, and the cast does not. */
    {'s', 2, 0, "xsd:string(%a)"}, {'s', 2, 0, "xsd:string(%x)"}, {'s', 2, ANYWHERE, "STR(%y)"},
    {'s', 2, 0, "'x'"}, {'s', 1, 0, "CONCAT(%s, %s)"}, {'s', 1, 0, "UCASE(%s)"},
    {'s', 1, 0, "SUBSTR(%s, 2)"}, {'s', 1, 0, "STRAFTER(%s, 'x:')"},
    {'s', 1, 0, "REPLACE(%s, '(.):', '$1$1')"},

    /* Any value. Oxigraph takes an IF to be bound if its branches are, though its test may fail. */
    {'y', 3, 0, "%z"}, {'y', 4, 0, "%i"}, {'y', 1, 0, "%v"}, {'y', 1, 0, "CONCAT('x', %s)"},
    {'y', 2, 0, "COALESCE(IF(%b, %y, %y), 0)"}, {'y', 1, ANYWHERE, "IF(%b, %y, %y)"},
    {'y', 2, 0, "COALESCE(%y, %y)"}, {'y', 1, ANYWHERE, "(%b)"},
    {'y', 1, 0, "IRI(CONCAT('urn:x:', SUBSTR(STR(%a), 7, 1)))"},

    /* Aggregates. The standard leaves open SAMPLE's choice and GROUP_CONCAT's order. Oxigraph's
     * COUNT fails on an error, and tells solutions apart by a pattern's blank nodes. */
    {'c', 3, 0, "COUNT(*)"}, {'c', 1, ANYWHERE, "COUNT(DISTINCT *)"}, {'c', 2, 0, "COUNT(%q%a)"},
    {'c', 2, ANYWHERE, "COUNT(%q%y)"},
    {'c', 3, 0, "SUM(%q%i)"}, {'c', 2, 0, "AVG(%q%i)"}, {'c', 2, 0, "MIN(%q%y)"},
    {'c', 2, 0, "MAX(%y)"}, {'c', 1, 0, "STRLEN(GROUP_CONCAT(%q%s; SEPARATOR='--'))"},
    {'c', 1, ANYWHERE, "SAMPLE(%y)"}, {'c', 1, ANYWHERE, "GROUP_CONCAT(%q%y)"},
    {'c', 1, ANYWHERE, "weir:stddev(%q%i)"}, {'c', 1, ANYWHERE, "weir:median(%q%i)"},
    {'q', 3, 0, ""}, {'q', 1, 0, "DISTINCT "},
    {'h', 4, 0, ""}, {'h', 1, 0, " HAVING(%c > 1)"},

    /* Slices. */
    {'L', 3, 0, " LIMIT 1"}, {'L', 3, 0, " LIMIT 2"}, {'L', 2, 0, " LIMIT 3 OFFSET 1"},
    {'L', 1, 0, " OFFSET 2"}, {'L', 1, 0, " LIMIT 99999"},
    {'O', 2, 0, " %a"}, {'O', 2, 0, " DESC(%x)"}, {'O', 1, 0, " ASC(%y)%O"},
    {0}};
// clang-format on
