# @summary Tells when two people come near each other, and when they part.
# @input $input = weir:input  Positions
# @output $output = $instance/output  An ingress and an egress, weir:about one and weir:with the other
# @param distance number  Near is at most this many metres apart
# @param hysteresis number = 0  They have parted when they are more than this much further apart
# @param period duration = 5m  A position is forgotten after this long, which parts them too
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param place iri = geo:location  Leads to geo:lat and geo:long, unless the reading has them itself
# @param condition iri = weir:Near  Names the condition in the output
# @param state graph = $instance/state  Holds "ONE weir:with OTHER", both ways, while they are near
# @output $state
# @param readings stream = $instance/readings  Private
# @param moves stream = $instance/moves  Private
# @example --rules proximity --set distance=50 --set period=1m --until 2026-01-01T08:05:00Z
# @example proximity.trig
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

# Distances are taken on a second stream, when all who moved in the event have their new positions.
DELETE { GRAPH $instance { ?sensor weir:at ?last ; weir:lat ?oldLat ; weir:long ?oldLong } }
INSERT {
  GRAPH $instance { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long }
  STREAM $moves { ?sensor weir:at ?time }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long }
  OPTIONAL { GRAPH $instance { ?sensor weir:at ?last ; weir:lat ?oldLat ; weir:long ?oldLong } }
} ;

INSERT {
  GRAPH $instance { ?one weir:with ?other }
  GRAPH $state { ?one weir:with ?other . ?other weir:with ?one }
  STREAM $output {
    [] a weir:Ingress ; weir:condition $condition ; weir:about ?one ; weir:with ?other ;
      weir:at ?time
  }
}
WHERE {
  STREAM $moves { ?one weir:at ?time }
  GRAPH $instance {
    ?one weir:at ?time ; weir:lat ?lat ; weir:long ?long .
    ?other weir:lat ?otherLat ; weir:long ?otherLong
  }
  FILTER(?one != ?other && weir:distance(?lat, ?long, ?otherLat, ?otherLong) <= $distance)
  FILTER NOT EXISTS { GRAPH $state { ?one weir:with ?other } }
} ;

DELETE {
  GRAPH $instance { ?one weir:with ?other }
  GRAPH $state { ?one weir:with ?other . ?other weir:with ?one }
}
INSERT {
  STREAM $output {
    [] a weir:Egress ; weir:condition $condition ; weir:about ?one ; weir:with ?other ;
      weir:at ?time
  }
}
WHERE {
  { STREAM $moves { ?one weir:at ?time } GRAPH $instance { ?one weir:with ?other } }
  UNION
  { STREAM $moves { ?other weir:at ?time } GRAPH $instance { ?one weir:with ?other } }
  GRAPH $instance {
    ?one weir:lat ?lat ; weir:long ?long . ?other weir:lat ?otherLat ; weir:long ?otherLong
  }
  FILTER(weir:distance(?lat, ?long, ?otherLat, ?otherLong) > $distance + ABS($hysteresis))
} ;

# A position that has grown old is forgotten, and that ends its pairs.
DELETE { GRAPH $instance { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long } }
WHERE {
  GRAPH $instance { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long }
  FILTER NOT EXISTS {
    STREAM $input [RANGE $period] { GRAPH ?e { ?reading $key ?sensor ; $place? [ geo:lat [] ] } }
  }
} ;

DELETE {
  GRAPH $instance { ?one weir:with ?other }
  GRAPH $state { ?one weir:with ?other . ?other weir:with ?one }
}
INSERT {
  STREAM $output {
    [] a weir:Egress ; weir:condition $condition ; weir:about ?one ; weir:with ?other ;
      weir:at ?time
  }
}
WHERE {
  {
    GRAPH $instance { ?one weir:with ?other }
    FILTER(NOT EXISTS { GRAPH $instance { ?one weir:at [] } } ||
           NOT EXISTS { GRAPH $instance { ?other weir:at [] } })
  }
  BIND(NOW() AS ?time)
}
