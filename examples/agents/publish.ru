# @summary Prints the streams of network.args with the graph names and terms that INSTANS gives them.
# @param label string = "Pattern detected!"  The text of a detection
BASE <http://instans.org/>
PREFIX : <http:instans.org/default#>
PREFIX ep: <http://www.ontologydesignpatterns.org/cp/owl/eventprocessing.owl#>
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX ssn: <http://purl.oclc.org/NET/ssnx/ssn#>
PREFIX to: <urn:agents:>

# @name events
CONSTRUCT { GRAPH ?name { ?s ?p ?o } }
WHERE {
  STREAM ?stream { GRAPH ?e { ?event a ep:EventObject . ?s ?p ?o } }
  BIND(IF(?stream = weir:input, "Input", STRAFTER(STR(?stream), STR(to:))) AS ?channel)
  FILTER(?channel != "")
  BIND(IRI(CONCAT(?channel, STRAFTER(STR(?e), "Input"))) AS ?name)
} ;

# @name counts
CONSTRUCT {
  GRAPH <eventcounts> { [] a ep:EventObject ; :eventType :eventCount ; :hour ?hour ; :count ?count }
}
WHERE { STREAM to:counts { [] weir:value ?hour ; weir:count ?count } } ;

# @name patterns
CONSTRUCT {
  GRAPH <PatternDetect> {
    [] a ep:EventObject ; :patterndetected $label ; ssn:Sensor ?sensor ; :lastEvent ?event
  }
}
WHERE { STREAM to:patterns { [] weir:about ?sensor ; prov:wasDerivedFrom ?event } }
