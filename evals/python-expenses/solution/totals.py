import csv
import sys
from decimal import Decimal

totals = {}
with open(sys.argv[1], newline="", encoding="utf-8-sig") as file:
    for row in csv.DictReader(file):
        amount = Decimal(row["amount"].replace(",", "").replace("(", "-").rstrip(")"))
        totals[row["category"]] = totals.get(row["category"], 0) + amount
for category, total in sorted(totals.items()):
    print(f"{category} {total:.2f}")
