# @summary Drops an event whose readings have all been passed lately.
# @input $input = weir:input  Events
# @output $output = $instance/output  The others, whole. An event that holds no reading passes too
# @param period duration = 1m  How long a reading that passed is remembered
# @param any_time boolean = false  Readings are equal by key and value alone, whatever their times
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param value iri = sosa:hasSimpleResult  Leads from a reading to its value
# @param passed stream = $instance/passed  Private
# @example --rules deduplicate --set period=30s deduplicate.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

INSERT {
  GRAPH $instance { ?sensor weir:fingerprint ?print }
  STREAM $passed { GRAPH ?e { ?sensor weir:fingerprint ?print } }
  STREAM $output { GRAPH ?e { ?s ?p ?o } }
}
WHERE {
  STREAM $input {
    GRAPH ?e { ?reading $key ?sensor ; $value ?v OPTIONAL { ?reading sosa:resultTime ?own } }
  }
  BIND(IF($any_time, "", STR(COALESCE(?own, weir:time(?e)))) AS ?time)
  BIND(CONCAT(?time, " ", COALESCE(STR(?v), STRUUID())) AS ?print)
  FILTER NOT EXISTS { GRAPH $instance { ?sensor weir:fingerprint ?print } }
  FILTER NOT EXISTS { STREAM $passed [RANGE $period] { ?sensor weir:fingerprint ?print } }
  STREAM $input { ?s ?p ?o }
} ;

INSERT { STREAM $output { GRAPH ?e { ?s ?p ?o } } }
WHERE {
  STREAM $input { GRAPH ?e { ?s ?p ?o } }
  FILTER NOT EXISTS { STREAM $input { ?reading $key ?sensor ; $value ?v } }
} ;

# The window is fed in a later tick. Until then the store remembers, in case a copy comes first.
DELETE { GRAPH $instance { ?sensor weir:fingerprint ?print } }
WHERE { STREAM $passed { ?sensor weir:fingerprint ?print } }
