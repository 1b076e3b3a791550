#!/bin/bash
# The page's own rule set.
sed -n '/^# @summary Emits/,/^}/p' "$MANUAL_ROOT/docs/language.md" >high.ru
