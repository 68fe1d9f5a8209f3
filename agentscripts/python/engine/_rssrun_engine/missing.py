"""Says why a module cannot be imported, where the reason is native code."""

import os
import sys


class Explainer:
    """The last finder, which is asked once the others have found nothing."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        # importlib.util.find_spec only asks whether a module is there.
        if sys._getframe(2).f_globals.get("__name__") == "importlib.util":
            return None
        if name in sys.stdlib_module_names:
            raise ModuleNotFoundError(f"No module named {name!r}: this part of the standard library is not available in a loop", name=name)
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
