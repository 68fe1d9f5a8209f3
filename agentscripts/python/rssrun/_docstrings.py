"""What a docstring says of a function or class, and of its parameters."""

import inspect

SECTIONS = ("Args:", "Arguments:", "Parameters:", "Attributes:")


def split_docstring(docstring: str | None) -> tuple[str, dict[str, str]]:
    """Return the description, and each parameter's, from Google's style or Sphinx's. Other text stays in the first."""
    description: list[str] = []
    parameters: dict[str, str] = {}
    section = entry = None  # the indentation of each, while it is open
    name = ""
    for number, line in enumerate(inspect.cleandoc(docstring or "").splitlines()):
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if entry is not None and (indent > entry or not text):
            parameters[name] = f"{parameters[name]} {text}".strip()
            continue
        entry = None
        if section is not None and text and indent <= section:
            section = None
        if text in SECTIONS:
            section = indent if number else -1  # the first line has no indentation to go by
        elif text.startswith(":param ") and text.count(":") > 1:
            head, _, rest = text[1:].partition(":")
            name, entry = head.split()[-1], indent
            parameters[name] = rest.strip()
        elif section is not None and ":" in text:
            head, _, rest = text.partition(":")
            name, entry = head.partition("(")[0].strip(), indent
            parameters[name] = rest.strip()
        elif not text.startswith(":type "):
            description.append(line)
    return "\n".join(description).strip(), parameters
