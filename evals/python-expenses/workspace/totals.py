import sys

totals = {}
with open(sys.argv[1]) as file:
    next(file)
    for line in file:
        category, note, amount = line.split(",")
        totals[category] = totals.get(category, 0) + float(amount)
for category, total in totals.items():
    print(category, total)
