"""Runs a page's `sh` and `python` blocks in order, and checks the output that it shows after them."""

import io
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

_EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
_TYPED_ANSWER = re.compile(r"to stop\] (\w+\n)")


def examples_of(page):
    """The language, the code and the output that is shown, if any."""
    return _EXAMPLE.findall(page.read_text(encoding="utf-8"))


def shows(shown, printed):
    """Whether the printed text has the shown lines, in which `...` stands for anything."""
    pattern = ".*".join(re.escape(piece) for piece in re.split(r"\.\.\.\n?", shown))
    return bool(re.search(f"^{pattern}", printed + "\n", re.MULTILINE | re.DOTALL))


def follow(page):
    names = {"__name__": "__main__"}
    for language, code, shown in examples_of(page):
        if language == "python":
            with redirect_stdout(io.StringIO()) as output:
                exec(code, names)
            printed = output.getvalue()
        else:
            answers = "".join(_TYPED_ANSWER.findall(shown))
            done = subprocess.run(
                ["bash", "-euc", f"exec 2>&1\n{code}"],
                input=answers,
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
            printed = re.sub("^Compiling .*\n", "", done.stdout, flags=re.MULTILINE)
            assert done.returncode == 0, f"{code}\nfailed:\n{printed}"
        assert shows(shown, printed), f"{code}\nprinted:\n{printed}\nbut the page shows:\n{shown}"


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
