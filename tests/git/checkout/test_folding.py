"""Paths that the temporary disk takes for one make a checkout incomplete."""

import json
import os
import subprocess
from unicodedata import normalize

import pytest

from graft.git.checkout.folding import Spellings
from tests.git.probes import filed_under
from tests.support import require

# Runs a command with TMPDIR on the exFAT image $1, which keeps the case of names but ignores it.
ON_EXFAT = """
mount -t exfat-fuse -o loop "$1" "$TMPDIR" > /dev/null || exit 99
shift; "$@"; status=$?
umount "$TMPDIR"; exit $status
"""
LIST = "find . -type f ! -name .git | LC_ALL=C sort | xargs grep . | jq -R . | jq -s ."


@pytest.fixture
def exfat(tmp_path):
    require("/usr/sbin/mount.exfat-fuse")
    with open(image := tmp_path / "image", "wb") as file:
        file.truncate(8 << 20)
    subprocess.run([require("/usr/sbin/mkfs.exfat"), image], check=True, capture_output=True)
    prefix = ["unshare", "--mount", "sh", "-c", ON_EXFAT, "sh", image]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this process cannot mount an image")
    return prefix


def history(repo, trees, **options):
    """Commit each list of paths, with `same` beside them, and sweep. Returns commits and rows."""
    commits = []
    for paths in trees:
        repo.git("rm", "-rq", "--ignore-unmatch", ".")
        commits.append(repo.commit({path: f"{path}\n" for path in [*paths, "same"]}))
    repo.define({"q": LIST})
    return commits, json.loads(repo.graft("state", "history", "q", "--json", **options).stdout)


WHOLE = [["a"], ["A"], ["src/a"], ["Src/a"], ["docs/b"]]
FOLDED = [["A", "a"], ["Docs/a", "docs/b"], ["Docs/a", "docs/A"], ["A", "a/b"], ["Ä", "ä"]]


def whole(paths):
    return sorted(f"./{path}:{path}" for path in [*paths, "same"])


def test_on_a_disk_that_ignores_case(repo, exfat):
    trees = [*WHOLE, *(tree for pair in zip(FOLDED, WHOLE[::-1], strict=True) for tree in pair)]
    commits, rows = history(repo, trees, prefix=exfat)

    for paths, commit, row in zip(trees, commits, rows, strict=True):
        if paths in WHOLE:
            assert (row["data"], row.get("incomplete", False)) == (whole(paths), False)
        else:
            assert (row["incomplete"], filed_under(repo, commit)) == (True, [])


@pytest.mark.parametrize("renamed", [False, True])
def test_an_uncommitted_file_that_folds_onto_another(repo, exfat, renamed):
    repo.define({"q": LIST})
    repo.commit({"README": "1\n"})
    repo.write({"readme": "2\n"} | ({"README": None} if renamed else {}))
    done = repo.graft("state", "diff", "q", "HEAD", prefix=exfat)
    assert ("takes 'README' and 'readme' for one name" in done.stderr) != renamed


@pytest.mark.parametrize("ignore_case", ["false", "true"])
def test_on_a_disk_that_tells_names_apart_settings_do_not_matter(repo, ignore_case):
    if os.path.exists(repo.path / ".GIT"):
        pytest.skip("this disk ignores case")
    trees = [*FOLDED, ["\u00e9", "e\u0301"]]
    history(repo, trees)
    repo.graft("state", "invalidate", "q")
    repo.git("config", "core.ignoreCase", ignore_case)

    rows = json.loads(repo.graft("state", "history", "q", "--json").stdout)

    assert [(row["data"], row.get("incomplete", False)) for row in rows] == [
        (whole(paths), False) for paths in trees
    ]


def test_on_a_disk_that_ignores_only_normalisation(tmp_path, monkeypatch):
    """As case-sensitive APFS does."""
    for module, name in ((os, "makedirs"), (os.path, "lexists")):
        call = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda path, call=call, **more: call(normalize("NFC", path), **more)
        )
    spellings = Spellings(str(tmp_path))
    spellings.add(paths := ["\u00e9/a", "e\u0301/b", "A", "a"])
    assert list(spellings.reasons(paths)) == paths[:2]
