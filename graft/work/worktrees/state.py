""".claude/worktree-state.json: a checkout's own progress, and keeping it out of commits.

The file has one path in every worktree, so two branches that commit it conflict. It is therefore
ignored. Where git already tracks it, a merge driver settles the conflicts until it is untracked.
"""

import functools
import os

from graft.errors import RepositoryError
from graft.git import branches, local_rules
from graft.git.repository import Repository
from graft.system import times
from graft.system.text import brief_list
from graft.work.records import Json, Record, as_strings
from graft.work.store import StateFile, Store
from graft.work.worktrees import branch_state, registry


class WorktreeState(Record):
    change: str | None
    tasks_completed: list[str]
    tasks_remaining: list[str]
    current_task: str | None
    last_activity: str | None
    feedback_applied: list[str]
    claims: Json | None = None  # the claimed and blocked tasks, by id
    branch: str | None = None  # the branch that wrote it, if git tracks the file


FILE = ".claude/worktree-state.json"
EMPTY = WorktreeState.empty()
FIELDS = WorktreeState.__annotations__.keys()
_UNTRACK = f"git rm --cached {FILE}"


def load(store: Store, root: str) -> WorktreeState:
    """Open the state of a checkout. A file that cannot be read is reported and left alone."""
    _ignore(store)
    with store.reporting_unreadable(f"{root}/{FILE}"):
        return store.open(StateFile(f"{root}/{FILE}", EMPTY))
    return WorktreeState.empty()


def exists(root: str) -> bool:
    return os.path.lexists(f"{root}/{FILE}")


def is_inherited(store: Store, root: str, change: str) -> bool:
    """Tell whether the state is another worktree's, and came here with a branch or a merge."""
    named = load(store, root).change
    return named != change and (str(named) in registry.entries(store) or is_tracked(root))


def claims_source(store: Store, root: str) -> WorktreeState:
    """Open the state to read claims from. Those that a merge brought here are stale."""
    own = load(store, root) if exists(root) else EMPTY
    return EMPTY if own.branch and own.branch != branches.checked_out(root) else own


def reset(state: WorktreeState, change: str) -> None:
    vars(state).update(vars(WorktreeState.empty()))
    state.change, state.claims = change, {}


def applied(store: Store, root: str, change: str) -> list[str]:
    """Return the ids of the feedback that the change's worktree has applied."""
    own = load(store, root) if exists(root) and not is_inherited(store, root, change) else EMPTY
    recorded = [] if own.change == change else branch_state.feedback_applied(store, root, change)
    return list(dict.fromkeys([*recorded, *as_strings(own.feedback_applied)]))


def set_applied(store: Store, root: str, change: str, ids: list[str]) -> None:
    branch_state.write_feedback(store, root, change, ids)
    if is_inherited(store, root, change):
        if is_tracked(root):
            return
        reset(load(store, root), change)
    own = load(store, root)
    own.feedback_applied, own.last_activity = ids, times.stamp()


def is_tracked(root: str) -> bool:
    return branches.head_has(root, FILE)


def is_tracked_by_default_branch(store: Store) -> bool:
    repository = store.location.require_repository()
    tips = branches.default_tips(repository).values()
    return all(FILE in repository.commit(tip).tree for tip in tips)


@functools.lru_cache(maxsize=1)  # once for each command
def _ignore(store: Store) -> None:
    """Have git ignore the file in this clone."""
    repository = store.location.repository
    if repository and not store.dry_run and not local_rules.excludes(repository, FILE):
        try:
            local_rules.exclude(repository, FILE)
        except OSError as error:
            detail = f"cannot add it to info/exclude ({error.strerror}); put it in .gitignore"
            store.report("tracked", FILE, detail, mendable=False)
        if _tracking(store, repository):
            prevent_conflicts(store)


def prevent_conflicts(store: Store) -> None:
    """Have merges and rebases in this clone keep the branch's own side of the tracked file."""
    repository = store.location.require_repository()
    if store.dry_run or local_rules.keeps_own_side(repository, FILE):
        return
    try:
        local_rules.keep_own_side(repository, FILE)
    except (OSError, RepositoryError) as error:
        detail = f"git tracks it, and it may conflict, since no merge driver could be set: {error}"
        store.report("tracked", FILE, detail, mendable=False)
    else:
        detail = "git tracks it, so a merge driver was set that settles its conflicts in this clone"
        store.report("merge-driver", FILE, detail)


def check_tracking(store: Store) -> None:
    """Report what is left for the user to do about the file, and mend the rest."""
    if not (repository := store.location.repository):
        return
    if tracking := _tracking(store, repository):
        prevent_conflicts(store)
        if is_tracked_by_default_branch(store):
            remedy = f"Merge the open branches, then commit `{_UNTRACK}` on the default branch"
        else:
            remedy = f"Commit `{_UNTRACK}` on each branch named, and then merge rather than rebase"
        if local_rules.keeps_own_side(repository, FILE):
            risk = "on a server, which lacks this clone's merge driver"
        else:
            risk = "until `graft doctor --repair` sets a merge driver, and on a server even then"
        detail = f"git tracks it on {brief_list(tracking)}, so it can conflict {risk}. {remedy}"
        store.report("tracked", FILE, detail, mendable=False)
    roots = filter(None, [store.location.main, *registry.present(store).values()])
    for root in roots:
        if os.path.lexists(f"{root}/{FILE}") and _would_be_added(root):
            if local_rules.excludes(repository, FILE):
                detail = f"a `!` rule in a .gitignore lets git add it; end that file with /{FILE}"
                store.report("tracked", f"{root}/{FILE}", detail, mendable=False)
            elif store.dry_run:
                detail = "git does not ignore it yet; any other work command has it ignored"
                store.report("tracked", FILE, detail, mendable=False)


def _tracking(store: Store, repository: Repository) -> list[str]:
    """Return the branches that track the file, of the main checkout and unmerged worktrees."""
    unmerged = (each for each in registry.entries(store).values() if each.status != "merged")
    names = [branches.head(repository)[1], *(each.branch for each in unmerged)]
    tips = {str(name): branches.tip(repository, f"refs/heads/{name}") for name in names if name}
    return [name for name, tip in tips.items() if tip and FILE in repository.commit(tip).tree]


def _would_be_added(root: str) -> bool:
    from graft.git.status.ignores import Ignores

    return not is_tracked(root) and FILE not in Ignores(Repository.discover(root))
