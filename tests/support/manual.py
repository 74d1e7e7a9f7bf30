"""The examples in the manual."""
import os
import re

from .paths import BUILD, ROOT
from .tools import find_tool, run


def examples(language, *pages):
    """The code blocks of one language, in order."""
    text = "".join((ROOT / "docs" / page).read_text() for page in pages)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_examples(folder, *pages):
    """Runs the shell blocks as one script, with `folder` for the repository's root."""
    find_tool("glslangValidator")
    (folder / "client").symlink_to(ROOT / "client")
    return run("sh", "-e", "-c", "".join(examples("sh", *pages)), cwd=folder,
               env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
