failures=0

expect() {
	got=$(sh leap.sh "$1")
	if [ "$got" != "$2" ]; then
		echo "FAIL: $1 is a $2 year, but leap.sh says $got"
		failures=$((failures + 1))
	fi
}

expect 2023 common
expect 2024 leap
expect 1900 common
expect 2000 leap

[ $failures = 0 ] || exit 1
echo "PASS: all 4 years"
