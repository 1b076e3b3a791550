# @summary Tells a moving user of each congested road that comes within a few junctions.
# @input $input = weir:input  Positions, each with a mob:user and a mob:road
# @input store  Roads, each with its two ends as mob:junction
# @param roads graph  The state that the set "congestion" keeps
# @input $roads
# @output $output = $instance/output  An atomic event, weir:about the user and weir:with the road
# @param junctions integer = 2  How many junctions may lie between the user and the road
# @param watched iri = mob:Congestion  The condition of the roads
# @param condition iri = mob:CongestionNear  Names the condition in the output
# @param reach graph = $instance/reach  Private
# @param readings stream = $instance/readings  Private
# @example --rules congestion --set state=http://example.org/roads --rules congestion-near
# @example --set roads=http://example.org/roads --data congestion-near.ttl congestion-near.trig
PREFIX mob: <urn:weir:mobility:>
PREFIX sosa: <http://www.w3.org/ns/sosa/>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>

# "?from <urn:weir:steps:N> ?to" says that a way between the two roads crosses N junctions.
REGISTER VIEW $reach AS
CONSTRUCT { ?road <urn:weir:steps:0> ?road } WHERE { ?road mob:junction [] } ;

REGISTER VIEW $reach AS
CONSTRUCT { ?from ?further ?to }
WHERE {
  GRAPH $reach { ?from ?steps ?via }
  ?via mob:junction ?junction . ?to mob:junction ?junction
  BIND(xsd:integer(STRAFTER(STR(?steps), "steps:")) + 1 AS ?count)
  FILTER(?count <= $junctions)
  BIND(IRI(CONCAT("urn:weir:steps:", STR(?count))) AS ?further)
} ;

# Each reading becomes an event of its own, so those of one event are taken in time order. One that
# is older than its user's last is passed over.
INSERT { STREAM $readings { ?user weir:at ?time ; weir:value ?road } }
WHERE {
  STREAM $input {
    GRAPH ?e { ?reading mob:user ?user ; mob:road ?road
      OPTIONAL { ?reading sosa:resultTime ?own } }
  }
  BIND(COALESCE(?own, weir:time(?e)) AS ?time)
  FILTER NOT EXISTS { GRAPH $instance { ?user weir:at ?last } FILTER(?last > ?time) }
} ;

DELETE { GRAPH $instance { ?user weir:at ?last ; weir:value ?before } }
INSERT { GRAPH $instance { ?user weir:at ?time ; weir:value ?road } }
WHERE {
  STREAM $readings { ?user weir:at ?time ; weir:value ?road }
  OPTIONAL { GRAPH $instance { ?user weir:at ?last ; weir:value ?before } }
} ;

# A pair is new when the road becomes congested, or the user comes near it from further away.
INSERT {
  STREAM $output {
    [] a weir:Atomic ; weir:condition $condition ; weir:about ?user ;
      weir:with ?road ; weir:at ?time
  }
}
WHERE {
  {
    SELECT DISTINCT ?user ?road
    WHERE {
      GRAPH $instance { ?user weir:value ?here }
      GRAPH $reach { ?here ?steps ?road }
      GRAPH $roads { ?road weir:holds $watched }
    }
  }
  BIND(NOW() AS ?time)
}
