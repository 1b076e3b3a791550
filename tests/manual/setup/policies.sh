#!/bin/bash
sed -n '/^...turtle$/,/^...$/p' "$MANUAL_ROOT/docs/policies.md" | sed '1d;$d' >policy.ttl
prefix='PREFIX : <http://example.org/>'
echo "$prefix :john <http://xmlns.com/foaf/0.1/knows> :paul ; :at :inn . :inn a :Place ." >town.trig
echo "$prefix :e1 { :bus7 :delay 5 ; :driver :dan }" >buses.trig
echo "$prefix SELECT * { STREAM :buses { ?bus ?p ?o } }" >late.rq
