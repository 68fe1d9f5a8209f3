import pathlib
import sqlite3

db = sqlite3.connect(":memory:")
db.executescript(pathlib.Path("schema.sql").read_text() + """
INSERT INTO customers VALUES (1, 'Kim'), (2, 'Kim'), (3, 'Bo'), (4, 'Al');
INSERT INTO orders VALUES (1, 1, 'paid', 500), (2, 1, 'paid', 500), (3, 2, 'paid', 70), (4, 3, 'open', 900);
INSERT INTO parcels VALUES (1, 1), (2, 1);
""")
rows = db.execute(pathlib.Path("report.sql").read_text()).fetchall()
assert rows == [("Kim", 1000), ("Kim", 70), ("Al", 0), ("Bo", 0)], rows
