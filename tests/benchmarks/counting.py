"""Per-file `count` and `match` of `*.py` over all first-parent commits, with start-up and output.

The git pipeline is `git log --first-parent -m --raw`, piped into `git cat-file --batch` for the
same blobs. Memory is the sum over all processes. Pass --repo for a real repository.
"""

from dataclasses import replace

from tests.benchmarks.measure import Ratio, Side
from tests.benchmarks.sweeps import cold

PIPELINE = (
    "git log --first-parent -m --raw --no-abbrev"
    r" | awk '/^:.*\.py$/ && $4 !~ /^0+$/ {print $4}' | git cat-file --batch > /dev/null"
)
GREP = """for c in "$@"; do git grep -c '' "$c" -- '*.py'; [ $? -le 1 ] || exit; done"""
QUERIES = {
    "lines": {"files": "*.py", "count": "lines"},
    "marks": {"files": "*.py", "match": r"TODO|FIXME|XXX|type: ignore|\bnoqa\b"},
}
ALL = "--all", "-j", "2", "--format", "jsonl"


def whole(side):
    return replace(side, several_processes=True)


def ratios(lab):
    for repo in lab.repositories(2000, commits=8000):
        repo.write({".git/info/exclude": "graft.yaml\n"})
        repo.define(QUERIES)
        commits = repo.git("rev-list", "--first-parent", "HEAD").split()[::-1]
        pipeline = Side("git pipeline", ["/bin/sh", "-c", PIPELINE], repo.path)
        count = whole(cold(lab, repo, f"`count`, {len(commits):,} commits, cold", "lines", *ALL))
        match = whole(cold(lab, repo, "`match`, cold", "marks", *ALL))
        yield Ratio(match, count, at_most=1.5, rounds=7)
        yield Ratio(count, pipeline, at_most=2.5, megabytes=400, rounds=7)

        again = lab.graft("The same again", repo, "state", "history", "lines", *ALL)
        again.seconds()
        yield Ratio(again, pipeline, at_most=0.6, rounds=7)
        grouped = [*again.argv, "--by", "directory"]
        yield Ratio(replace(again, label="`--by directory`", argv=grouped), pipeline, rounds=7)

        def commit(repo=repo):
            repo.commit({"new.py": repo.git("rev-parse", "HEAD")})

        newer = replace(again, label="Again after a new commit", before=commit)
        yield Ratio(newer, pipeline, at_most=0.6, rounds=7)
        repo.git("reset", "-q", "--hard", commits[-1])

        hit = lab.graft("Hit", repo, "state", "query", "lines", "--commit", "HEAD")
        hit.seconds()
        yield Ratio(hit, lab.interpreter, at_most=1.3)

        sample = [commits[round(step * (len(commits) - 1) / 15)] for step in range(16)]
        loop = Side("`git grep -c` loop", ["/bin/sh", "-c", GREP, "sh", *sample], repo.path)
        sampled = cold(lab, repo, "16 sampled commits, cold", "lines", "--sample", "16")
        yield Ratio(sampled, loop, at_most=1, rounds=11)

        (everything := cold(lab, repo, "", "lines", *ALL, "--all-parents")).seconds()
        stored = [path for path in (lab.base / "home/.cache/graft").rglob("*") if path.is_file()]
        megabytes = sum(path.stat().st_blocks * 512 for path in stored) / 1e6
        label = (
            f"All {int(repo.git('rev-list', '--count', 'HEAD')):,} commits, cold; the cache has "
            f"{len(stored)} files and {megabytes:.1f} MB"
        )
        yield Ratio(whole(replace(everything, label=label)), pipeline, rounds=3)
        assert len(stored) <= 5 and (megabytes < 20 or len(commits) > 8000), (
            "the cache is too large"
        )
