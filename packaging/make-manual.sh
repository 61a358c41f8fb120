#!/bin/sh
# Usage: make-manual.sh PROGRAM
# Prints the man page. All that it says of a command comes from that command's --help.
set -eu
program=$1
here=$(dirname "$0")

commands() {
    for name in $("$program" --help | awk '/^  [a-z]/ { print $1 }'); do
        echo ".SS cacherot $name"
        "$program" "$name" --help | awk -f "$here/help-to-roff.awk"
    done
}

while IFS= read -r line; do
    case $line in
    @COMMANDS@) commands ;;
    .TH*) echo ".TH CACHEROT 1 \"\" \"$("$program" --version)\" \"User Commands\"" ;;
    *) printf '%s\n' "$line" ;;
    esac
done < "$here/cacherot.1.in"
