"""The second snapshot: the SDK, and what runs a loop."""

import gc
import os
import site
import sys

from _rssrun_engine import eventloop, missing, precompile, run

sys.excepthook = run.report
for file in os.listdir("/sdk/rssrun"):
    __import__("rssrun." + file.removesuffix(".pyc") if file != "__init__.pyc" else "rssrun")

site.setquit()
eventloop.install()
sys.meta_path.append(missing.Explainer)
gc.collect()
gc.freeze()
