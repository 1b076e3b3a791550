# @summary Passes an event when its value differs from that of the last one passed.
# @input $input = weir:input  Events, taken in the order of their arrival
# @output $output = $instance/output  Those that pass, whole
# @param key iri = sosa:madeBySensor  Each key is followed on its own; weir:none makes them all one
# @param value iri = sosa:hasSimpleResult  Leads to the value
# @param by_hour boolean = false  The value is a time; take its hour of the day
# @example --rules stateful-filter stateful-filter.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

DELETE { GRAPH $instance { ?group weir:value ?old } }
INSERT {
  GRAPH $instance { ?group weir:value ?v }
  STREAM $output { GRAPH ?e { ?s ?p ?o } }
}
WHERE {
  {
    SELECT ?e ?group (MAX(IF($by_hour, HOURS(?given), ?given)) AS ?v)
    WHERE { STREAM $input { GRAPH ?e { ?reading $value ?given OPTIONAL { ?reading $key ?own } } } }
    GROUP BY ?e (COALESCE(?own, weir:none) AS ?group)
  }
  OPTIONAL { GRAPH $instance { ?group weir:value ?old } }
  FILTER(BOUND(?v) && !COALESCE(?v = ?old, false))
  STREAM $input { ?s ?p ?o }
}
