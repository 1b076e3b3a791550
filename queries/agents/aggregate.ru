# @summary Counts events while their value stays the same, and reports the count when it changes.
# @input $input = weir:input  Events, taken in the order of their arrival
# @output $output = $instance/output  The key, and the weir:value and weir:count of the run that ended
# @param key iri = sosa:madeBySensor  Each key is counted on its own; weir:none makes them all one
# @param value iri = sosa:hasSimpleResult  Leads to the value
# @param by_hour boolean = false  The value is a time; take its hour of the day
# @example --rules aggregate aggregate.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

DELETE { GRAPH $instance { ?group weir:value ?old ; weir:count ?count } }
INSERT {
  GRAPH $instance { ?group weir:value ?v ; weir:count ?next }
  STREAM $output { ?run a weir:Summary ; weir:about ?group ; weir:value ?old ; weir:count ?count }
}
WHERE {
  {
    SELECT ?group (MAX(IF($by_hour, HOURS(?given), ?given)) AS ?v)
    WHERE { STREAM $input { ?reading $value ?given OPTIONAL { ?reading $key ?own } } }
    GROUP BY (COALESCE(?own, weir:none) AS ?group)
  }
  FILTER(BOUND(?v))
  OPTIONAL { GRAPH $instance { ?group weir:value ?old ; weir:count ?count } }
  BIND(IF(COALESCE(?v = ?old, false), ?count + 1, 1) AS ?next)
  BIND(IF(BOUND(?old) && ?next = 1, BNODE(), ?unbound) AS ?run)
}
