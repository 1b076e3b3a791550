# @summary Adds to each reading what the store knows of its sensor.
# @input $input = weir:input  Events
# @input store  Triples of the form "KEY PROPERTY VALUE"
# @output $output = $instance/output  Every event, with the additions
# @param property iri  The property that is copied from the key to the reading
# @param otherwise term = weir:none  The value to add when the store has none
# @param key iri = sosa:madeBySensor  Leads from a reading to what is looked up
# @example --rules enrich --set property=http://example.org/room --data enrich.ttl enrich.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

INSERT { STREAM $output { GRAPH ?e { ?s ?p ?o . ?reading $property ?v } } }
WHERE {
  { STREAM $input { GRAPH ?e { ?s ?p ?o } } }
  UNION
  {
    STREAM $input { GRAPH ?e { ?reading $key ?sensor } }
    OPTIONAL { ?sensor $property ?known }
    BIND(COALESCE(?known, $otherwise) AS ?v)
    FILTER(!sameTerm(?v, weir:none))
  }
}
