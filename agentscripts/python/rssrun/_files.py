"""The workspace's files, which `open` does not reach."""

from . import wire
from ._bridge import HostError
from ._tools import call_tool

__all__ = ["list_files", "read_file", "write_file"]


def read_file(path: str) -> str:
    """Return the exact text of a file in the workspace. Other bytes raise not_text: `file_read` gives them in base64."""
    content = wire.file_read(path)
    if content.base64:
        raise HostError("not_text", f"{path} is not text")
    return content.text


def write_file(path: str, text: str) -> None:
    """Create a file and its folders, or replace it. This is a call of the tool write_file, whose failure is raised."""
    if error := call_tool("write_file", path=path, content=text).error:
        raise HostError(error.code, error.message)


def list_files(folder: str | None = None, glob: str | None = None) -> list[str]:
    """Return the paths of all the files below a folder, or of those that match a glob, in order."""
    paths: list[str] = []
    after = None
    while after != "":
        page = wire.file_list(path=folder, glob=glob, after=after)
        paths += (file.path for file in page.files)
        after = page.next
    return paths
