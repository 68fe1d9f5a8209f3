# Prints "leap" or "common" for the year in $1.
year=$1

if [ $((year % 4 == 0 && year % 100 != 0)) = 1 ]; then
	echo leap
else
	echo common
fi
