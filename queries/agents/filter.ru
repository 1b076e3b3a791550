# @summary Passes the events that have a value in a range.
# @input $input = weir:input  Events
# @output $output = $instance/output  Those that pass, whole
# @param value iri = sosa:hasSimpleResult  Leads to the value
# @param min term = weir:none  The least value that passes: a number, a time or a string
# @param max term = weir:none  The greatest
# @param by_hour boolean = false  The value is a time; take its hour of the day
# @example --rules filter --set min=10 --set max=20 filter.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

INSERT { STREAM $output { GRAPH ?e { ?s ?p ?o } } }
WHERE {
  STREAM $input { GRAPH ?e { ?reading $value ?given } }
  BIND(IF($by_hour, HOURS(?given), ?given) AS ?v)
  FILTER(BOUND(?v))
  FILTER((sameTerm($min, weir:none) || ?v >= $min) && (sameTerm($max, weir:none) || ?v <= $max))
  STREAM $input { ?s ?p ?o }
}
