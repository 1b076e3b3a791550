# @summary Keeps in the default graph what follows from inverse, symmetric and transitive properties.
# @input store  The default graph
# @output store  The default graph
# @example --rules owl-properties --data owl-properties.ttl --query owl-properties.rq
# @example owl-properties.trig
PREFIX owl: <http://www.w3.org/2002/07/owl#>

# @name owl-inverse
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?o ?q ?s } WHERE { { ?p owl:inverseOf ?q } UNION { ?q owl:inverseOf ?p } ?s ?p ?o } ;

# @name owl-symmetric
REGISTER VIEW DEFAULT AS CONSTRUCT { ?o ?p ?s } WHERE { ?p a owl:SymmetricProperty . ?s ?p ?o } ;

# @name owl-transitive
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?s ?p ?o } WHERE { ?p a owl:TransitiveProperty . ?s ?p ?via . ?via ?p ?o }
