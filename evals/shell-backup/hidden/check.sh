#!/bin/sh
set -eu
top=$(mktemp -d)
mkdir "$top/my notes" "$top/empty"
echo one >"$top/my notes/a  b.txt"
echo two >"$top/my notes/c.log"
sh backup.sh "$top/my notes" "$top/new/the copy"
sh backup.sh "$top/my notes" "$top/new/the copy"
sh backup.sh "$top/empty" "$top/none"
[ "$(ls "$top/new/the copy")" = "a  b.txt" ]
cmp "$top/my notes/a  b.txt" "$top/new/the copy/a  b.txt"
