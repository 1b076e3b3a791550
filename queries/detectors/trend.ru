# @summary Tells when a sensor's value has risen several times in a row, and when it stops.
# @input $input = weir:input  Readings
# @output $output = $instance/output  An ingress and an egress, each with the reading's value
# @param steps integer = 3  How many rises make a trend
# @param margin number = 0  A rise is greater than this. An equal reading ends the trend
# @param falling boolean = false  Watch for falls instead
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param value iri = sosa:hasSimpleResult  Leads from a reading to its value
# @param condition iri = weir:Trend  Names the condition in the output
# @param state graph = $instance/state  Holds "KEY weir:holds CONDITION" while the condition lasts
# @output $state
# @param readings stream = $instance/readings  Private
# @example --rules trend --set steps=2 trend.trig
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

DELETE { GRAPH $instance { ?sensor weir:at ?last ; weir:value ?before ; weir:count ?count } }
INSERT { GRAPH $instance { ?sensor weir:at ?time ; weir:value ?v ; weir:count ?next } }
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:value ?v }
  OPTIONAL { GRAPH $instance { ?sensor weir:at ?last ; weir:value ?before ; weir:count ?count } }
  BIND(IF($falling, ?before - ?v, ?v - ?before) AS ?rise)
  BIND(IF(BOUND(?rise) && ?rise > $margin, ?count + 1, 0) AS ?next)
} ;

INSERT {
  GRAPH $state { ?sensor weir:holds $condition }
  STREAM $output {
    [] a weir:Ingress ; weir:condition $condition ; weir:about ?sensor ;
      weir:at ?time ; weir:value ?v
  }
}
WHERE {
  GRAPH $instance { ?sensor weir:count ?count ; weir:at ?time ; weir:value ?v }
  FILTER(?count >= $steps)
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
  GRAPH $instance { ?sensor weir:count ?count ; weir:at ?time ; weir:value ?v }
  FILTER(?count < $steps)
  GRAPH $state { ?sensor weir:holds $condition }
}
