# @summary Turns "THING PROPERTY VALUE" into the readings that the other sets take.
# @input $input = weir:input  Events
# @output $output = $instance/output  SOSA observations, with the thing as their sensor
# @param property iri  The property to observe
# @example --rules observe --set property=http://example.org/celsius observe.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

INSERT {
  STREAM $output {
    GRAPH ?e {
      [] a sosa:Observation ; sosa:madeBySensor ?thing ; sosa:observedProperty $property ;
        sosa:hasSimpleResult ?v ; sosa:resultTime ?time
    }
  }
}
WHERE { STREAM $input { GRAPH ?e { ?thing $property ?v } } BIND(weir:time(?e) AS ?time) }
