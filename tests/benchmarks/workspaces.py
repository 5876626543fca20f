"""A cached workspace query over 100 repositories of 25 files, and over one of them."""

import yaml

from tests.benchmarks.lab import settled
from tests.benchmarks.measure import Ratio
from tests.support import COUNT, Repo

REPOSITORIES = 100


def ratios(lab):
    template = lab.generate(25, commits=5)
    template.define({"files": COUNT + "git ls-files | wc -l"})
    template.commit()
    top = Repo(lab.base / "workspace")
    top.path.mkdir()
    names = [f"service-{number}" for number in range(REPOSITORIES)]
    for name in names:
        top.git("clone", "-q", template.path, name)
    settled(template)
    for name in names:
        top.git("-C", name, "update-index", "-q", "--really-refresh", "--force-write-index")

    def cached(label, count):
        file = f"{count}.yaml"
        listed = [{"path": name} for name in names[:count]]
        top.write({file: yaml.safe_dump({"name": "measured", "repositories": listed})})
        side = lab.graft(label, top, "workspace", "query", "files", "-w", file)
        side.seconds()
        return side

    before = top.runs()
    many, one = cached(f"{REPOSITORIES} repositories", REPOSITORIES), cached("One repository", 1)
    yield Ratio(many, one, at_most=2, rounds=30)
    assert top.runs() == before + REPOSITORIES, "the command did not run once in each repository"
