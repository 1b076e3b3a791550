# @summary Joins the events of two streams that belong together, in whichever order they come.
# @input $left  Events
# @input $right  Events
# @output $output = $instance/output  The triples of both, under the name of the left one
# @param key iri = weir:none  Events belong together if they share its value, or else their name
# @param within duration = 1m  They are less than this far apart in time
# @example --rules compose --set left=http://example.org/orders --set right=http://example.org/payments
# @example --set key=http://example.org/order --stream http://example.org/orders=compose.trig
# @example --stream http://example.org/payments=compose.right.trig

INSERT { STREAM $output { GRAPH ?l { ?s ?p ?o . ?rs ?rp ?ro } } }
WHERE {
  STREAM $left [RANGE $within] {
    GRAPH ?l { ?s ?p ?o OPTIONAL { [] $key ?leftKey } }
    BIND(COALESCE(?leftKey, ?l) AS ?shared)
    BIND(weir:time(?l) AS ?leftTime)
  }
  STREAM $right [RANGE $within] {
    GRAPH ?r { ?rs ?rp ?ro OPTIONAL { [] $key ?rightKey } }
    BIND(COALESCE(?rightKey, ?r) AS ?shared)
    BIND(weir:time(?r) AS ?rightTime)
  }
}
