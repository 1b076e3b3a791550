# Turns a --help text into a man page. `command` is empty for the program's own page, and `summary`
# is the command's line in the program's help.

function escaped(text,    out, i, c) {
  for (i = 1; i <= length(text); i++) {
    c = substr(text, i, 1)
    out = out (c in ESCAPES ? ESCAPES[c] : c)
  }
  return "\\&" out
}

function begin_section(name) {
  if (section == "EXAMPLES") print ".fi"
  print ".SH " (section = name)
  if (section == "EXAMPLES") print ".nf"
}

# One space alone parts a long option from its meaning, so the option's end is found by its form.
function print_option(line,    name, value) {
  match(line, /^(-., )?[^ ]+/)
  name = substr(line, 1, RLENGTH)
  line = substr(line, RLENGTH + 1)
  if (match(line, /^ [^ ]+/)) {
    value = "\\fI" escaped(substr(line, 1, RLENGTH)) "\\fR"
    line = substr(line, RLENGTH + 1)
  }
  sub(/^ +/, "", line)
  print ".TP\n\\fB" escaped(name) "\\fR" value "\n" escaped(line)
}

BEGIN {
  ESCAPES["\\"] = "\\e"
  ESCAPES["-"] = "\\-"
  ESCAPES["'"] = "\\(aq"
  ESCAPES["`"] = "\\(ga"
  ESCAPES["^"] = "\\(ha"
  ESCAPES["~"] = "\\(ti"
  page = command ? "weir-" command : "weir"
  print ".TH " toupper(page) " 1 \"\" \"" version "\" \"User Commands\"\n.nh\n.ad l"
  begin_section("NAME")
  if (command) print page " \\- " escaped(summary)
}

NR == 1 && !command { sub(/^weir /, ""); sub(/\.$/, ""); print page " \\- " escaped($0); next }
sub(/^Usage: /, "") { begin_section("SYNOPSIS"); print escaped($0); next }
/^[A-Z][a-z]+:$/ { begin_section(toupper(substr($0, 1, length($0) - 1))); next }
/^$/ { after_gap = 1; next }
section == "COMMANDS" && /^  / {
  print ".TP\n.BR weir\\-" $1 " (1)"
  sub(/^ +[^ ]+ +/, "")
  print escaped($0)
  after_gap = 0
  next
}
section == "OPTIONS" && /^  -/ { print_option(substr($0, 3)); after_gap = 0; next }
{
  if (section == "SYNOPSIS" && after_gap) begin_section("DESCRIPTION")
  else if (after_gap) print ".PP"
  after_gap = 0
  sub(/^  /, "")
  print escaped($0)
}

END {
  if (command) {
    begin_section("SEE ALSO")
    print ".BR weir (1)"
  }
}
