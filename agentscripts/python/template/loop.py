"""This loop is a whole agent: the model calls tools until it has an answer."""

import rssrun


def count_words(path: str) -> int:
    """Count the words of a text file.

    Args:
        path: The file, relative to the workspace.
    """
    return len(rssrun.read_file(path).split())


context = rssrun.context()
system = f"""You are a careful coding agent working in {context.workspace}.
Use the tools to do the task, then say briefly what you did.

{context.instructions}"""

while True:
    # A function is a tool, and "*" stands for all of the host's.
    rssrun.main.run(system=system, tools=["*", count_words])
    rssrun.try_finish()  # ends the run, unless a hook of the user's sends the model back to work
