# @summary Turns successive positions into compass directions.
# @input $input = weir:input  Positions
# @output $output = $instance/output  Each reading but a key's first, with weir:about, weir:at and weir:value
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param place iri = geo:location  Leads to geo:lat and geo:long, unless the reading has them itself
# @param readings stream = $instance/readings  Private
# @example --rules heading heading.trig
PREFIX geo: <http://www.w3.org/2003/01/geo/wgs84_pos#>
PREFIX sosa: <http://www.w3.org/ns/sosa/>

# Each reading becomes an event of its own, so those of one event are taken in time order. One that
# is older than its sensor's last is passed over.
INSERT {
  STREAM $readings { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long ; weir:origin ?reading }
}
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

# The value is one of N, NE, E, SE, S, SW, W and NW, by the signs of the changes, or "none".
DELETE { GRAPH $instance { ?sensor weir:at ?last ; weir:lat ?oldLat ; weir:long ?oldLong } }
INSERT {
  GRAPH $instance { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long }
  STREAM $output { ?moved weir:about ?sensor ; weir:at ?time ; weir:value ?heading }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:lat ?lat ; weir:long ?long ; weir:origin ?r }
  OPTIONAL { GRAPH $instance { ?sensor weir:at ?last ; weir:lat ?oldLat ; weir:long ?oldLong } }
  BIND(CONCAT(IF(?lat > ?oldLat, "N", IF(?lat < ?oldLat, "S", "")),
              IF(?long > ?oldLong, "E", IF(?long < ?oldLong, "W", ""))) AS ?signs)
  BIND(IF(?signs = "", "none", ?signs) AS ?heading)
  BIND(IF(BOUND(?last), ?r, ?unbound) AS ?moved)
}
