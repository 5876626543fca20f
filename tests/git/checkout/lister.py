"""A query's command: prints all that can be seen of its tree, then (given OUTSIDE) trashes it.

Usage: lister.py [OUTSIDE]. The damage depends on the commit alone.
"""

import json
import os
import random
import shutil
import stat
import sys


def git(arguments):
    with os.popen(f"git {arguments} 2>&1") as output:
        return output.read().splitlines()


def listing(root):
    found = {}
    for directory, folders, names in os.walk(root):
        if ".git" in folders:
            folders.remove(".git")
            if directory != root:
                found[f"{directory}/.git"] = "a nested repository"
        for name in {*folders, *names} - {".git"}:
            path = os.path.join(directory, name)
            mode = os.lstat(path).st_mode
            content = ""
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, root)] = f"{mode:o} {content!a}"
    return found


def edit_unseen(path):
    status = os.stat(path)
    with open(path, "r+b") as file:
        file.write(b"#" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace(path, make):
    shutil.rmtree(path) if os.path.isdir(path) else os.unlink(path)
    make(path)


def trash(dice, outside):
    anything = [
        lambda path: replace(path, lambda _: None),
        lambda path: replace(path, os.mkfifo),
        lambda path: replace(path, lambda at: os.symlink(f"{outside}/a", at)),
        lambda path: replace(path, lambda at: os.symlink(outside, at)),
        lambda path: replace(path, lambda at: os.link(f"{outside}/a", at)),
        lambda path: replace(path, lambda at: os.makedirs(f"{at}/a")),
        lambda path: os.rename(path, f"{path}.moved"),
        lambda path: os.chmod(path, dice.choice([0o500, 0o700, 0o777])),
    ]
    directories = [
        lambda path: os.makedirs(f"{path}/.git/objects"),
        lambda path: os.makedirs(f"{path}/junk/deep") or os.chmod(f"{path}/junk", 0o500),
        lambda path: os.mkfifo(f"{path}/pipe"),
        lambda path: shutil.copy(f"{outside}/rules", f"{path}/.gitattributes"),
    ]
    commands = ["add -A", "rm -rq --cached .", "commit -qam moved --allow-empty", "read-tree HEAD~"]
    if dice.random() < 0.3:
        git(dice.choice(commands))
    for _ in range(dice.randrange(5)):
        paths = [path for path in sorted(listing(".")) if not path.endswith(".git")]
        files = [path for path in paths if is_own_file(path)]
        folders = [path for path in paths if stat.S_ISDIR(os.lstat(path).st_mode)]
        kinds = [(anything, files), (anything, folders), (directories, [".", *folders])]
        harms, places = dice.choice([*kinds, ([edit_unseen], files)])
        try:
            harm, place = dice.choice(harms), dice.choice(places)
            if harm is not directories[-1] or not os.path.lexists(f"{place}/.gitattributes"):
                harm(place)
        except (OSError, IndexError):
            pass


def is_own_file(path):
    status = os.lstat(path)
    return stat.S_ISREG(status.st_mode) and status.st_nlink == 1


if __name__ == "__main__":
    seen = {ascii(path): what for path, what in listing(".").items()}
    for arguments in ("status --porcelain", "ls-files -s", "rev-parse HEAD"):
        seen[f"git {arguments}"] = git(arguments)
    print(json.dumps(seen, sort_keys=True))
    if sys.argv[1:]:
        trash(random.Random(seen["git rev-parse HEAD"][0]), sys.argv[1])
