#!/bin/bash
cp examples/hospital/* .
# The test gives the ports in a command free ones, and so these lines put those in the catalogue.
sed -i '/^:ward/s|http://[^"]*|http://127.0.0.1:8001|' catalogue.ttl
sed -i '/^:desk/s|http://[^"]*|http://127.0.0.1:8002|' catalogue.ttl
