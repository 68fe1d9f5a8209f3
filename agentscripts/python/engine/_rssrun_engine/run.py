"""Runs a loop's entry file as Python runs a script."""

import atexit
import errno
import importlib.machinery
import logging
import os
import random
import sys
import time
import traceback

from rssrun._bridge import fail_with_code

from .missing import manifest

LOOP = "/loop"
PACKAGES = "/site-packages"

# What Python has imported before any script starts, and a file beside the script therefore cannot replace.
NOT_REPLACEABLE = {
    *sys.builtin_module_names,
    *["__main__", "abc", "codecs", "encodings", "genericpath", "importlib", "io", "os", "posixpath", "rssrun", "site", "stat"],
}


def main():
    """Returns the exit status."""
    # The snapshot was taken at another time, with another seed.
    random.seed()
    logging._startTime = time.time_ns()
    try:
        run_entry()
        status = 0
    except SystemExit as exit:
        status = status_of(exit.code)
    except BaseException as error:
        status = 1
        sys.excepthook(type(error), error, error.__traceback__)
        fail_with_code(error)
    atexit._run_exitfuncs()
    for stream in sys.stdout, sys.stderr:  # the loop may have put buffered ones in their place
        if stream is not None and not getattr(stream, "closed", False):
            stream.flush()
    return status


def run_entry():
    entry = manifest()["entry"]
    path = f"{LOOP}/{entry}"
    os.chdir(LOOP)
    sys.argv[:] = [entry]
    sys.path[:] = [LOOP, *sys.path, PACKAGES]
    forget_replaced_modules()

    module = sys.modules["__main__"]
    module.__file__, module.__cached__ = path, None
    module.__loader__ = importlib.machinery.SourceFileLoader("__main__", path)
    exec(module.__loader__.get_code("__main__"), vars(module))


def forget_replaced_modules():
    """Lets a file such as secrets.py win over the standard module that the snapshot has imported."""
    own = {
        name.removesuffix(".py")
        for name in os.listdir(LOOP)
        if name.endswith(".py") or os.path.isfile(f"{LOOP}/{name}/__init__.py")
    }
    if replaced := (own & sys.modules.keys()) - NOT_REPLACEABLE:
        for name in [name for name in sys.modules if name.partition(".")[0] in replaced]:
            del sys.modules[name]


def status_of(code):
    if code is None or isinstance(code, int):
        return int(code or 0) if -(2**31) <= (code or 0) < 2**31 else 1
    print(code, file=sys.stderr)
    return 1


def report(kind, error, frames):
    """Prints a traceback, with the author's files named from the loop's folder."""
    if advice := advice_on(error):
        error.add_note(advice)
    description = traceback.TracebackException(kind, error, frames, compact=True)
    description.stack[:] = [frame for frame in description.stack if not frame.filename.startswith(os.path.dirname(__file__))]
    sys.stderr.write("".join(description.format()).replace(f'File "{LOOP}/', 'File "'))


def advice_on(error):
    """Explains a failure that the same code would not meet outside a loop."""
    if isinstance(error, OSError) and error.errno in (errno.ENOENT, errno.EROFS):
        path = os.path.abspath(error.filename) if isinstance(error.filename, str) else ""
        return why_left_out(path) or (
            "A loop can only read the files that were built into it. It reaches the workspace through rssrun.read_file and "
            'rssrun.write_file. To build in a file or folder that is beside the loop, name it in the code: Path("prompts").'
        )
    if isinstance(error, ModuleNotFoundError) and error.name and error.name.partition(".")[0] not in sys.stdlib_module_names:
        return f"Install it in the loop's folder or its .venv. If it is there, add `import {error.name}` to the loop."
    if isinstance(error, RuntimeError) and str(error) == "can't start new thread":
        return "A loop has no threads. Use asyncio instead."
    return None


def why_left_out(path):
    for name, reason in manifest()["left_out"].items():
        if f"{path}/".startswith(f"{name}/"):
            return f"The build left out {name.removeprefix(LOOP + '/')}, because {reason}."
    return None
