"""Keep today's code away from the Pythons that a command starts in a temporary worktree.

An editable install or PYTHONPATH may lead into the user's checkout. Both are pointed at the
worktree: PYTHONPATH here, and installs by `import_hook`, which each Python finds on PYTHONPATH.
"""

import os
import re
import shlex

from graft.git.repository import Repository
from graft.query.command import import_hook
from graft.system import files

# Quoted text and comments, which are passed over, or the start of a shell's assignment.
_ASSIGNMENT = re.compile(
    r"""
    '[^']*' | "(?:\\.|(?!\$\()[^"\\])*" | \\. | (?<!\S)\#.*
    | (?P<start>
        (?:^ | [;&|({`!] | \b(?:env(?:\ -i)?|export|if|then|else|do|time)\b)
        (?:\s|\\\n)* (?:\w+=(?:'[^']*'|"[^"]*"|[^\s'"])*(?:\s|\\\n)+)*? PYTHONPATH=
    ) (?P<empty>(?:''|"")?(?![^\s;&|)]))?
    """,
    re.VERBOSE | re.MULTILINE,
)


class Redirection:
    """Writes the hook for the worktree at `root` into `scratch`, where Python may compile it."""

    def __init__(self, repository: Repository, root: str, scratch: str) -> None:
        main, name = os.path.split(repository.owner_dir)
        checkouts = list(filter(None, (repository.root, main if name == ".git" else None)))
        worktree = os.path.realpath(root)
        self._move, self._hook = import_hook.Move(checkouts, worktree), f"{scratch}/graft-python"
        if not os.path.exists(path := f"{self._hook}/sitecustomize.py"):
            call = f"install({[*map(os.fsencode, checkouts)]!r}, {os.fsencode(worktree)!r})\n"
            with files.replacing(path, staging=scratch) as file:
                file.writelines([files.read(import_hook.__file__, 1 << 20), call.encode()])

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        entries = env["PYTHONPATH"].split(":") if env.get("PYTHONPATH") else []
        return env | {"PYTHONPATH": ":".join([self._hook, *map(self._move.path, entries)])}

    def script(self, script: str, shell: str) -> str:
        """Return a script that keeps the hook where it sets PYTHONPATH itself."""

        def with_hook(found: re.Match[str]) -> str:
            if not found["start"]:
                return found[0]
            return found["start"] + shlex.quote(self._hook) + (":" * (found["empty"] is None))

        if not shell.endswith("sh") or "PYTHONPATH=" not in script:
            return script
        return _ASSIGNMENT.sub(with_hook, script)
