"""Says why a module cannot be imported, where the reason is native code or the build."""

import json
import os
import sys


class LeftOutError(BaseException):
    """Not an Exception, since a library would take that for the module's absence and quietly do without it."""


def manifest():
    with open("/manifest.json", "rb") as file:
        return json.load(file)


class Explainer:
    """The last finder, which is asked once the others have found nothing."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name not in sys.stdlib_module_names and os.path.exists("/manifest.json") and name in manifest().get("unused", ()):
            raise LeftOutError(
                f"the build left out the module {name}, which the loop reaches only as it runs. "
                f'Add `import {name}` to the loop, or set sys.modules["{name}"] = None to do without it'
            )
        # importlib.util.find_spec only asks whether a module is there.
        if sys._getframe(2).f_globals.get("__name__") == "importlib.util":
            return None
        if name in sys.stdlib_module_names:
            raise ModuleNotFoundError(
                f"No module named {name!r}: this part of the standard library is not available in a loop", name=name
            )
        if native := find_native(name.rpartition(".")[2], sys.path if path is None else path):
            package = name.partition(".")[0]
            # With a name, `from package import module` would swap this error for a vaguer one.
            raise ModuleNotFoundError(f"{package} needs native code ({native}), and a loop can use only pure-Python packages")
        return None


def find_native(stem, folders):
    """A build leaves an empty file in the place of each extension module."""
    for folder in filter(os.path.isdir, folders):
        for file in os.listdir(folder):
            if file.startswith(stem + ".") and file.endswith((".so", ".pyd")):
                return file
    return None
