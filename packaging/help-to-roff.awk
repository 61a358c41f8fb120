# Sets one command's --help as roff: the usage, paragraphs, lists of terms, and examples.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/~/, "\\(ti", text)
    sub(/^ +/, "", text)
    return "\\&" text
}

function command_line(text) {
    print ".IP \"\" 2"
    print "\\fB" escaped(text) "\\fR"
}

/^$/ { part = ""; next }

/^Usage: / { part = "usage"; print ".PD 0"; command_line(substr($0, 8)); print ".PD"; next }
part == "usage" && /^ +cacherot / { print ".br" }
part == "usage" && /^ / { print "\\fB" escaped($0) "\\fR"; next }

/^Examples?:/ {
    part = "examples"
    print ".PP"
    print $1
    sub(/^[^ ]+ */, "")
    if ($0 != "") command_line($0)
    next
}
part == "examples" && /^ / { command_line($0); next }

/^  [^ ]/ && match(substr($0, 3), /  +/) {
    part = "terms"
    term = substr($0, 3, RSTART - 1)
    meaning = substr($0, 2 + RSTART + RLENGTH)
    print ".TP"
    print "\\fB" escaped(term) "\\fR"
    print escaped(meaning)
    next
}
part == "terms" && /^ / { print escaped($0); next }

part != "text" || /^Exit status/ { part = "text"; print ".PP" }
{ print escaped($0) }
