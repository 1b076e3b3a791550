#!/bin/bash
echo 'SELECT * { VALUES (?pond ?depth) { ("mill" 2) ("duck" 1) } }' >ponds.rq
weir serve --query ponds.rq
