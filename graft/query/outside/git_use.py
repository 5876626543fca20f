"""Tell what a git command reads besides the commit that is checked out."""

import re
from collections.abc import Iterator

from graft.cache import keys
from graft.git import refs
from graft.git.repository import Repository

_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_READS_NO_HISTORY = {
    "cat-file",
    "check-attr",
    "grep",
    "hash-object",
    "ls-files",
    "ls-tree",
    "status",
}
_EVERY_REF = r"for-each-ref|show-ref|name-rev|--all|--glob.*|--decorate.*|.*%(?:[dD]|\(decorate).*"
# Each is matched against the subcommand and every option. A shell's alias is not followed.
_LISTS_TAGS = rf"tag|describe|--tags.*|.*%\(describe.*|{_EVERY_REF}"
_LISTS_BRANCHES = rf"branch|show-branch|--branches.*|--remotes.*|.*@\{{.*|{_EVERY_REF}"
_NAMES_THE_BRANCH = r"branch|symbolic-ref|--abbrev-ref.*|--symbolic-full-name|--branch|.*@\{.*"


def states(
    repository: Repository, arguments: list[str], in_place: bool
) -> Iterator[tuple[str, str | None]]:
    """Yield a name and a digest for each thing that `git ARGUMENTS` reads."""
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in _OPTIONS_WITH_A_VALUE else 1 :]
    if not arguments:
        return
    subcommand, *rest = arguments[: arguments.index("--")] if "--" in arguments else arguments
    options = [subcommand, *(each for each in rest if re.search(r"^-|%|@\{", each))]

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, each, re.DOTALL) for each in options)

    if subcommand not in _READS_NO_HISTORY:
        yield "the clone's depth", keys.digest_bytes(b"\n".join(refs.ends_of_history(repository)))
    if has(_LISTS_TAGS):
        yield "the tags", keys.digest(refs.targets_below(repository, "refs/tags"))
    if has(_LISTS_BRANCHES) and "--show-current" not in rest:
        lists = (refs.targets_below(repository, each) for each in ("refs/heads", "refs/remotes"))
        yield "the branches", keys.digest(*lists)
    if in_place and has(_NAMES_THE_BRANCH):  # a temporary worktree is on no branch
        yield "the current branch", keys.digest_bytes(refs.current_branch(repository))
    for word in rest if subcommand != "ls-files" else ():
        for name in re.split(r"\.\.\.?|[~^:=]|@\{", word):
            if re.fullmatch(r"\w[\w./+#-]*", name) and name != "HEAD" and "://" not in word:
                yield f"ref {name}", refs.target_of(repository, name)
