# @summary Tells when a sensor goes past a limit, and when it is back, with hysteresis.
# @input $input = weir:input  Readings
# @output $output = $instance/output  An ingress and an egress, each with the reading's value
# @param limit number  The condition starts with a value above this
# @param hysteresis number = 0  It ends with a value at least this far back from the limit
# @param below boolean = false  Watch for values below the limit instead
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param value iri = sosa:hasSimpleResult  Leads from a reading to its value
# @param condition iri = weir:PastLimit  Names the condition in the output
# @param state graph = $instance/state  Holds "KEY weir:holds CONDITION" while the condition lasts
# @output $state
# @param readings stream = $instance/readings  Private
# @example --rules threshold --set limit=20 --set hysteresis=2 threshold.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

# Each reading becomes an event of its own, so those of one event are taken in time order. One that
# is older than its sensor's last is passed over.
INSERT { STREAM $readings { ?sensor weir:at ?time ; weir:value ?v } }
WHERE {
  STREAM $input {
    GRAPH ?e { ?reading $key ?sensor ; $value ?v OPTIONAL { ?reading sosa:resultTime ?own } }
  }
  BIND(COALESCE(?own, weir:time(?e)) AS ?time)
  FILTER(isNumeric(?v))
  FILTER NOT EXISTS { GRAPH $instance { ?sensor weir:at ?last } FILTER(?last > ?time) }
} ;

DELETE { GRAPH $instance { ?sensor weir:at ?last } }
INSERT { GRAPH $instance { ?sensor weir:at ?time } }
WHERE {
  STREAM $readings { ?sensor weir:at ?time }
  OPTIONAL { GRAPH $instance { ?sensor weir:at ?last } }
} ;

INSERT {
  GRAPH $state { ?sensor weir:holds $condition }
  STREAM $output {
    [] a weir:Ingress ; weir:condition $condition ; weir:about ?sensor ;
      weir:at ?time ; weir:value ?v
  }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:value ?v }
  FILTER(IF($below, ?v < $limit, ?v > $limit))
  FILTER NOT EXISTS { GRAPH $state { ?sensor weir:holds $condition } }
} ;

DELETE { GRAPH $state { ?sensor weir:holds $condition } }
INSERT {
  STREAM $output {
    [] a weir:Egress ; weir:condition $condition ; weir:about ?sensor ;
      weir:at ?time ; weir:value ?v
  }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:value ?v }
  FILTER(IF($below, ?v >= $limit + ABS($hysteresis), ?v <= $limit - ABS($hysteresis)))
  GRAPH $state { ?sensor weir:holds $condition }
}
