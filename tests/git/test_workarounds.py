"""The private behaviour of libraries that graft relies on. A failure means that one changed."""

import os
import subprocess
import sys

import pygit2
import pytest
from pygit2.enums import ConfigLevel, FileMode
from pygit2.ffi import ffi

from graft.git import workarounds
from graft.git.remote import certificates


def entries(repo):
    index = workarounds.IndexFile(str(repo.path / ".git/index"))
    return workarounds.unpack_entries(workarounds.packed_entries(index))


def test_index_entries_have_gits_flags_and_signatures(repo):
    odd = os.fsdecode(b"caf\xe9")
    repo.commit({odd: "text", "assumed": "", "skipped": ""})
    repo.write({"later": ""})
    repo.git("update-index", "--assume-unchanged", "assumed")
    repo.git("update-index", "--skip-worktree", "skipped")
    repo.git("add", "--intent-to-add", "later")
    found = entries(repo)
    assert [p for p in found if found[p].flags & workarounds.ASSUME_UNCHANGED] == ["assumed"]
    assert [p for p in found if found[p].extended_flags & workarounds.SKIP_WORKTREE] == ["skipped"]
    assert [p for p in found if found[p].extended_flags & workarounds.INTENT_TO_ADD] == ["later"]
    stat, id = os.stat(repo.path / odd), bytes.fromhex(repo.git("hash-object", odd))
    times = *divmod(stat.st_ctime_ns, 10**9), *divmod(stat.st_mtime_ns, 10**9)
    assert found[odd][:8] == (*times, stat.st_ino & 0xFFFFFFFF, 0o100644, 4, id)


def test_git_reads_an_entry_marked_as_intent_to_add(repo):
    repo.commit()
    repo.write({"later": ""})
    repo.git("add", "later")
    index = workarounds.IndexFile(str(repo.path / ".git/index"))
    workarounds.mark_intent_to_add(index, "later")
    index.write()
    assert repo.git("diff", "--cached", "--name-only") == ""


def test_git_trusts_an_entry_with_the_files_status(repo):
    repo.commit({"a": ""})
    os.utime(repo.path / "a", ns=(5, 7_000_000_009))
    assert repo.git("diff-files", "--name-only") == "a"
    index = workarounds.IndexFile(str(repo.path / ".git/index"))
    workarounds.add_entry(index, "a", index["a"].id.raw, 0o100644, os.stat(repo.path / "a"))
    index.write()
    assert repo.git("diff-files", "--name-only") == ""


def test_config_entries_follow_the_include_that_led_to_them(repo):
    repo.write({"more": "[a]\nflag\n"})
    repo.git("config", "include.path", repo.path / "more")
    entries = workarounds.config_entries(pygit2.Repository(repo.path).config)
    assert [entry for entry in entries if entry.level == 5][-2:] == [
        ("include.path", str(repo.path / "more"), 5, 0, str(repo.path / ".git/config")),
        ("a.flag", None, 5, 1, str(repo.path / "more")),
    ]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["update-index", "--split-index"], "split index"),
        (["sparse-checkout", "set", "--sparse-index", "a"], "sparse index"),
    ],
)
def test_an_unsupported_index_is_known_by_its_message(repo, command, cause):
    repo.commit({"a/x": "", "b/x": ""})
    repo.git(*command)
    with pytest.raises(workarounds.FAILURES) as raised:
        entries(repo)
    assert cause in workarounds.unsupported(raised.value)[0]


def test_missing_and_corrupt_objects_are_known_by_their_messages(repo):
    commit, tree = repo.commit({"a": ""}), repo.git("rev-parse", "HEAD:")
    (path := repo.path / ".git/objects" / tree[:2] / tree[2:]).unlink()
    raw = pygit2.Repository(repo.path)
    for read in (lambda: raw[tree], lambda: raw[commit].tree, lambda: raw.odb.read(tree)):
        with pytest.raises(workarounds.FAILURES) as raised:
            read()
        assert workarounds.missing_object(raised.value) == tree
    path.write_text("garbage")
    with pytest.raises(workarounds.FAILURES) as raised:
        raw[tree]
    assert workarounds.is_corrupt_object(raised.value)


def test_a_config_file_is_replaced_for_one_handle_only(repo, tmp_path):
    (tmp_path / "other").write_text("[user]\nname = Other\n")
    one, other = pygit2.Repository(repo.path), pygit2.Repository(repo.path)
    workarounds.set_config_file(other, ConfigLevel.GLOBAL, str(tmp_path / "other"))
    assert [each.config["user.name"] for each in (one, other)] == ["Test", "Other"]


@pytest.mark.parametrize(("first", "loaded"), [("graft.cli.main", False), ("graft.api", True)])
def test_only_the_command_line_puts_off_loading_certificates(tmp_path, first, loaded):
    code = f"import {first}, graft.git, pygit2; print(pygit2.settings.ssl_cert_dir)"
    env = os.environ | {"SSL_CERT_DIR": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip()
    assert os.path.samefile(said, tmp_path if loaded else certificates.PLACEHOLDER)


def test_a_key_with_no_value_and_text_that_is_not_utf_8_can_be_read(repo):
    repo.write({"config": b'[a]\nflag\ntext = caf\xe9\n[b "\xe9"]\nc = 1\n'})
    config = pygit2.Config(str(repo.path / "config"))
    expected = {"a.flag": None, "a.text": "caf\udce9", "b.\udce9.c": "1"}
    assert {each.name: each.value for each in workarounds.config_entries(config)} == expected
    expected["a.absent"] = None
    assert {name: workarounds.config_value(config, name) for name in expected} == expected


def test_an_index_takes_and_gives_a_path_that_is_not_utf_8(repo):
    repo.commit({"caf\udce9": ""})
    index = pygit2.Repository(repo.path).index
    index.add(pygit2.IndexEntry("th\udce9", index["caf\udce9"].id, FileMode.BLOB))
    index.remove("caf\udce9")
    assert [entry.path for entry in index] == ["th\udce9"]


def test_global_options_reach_libgit2():
    assert "worktreeconfig" in workarounds.known_extensions()
    home = workarounds.swap_home("/elsewhere")
    assert (home, workarounds.swap_home(home)) == (os.environ["HOME"], "/elsewhere")
    workarounds.set_timeouts(8, 20)
    found = [ffi.new("int *"), ffi.new("int *")]
    for get_timeout, value in zip((40, 42), found, strict=True):
        workarounds.call("git_libgit2_opts", get_timeout, value)
    assert [value[0] for value in found] == [8000, 20000]


def test_the_size_of_an_object(repo):
    raw = pygit2.Repository(repo.path)
    assert workarounds.object_size(raw, raw.create_blob(b"x" * 70_000)) == 70_000
    with pytest.raises(workarounds.FAILURES) as raised:
        workarounds.object_size(raw, pygit2.Oid(hex="1" * 40))
    assert workarounds.missing_object(raised.value) == "1" * 40


@pytest.mark.parametrize(
    ("theirs", "merged"), [(b"1\n\xe9\nB\n", b"A\n\xe9\nB\n"), (b"B\n\xe9\n3\n", None)]
)
def test_a_file_merges_or_conflicts_in_any_encoding(repo, theirs, merged):
    raw = pygit2.Repository(repo.path)
    blobs = map(raw.create_blob, (b"1\n\xe9\n3\n", b"A\n\xe9\n3\n", theirs))
    sides = (pygit2.IndexEntry("file", blob, FileMode.BLOB) for blob in blobs)
    assert workarounds.merge_file(raw, sides) == merged
