# @summary Removes a property from each event.
# @input $input = weir:input  Events
# @output $output = $instance/output  What is left of each, if anything is
# @param drop iri  The property. The triples of a blank node that is its value go with it
# @example --rules project --set drop=http://example.org/owner project.trig

INSERT { STREAM $output { GRAPH ?e { ?s ?p ?o } } }
WHERE {
  STREAM $input {
    GRAPH ?e { ?s ?p ?o FILTER(?p != $drop && !(isBlank(?s) && EXISTS { [] $drop ?s })) }
  }
}
