import pathlib
import subprocess
import sys

pathlib.Path("other.csv").write_text('category,note,amount\nrent,"two\nlines","2,000.00"\nart,"a ""b""",0.10\nart,c,0.20\nrent,d,"(1,000.50)"\n')
printed = subprocess.check_output([sys.executable, "totals.py", "other.csv"], text=True)
assert printed == "art 0.30\nrent 999.50\n", printed
