# @summary Tells when a sensor keeps giving the same value, and when it moves again.
# @input $input = weir:input  Readings. Their values need not be numbers
# @output $output = $instance/output  An ingress and an egress, each with the reading's value
# @param count integer = 5  How many equal readings in a row mean that it is stuck
# @param tolerance number = 0  A number this close to the first of the row counts as equal
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param value iri = sosa:hasSimpleResult  Leads from a reading to its value
# @param condition iri = weir:Stuck  Names the condition in the output
# @param state graph = $instance/state  Holds "KEY weir:holds CONDITION" while the condition lasts
# @output $state
# @param readings stream = $instance/readings  Private
# @example --rules stuck --set count=3 --set tolerance=0.1 stuck.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

# Each reading becomes an event of its own, so those of one event are taken in time order. One that
# is older than its sensor's last is passed over.
INSERT { STREAM $readings { ?sensor weir:at ?time ; weir:value ?v } }
WHERE {
  STREAM $input {
    GRAPH ?e { ?reading $key ?sensor ; $value ?v OPTIONAL { ?reading sosa:resultTime ?own } }
  }
  BIND(COALESCE(?own, weir:time(?e)) AS ?time)
  FILTER NOT EXISTS { GRAPH $instance { ?sensor weir:at ?last } FILTER(?last > ?time) }
} ;

DELETE {
  GRAPH $instance { ?sensor weir:at ?last ; weir:value ?before ; weir:first ?first ; weir:count ?n }
}
INSERT {
  GRAPH $instance { ?sensor weir:at ?time ; weir:value ?v ; weir:first ?anchor ; weir:count ?next }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:value ?v }
  OPTIONAL {
    GRAPH $instance {
      ?sensor weir:at ?last ; weir:value ?before ; weir:first ?first ; weir:count ?n
    }
  }
  BIND(COALESCE(sameTerm(?v, ?first) || ABS(?v - ?first) <= $tolerance, false) AS ?isSame)
  BIND(IF(?isSame, ?first, ?v) AS ?anchor)
  BIND(IF(?isSame, ?n + 1, 1) AS ?next)
} ;

INSERT {
  GRAPH $state { ?sensor weir:holds $condition }
  STREAM $output {
    [] a weir:Ingress ; weir:condition $condition ; weir:about ?sensor ;
      weir:at ?time ; weir:value ?v
  }
}
WHERE {
  GRAPH $instance { ?sensor weir:count ?n ; weir:at ?time ; weir:value ?v }
  FILTER(?n >= $count)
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
  GRAPH $instance { ?sensor weir:count ?n ; weir:at ?time ; weir:value ?v }
  FILTER(?n < $count)
  GRAPH $state { ?sensor weir:holds $condition }
}
