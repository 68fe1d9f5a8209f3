#!/bin/sh
set -e
mkdir -p -- "$2"
for file in "$1"/*.txt; do
	if [ -f "$file" ]; then cp -- "$file" "$2"; fi
done
