# @summary Splits each event in two. Each part has one property to itself, and they share the rest.
# @input $input = weir:input  Events
# @output $left = $instance/left  One part, under the event's name
# @output $right = $instance/right  The other part, under the same name
# @param left_only iri  Only the left part has this, and the triples of its value if that is blank
# @param right_only iri  The same for the right part
# @example --rules split --set left_only=http://example.org/place
# @example --set right_only=http://example.org/driver split.trig

INSERT { STREAM $left { GRAPH ?e { ?s ?p ?o } } }
WHERE {
  STREAM $input {
    GRAPH ?e {
      ?s ?p ?o FILTER(?p != $right_only && !(isBlank(?s) && EXISTS { [] $right_only ?s }))
    }
  }
} ;

INSERT { STREAM $right { GRAPH ?e { ?s ?p ?o } } }
WHERE {
  STREAM $input {
    GRAPH ?e {
      ?s ?p ?o FILTER(?p != $left_only && !(isBlank(?s) && EXISTS { [] $left_only ?s }))
    }
  }
}
