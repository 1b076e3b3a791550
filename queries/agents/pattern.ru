# @summary Reports when the successive values of a sensor spell a pattern.
# @input $input = weir:input  Readings
# @output $output = $instance/output  An atomic event, derived from the last reading. Matches do not overlap
# @param pattern string  The values as text, with one space between them. Write a space in one as %20
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param value iri = sosa:hasSimpleResult  Leads from a reading to its value
# @param condition iri = weir:Pattern  Names the condition in the output
# @param readings stream = $instance/readings  Private
# @example --rules pattern --set 'pattern=up up down' pattern.trig
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX sosa: <http://www.w3.org/ns/sosa/>

# Each reading becomes an event of its own, so those of one event are taken in time order. One that
# is older than its sensor's last is passed over.
INSERT { STREAM $readings { ?sensor weir:at ?time ; weir:origin ?reading ; weir:value ?v } }
WHERE {
  STREAM $input {
    GRAPH ?e { ?reading $key ?sensor ; $value ?v OPTIONAL { ?reading sosa:resultTime ?own } }
  }
  BIND(COALESCE(?own, weir:time(?e)) AS ?time)
  FILTER(!isBlank(?v))
  FILTER NOT EXISTS { GRAPH $instance { ?sensor weir:at ?last } FILTER(?last > ?time) }
} ;

# The trail is the text of the latest values, each after a space, cut to the pattern's length.
DELETE { GRAPH $instance { ?sensor weir:at ?last ; weir:trail ?old } }
INSERT {
  GRAPH $instance { ?sensor weir:at ?time ; weir:trail ?new }
  STREAM $output {
    ?found a weir:Atomic ; weir:condition $condition ; weir:about ?sensor ; weir:at ?time ;
      prov:wasDerivedFrom ?reading
  }
}
WHERE {
  STREAM $readings { ?sensor weir:at ?time ; weir:origin ?reading ; weir:value ?v }
  OPTIONAL { GRAPH $instance { ?sensor weir:at ?last ; weir:trail ?old } }
  BIND(IF(CONTAINS(STR(?v), " "), REPLACE(STR(?v), " ", "%20"), STR(?v)) AS ?step)
  BIND(CONCAT(COALESCE(?old, ""), " ", ?step) AS ?trail)
  BIND(IF(STRENDS(?trail, CONCAT(" ", $pattern)), BNODE(), ?unbound) AS ?found)
  BIND(IF(BOUND(?found), "", SUBSTR(?trail, STRLEN(?trail) - STRLEN($pattern))) AS ?new)
}
