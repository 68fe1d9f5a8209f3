#!/bin/sh
set -e
mkdir $2
for file in $(ls $1/*.txt); do
	cp $file $2
done
ls $2/*.txt >/dev/null
