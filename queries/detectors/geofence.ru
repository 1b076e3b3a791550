# @summary Tells when something enters a circular area, and when it leaves.
# @input $input = weir:input  Positions
# @input store  Fences, each with geo:lat, geo:long and a weir:radius in metres
# @output $output = $instance/output  An ingress and an egress, whose condition is the fence
# @param fences iri = weir:Geofence  The class of the fences
# @param hysteresis number = 0  It has left when it is more than this many metres outside
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param place iri = geo:location  Leads to geo:lat and geo:long, unless the reading has them itself
# @param state graph = $instance/state  Holds "KEY weir:holds FENCE" while it is inside
# @output $state
# @param readings stream = $instance/readings  Private
# @example --rules geofence --set hysteresis=20 --data geofence.ttl geofence.trig
PREFIX geo: <http://www.w3.org/2003/01/geo/wgs84_pos#>
PREFIX sosa: <http://www.w3.org/ns/sosa/>

# Each reading becomes an event of its own, so those of one event are taken in time order. One that
# is older than its sensor's last is passed over.
INSERT { STREAM $readings { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long } }
WHERE {
  STREAM $input {
    GRAPH ?e {
      ?reading $key ?sensor ; $place? [ geo:lat ?lat ; geo:long ?long ]
      OPTIONAL { ?reading sosa:resultTime ?own }
    }
  }
  BIND(COALESCE(?own, weir:time(?e)) AS ?time)
  FILTER(isNumeric(?lat) && isNumeric(?long))
  FILTER NOT EXISTS { GRAPH $instance { ?sensor weir:at ?last } FILTER(?last > ?time) }
} ;

DELETE { GRAPH $instance { ?sensor weir:at ?last } }
INSERT { GRAPH $instance { ?sensor weir:at ?time } }
WHERE {
  STREAM $readings { ?sensor weir:at ?time }
  OPTIONAL { GRAPH $instance { ?sensor weir:at ?last } }
} ;

INSERT {
  GRAPH $state { ?sensor weir:holds ?fence }
  STREAM $output {
    [] a weir:Ingress ; weir:condition ?fence ; weir:about ?sensor ; weir:at ?time
  }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long }
  ?fence a $fences ; geo:lat ?midLat ; geo:long ?midLong ; weir:radius ?radius
  FILTER(weir:distance(?lat, ?long, ?midLat, ?midLong) <= ?radius)
  FILTER NOT EXISTS { GRAPH $state { ?sensor weir:holds ?fence } }
} ;

DELETE { GRAPH $state { ?sensor weir:holds ?fence } }
INSERT {
  STREAM $output {
    [] a weir:Egress ; weir:condition ?fence ; weir:about ?sensor ; weir:at ?time
  }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long }
  GRAPH $state { ?sensor weir:holds ?fence }
  ?fence a $fences ; geo:lat ?midLat ; geo:long ?midLong ; weir:radius ?radius
  FILTER(weir:distance(?lat, ?long, ?midLat, ?midLong) > ?radius + ABS($hysteresis))
}
