"""Compiles sources for the generator and for builds, so that no run has to."""

import importlib.util
import json
import marshal
import traceback
import warnings

import _rssrun

# The header of a .pyc file that is never checked against its source.
HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def main(list_file):
    """Sends the host one request for each file of the list: a .pyc file, or "!" and why there is none."""
    warnings.simplefilter("ignore")
    with open(list_file, "rb") as file:
        paths = ["/" + name for name in json.load(file)]
    for path in paths:
        with open(path, "rb") as file:
            source = file.read()
        try:
            result = HEADER + marshal.dumps(compile(source, path, "exec", dont_inherit=True))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            result = b"!" + describe(error, path).encode(errors="backslashreplace")
        _rssrun.call(result)


def describe(error, path):
    text = "".join(traceback.format_exception_only(error))
    if not getattr(error, "lineno", None):
        text = f'  File "{path}"\n{text}'
    return text.rstrip()
