"""What graft did not write is skipped with a warning, and the rest still arrives."""

import json

from tests.sharing.team import PREFIX, Clone


def publish(team, files):
    author = Clone.init(team.base / "author")
    author.commit(files)
    author.git("push", "-q", "-f", team.origin.path, f"HEAD:{PREFIX}other")


def test_malformed_and_oversized_notes(team, ann):
    ann.sweep()
    ann.push("--local")
    (good, content), (path, note), _ = ann.notes().items()
    changed = [
        "",
        "not json",
        "[" * 5000,
        note.replace('"data":', '"data":9'),
        note.replace('"size"', '"../../outside"'),
        note.replace('"dirty":false', '"dirty":[]'),
        note.replace('"ran"', '"tree":"../outside","ran"'),
        note,  # under another definition's name
    ]
    files = {f"{path[:-33]}-{n:032x}": text for n, text in enumerate(changed)}
    publish(team, {good: content, path: " " * (17 << 20) + note, **files})
    bob = team.clone()
    done = bob.graft("state", "pull", "--json")
    assert json.loads(done.stdout) == {"pulled": 1, "present": 0, "unusable": 0, "malformed": 9}
    assert "skipping the shared result" in done.stderr
    assert len(bob.cached()) == 1
    assert not list(team.base.rglob("outside*"))


def test_a_sound_result_takes_the_place_of_a_damaged_one(team, ann):
    ann.sweep()
    ann.push("--local")
    notes = ann.notes().items()
    edits = [(" " * (17 << 20), "", ""), ("", '"data":', '"data":9'), ("", '"worktree"', "1")]
    pairs = zip(notes, edits, strict=True)
    publish(team, {path: pad + text.replace(*edit) for (path, text), (pad, *edit) in pairs})
    bob = team.clone()
    error = bob.graft("state", "pull").stderr
    assert all(why in error for why in ("16 MiB", "checksum", "no ran"))
    assert bob.cached() == {}
    assert ann.push() == 3
    assert bob.pull()["pulled"] == 3


def test_refs_that_hold_something_else_are_passed_over_and_kept(team, ann):
    publish(team, {"v2/later": "a later format"})
    origin = team.origin
    origin.git("update-ref", f"{PREFIX}blob", origin.git("rev-parse", "main:a.txt"))
    foreign = origin.refs()
    ann.sweep()
    assert ann.push() == 3
    assert set(foreign) < set(origin.refs())
    done = team.clone().graft("state", "pull")
    assert "Pulled 3" in done.stdout and "later format" in done.stderr
