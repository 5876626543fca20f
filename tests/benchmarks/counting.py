"""Per-file `count` and `match` of `*.py` over all first-parent commits, with start-up and output.

The git pipeline is `git log --first-parent -m --raw`, piped into `git cat-file --batch` for the
same blobs. Memory is the sum over all processes. Pass --repo for a real repository.
"""

from dataclasses import replace

from tests.benchmarks.measure import Ratio, Side
from tests.benchmarks.sweeps import cold

QUERIES = {
    "lines": {"files": "*.py", "count": "lines"},
    "marks": {"files": "*.py", "match": r"TODO|FIXME|XXX|type: ignore|\bnoqa\b"},
}
ALL = "--all", "-j", "2", "--format", "jsonl"


def whole(side):
    return replace(side, several_processes=True)


def pipeline(repo, suffix=""):
    """git's own way to read every version of the files whose names end in a regex."""
    blobs = f"/^:.*{suffix}$/ && $2 != 160000 && $4 !~ /^0+$/ {{print $4}}"
    script = f"git log --first-parent -m --raw --no-abbrev | awk '{blobs}' | git cat-file --batch"
    return Side("git pipeline", ["/bin/sh", "-c", f"{script} > /dev/null"], repo.path)


def ratios(lab):
    for repo in lab.repositories(2000, commits=8000):
        repo.write({".git/info/exclude": "graft.yaml\n"})
        repo.define(QUERIES)
        commits = repo.git("rev-list", "--first-parent", "HEAD").split()[::-1]
        by_git = pipeline(repo, r"\.py")
        count = whole(cold(lab, repo, f"`count`, {len(commits):,} commits, cold", "lines", *ALL))
        match = whole(cold(lab, repo, "`match`, cold", "marks", *ALL))
        yield Ratio(match, count, at_most=1.5, rounds=7)
        yield Ratio(count, by_git, at_most=2.5, megabytes=400, rounds=7)

        again = lab.graft("The same again", repo, "state", "history", "lines", *ALL)
        again.seconds()
        yield Ratio(again, by_git, at_most=0.6, rounds=7)
        grouped = [*again.argv, "--by", "directory"]
        yield Ratio(replace(again, label="`--by directory`", argv=grouped), by_git, rounds=7)

        def commit(repo=repo):
            repo.commit({"new.py": repo.git("rev-parse", "HEAD")})

        newer = replace(again, label="Again after a new commit", before=commit)
        yield Ratio(newer, by_git, at_most=0.6, rounds=7)
        repo.git("reset", "-q", "--hard", commits[-1])

        hit = lab.graft("Hit", repo, "state", "query", "lines", "--commit", "HEAD")
        hit.seconds()
        yield Ratio(hit, lab.interpreter, at_most=1.3)

        (everything := cold(lab, repo, "", "lines", *ALL, "--all-parents")).seconds()
        stored = [path for path in (lab.base / "home/.cache/graft").rglob("*") if path.is_file()]
        megabytes = sum(path.stat().st_blocks * 512 for path in stored) / 1e6
        label = (
            f"All {int(repo.git('rev-list', '--count', 'HEAD')):,} commits, cold; the cache has "
            f"{len(stored)} files and {megabytes:.1f} MB"
        )
        yield Ratio(whole(replace(everything, label=label)), by_git, rounds=3)
        assert len(stored) <= 5 and (megabytes < 20 or len(commits) > 8000), (
            "the cache is too large"
        )

    yield dense_matches(lab)


def dense_matches(lab):
    repo = lab.generate(1, 1)
    repo.define({"marks": {"files": "*.log", "match": "TODO"}})
    repo.commit({"a.log": "".join(f"x = 1 # TODO {n:06}\n" for n in range(1_000_000))})
    match = cold(lab, repo, "`match` on a million matching lines, 20 MB, cold", "marks", "-n", "1")
    grep = lab.git(repo, "grep", "-c", "TODO", "HEAD", "--", "*.log")
    return Ratio(match, grep, at_most=8, rounds=7)
