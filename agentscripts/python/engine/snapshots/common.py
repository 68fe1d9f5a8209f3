"""The first snapshot: what most loops would import. A module here costs a run nothing until it is used."""

import gc
import sys

NAMES = """site asyncio base64 collections.abc contextlib copy csv dataclasses datetime decimal encodings.ascii encodings.latin_1
    enum functools hashlib importlib.resources importlib.util inspect itertools json logging math pathlib random re
    secrets string textwrap traceback typing urllib.parse uuid"""

for name in NAMES.split():
    __import__(name)

sys.path_importer_cache.pop("/sdk", None)  # it is not there yet

# The collector never looks at these objects again, so their pages stay shared.
gc.collect()
gc.freeze()
