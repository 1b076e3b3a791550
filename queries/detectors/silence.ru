# @summary Tells when a sensor has been silent for a time, and when it is heard again.
# @input $input = weir:input  Readings
# @output $output = $instance/output  An ingress when the time is up, and an egress at the next reading
# @param period duration  How long a sensor may be silent
# @param expected iri = sosa:Sensor  Members of this class in the store are watched before they speak
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param condition iri = weir:Silent  Names the condition in the output
# @param state graph = $instance/state  Holds "KEY weir:holds CONDITION" while the condition lasts
# @output $state
# @param starts stream = $instance/starts  Private
# @example --rules silence --set period=30s --data silence.ttl silence.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

INSERT { GRAPH $instance { ?sensor weir:watched true . $instance weir:started true } }
WHERE { STREAM $input [RANGE $period] { ?reading $key ?sensor } } ;

# The time of an expected sensor runs from the stream's first reading, or from when it is added.
INSERT { STREAM $starts { ?sensor weir:watched true } }
WHERE {
  GRAPH $instance { $instance weir:started true }
  ?sensor a $expected
  FILTER NOT EXISTS { GRAPH $instance { ?sensor weir:watched true } }
} ;

INSERT { GRAPH $instance { ?sensor weir:watched true } }
WHERE { STREAM $starts { ?sensor weir:watched true } } ;

INSERT {
  GRAPH $state { ?sensor weir:holds $condition }
  STREAM $output {
    [] a weir:Ingress ; weir:condition $condition ; weir:about ?sensor ; weir:at ?time
  }
}
WHERE {
  {
    GRAPH $instance { ?sensor weir:watched true }
    FILTER NOT EXISTS { STREAM $input [RANGE $period] { ?reading $key ?sensor } }
    FILTER NOT EXISTS { STREAM $starts [RANGE $period] { ?sensor weir:watched true } }
    FILTER NOT EXISTS { GRAPH $state { ?sensor weir:holds $condition } }
  }
  BIND(NOW() AS ?time)
} ;

DELETE { GRAPH $state { ?sensor weir:holds $condition } }
INSERT {
  STREAM $output {
    [] a weir:Egress ; weir:condition $condition ; weir:about ?sensor ; weir:at ?time
  }
}
WHERE {
  {
    GRAPH $state { ?sensor weir:holds $condition }
    FILTER EXISTS { STREAM $input [RANGE $period] { ?reading $key ?sensor } }
  }
  BIND(NOW() AS ?time)
}
