"""The base comes from the job, in clones that are made as GitHub and GitLab make them."""

import json
import re
import shlex

import pytest

from tests.support import Repo

NONE = "0" * 40


class Service:
    """A repository whose main branch has moved on, badly, since `topic` left it."""

    def __init__(self, origin):
        self.origin, self.clones = origin, 0
        origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
        origin.define({"n": "cat *.txt | wc -l"}, checks={"c": {"query": "n", "max_increase": 0}})
        self.root = origin.commit({"a.txt": ""})
        self.fork = origin.commit({"README": ""})
        self.tip = origin.commit({"theirs.txt": "bad\n"})
        origin.git("switch", "-qc", "topic", self.fork)
        self.first = origin.commit({"mine.txt": "bad\n"})
        self.head = origin.commit({"README": "fine"})
        origin.git("switch", "-q", "--detach", "main")
        origin.git("merge", "-q", "--no-ff", "--no-edit", "topic")
        self.merge = origin.git("rev-parse", "HEAD")

    def clone(self, commit, depth):
        self.clones += 1
        clone = Repo.init(self.origin.path.with_name(f"job{self.clones}"))
        clone.git("remote", "add", "origin", self.origin.path.as_uri())
        more = [f"--depth={depth}"] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
        clone.git("fetch", "-q", "--no-tags", "origin", commit, *more)
        clone.git("checkout", "-q", "--detach", commit)
        return clone

    def github(self, name, commit, ref, **event):
        path = self.origin.path.with_name("event.json")
        path.write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(path),
            "GITHUB_SHA": commit,
            "GITHUB_REF": f"refs/{ref}",
            "GITHUB_REF_NAME": ref.partition("/")[2],
            "GITHUB_BASE_REF": "main" if "pull_request" in event else "",
        }

    def pull_request(self, name="pull_request"):
        # The event's base is out of date, as it often is.
        request = {"head": {"sha": self.head}, "base": {"sha": self.fork, "ref": "main"}}
        own = (self.merge, "pull/1/merge") if name == "pull_request" else (self.tip, "heads/main")
        return self.github(name, *own, pull_request=request, before=self.first)

    def github_push(self, commit, ref, before, protected=False):
        env = self.github("push", commit, ref, before=before, after=commit)
        return env | {"GITHUB_REF_PROTECTED": str(protected).lower()}

    def gitlab(self, commit, **variables):
        variables = {"COMMIT_SHA": commit, "DEFAULT_BRANCH": "main", **variables}
        return {"GITLAB_CI": "true"} | {f"CI_{name}": it for name, it in variables.items()}

    def gitlab_push(self, commit, ref, before, protected=False):
        _, kind, name = ref.partition("tags/") if "tags/" in ref else ref.partition("heads/")
        named = {"COMMIT_TAG" if kind == "tags/" else "COMMIT_BRANCH": name}
        protection = str(protected).lower()
        return self.gitlab(
            commit, COMMIT_BEFORE_SHA=before, COMMIT_REF_PROTECTED=protection, **named
        )


@pytest.fixture
def service(repo):
    return Service(repo)


@pytest.fixture(params=["github_push", "gitlab_push"])
def push(request, service):
    return getattr(service, request.param)


def row(clone, env, *args):
    done = clone.graft("state", "check", "--format=json", *args, env=env, status=None)
    return json.loads(done.stdout)[0]


def base(clone, env, *args):
    found = row(clone, env, *args)
    assert found["status"] != "error", found
    return found["base_commit"]


def base_after_the_advice(clone, env, *args):
    error = clone.graft("state", "check", *args, env=env, status=1).stderr
    clone.git(*shlex.split(re.search("`git (fetch .*?)`", error)[1]))
    return base(clone, env, *args)


def test_a_pull_request(service):
    env = service.pull_request()
    for depth in (0, 2):
        assert base(service.clone(service.merge, depth), env) == service.tip
    assert base(service.clone(service.head, 0), env) == service.fork
    assert base_after_the_advice(service.clone(service.merge, 1), env) == service.tip
    assert base_after_the_advice(service.clone(service.head, 2), env) == service.fork


def test_a_head_that_is_a_merge_is_not_taken_for_githubs(service):
    service.origin.git("switch", "-q", "topic")
    service.origin.git("merge", "-q", "--no-edit", "main")
    service.head = service.origin.git("rev-parse", "HEAD")
    assert base(service.clone(service.head, 0), service.pull_request()) == service.tip


def test_a_checkout_of_the_target_alone_is_an_error(service):
    env = service.pull_request("pull_request_target")
    assert "adds nothing to the target" in row(service.clone(service.tip, 0), env)["error"]
    assert base(service.clone(service.merge, 2), env) == service.tip


def test_a_merge_queue(service):
    group = {"base_sha": service.first, "head_sha": service.head}
    env = service.github("merge_group", service.head, "heads/queue", merge_group=group)
    assert row(service.clone(service.head, 2), env)["status"] == "pass"
    clone = service.clone(service.head, 1)
    clone.git("fetch", "--depth=1", "origin", service.first)
    assert base(clone, env) == service.first


def test_merge_requests(service):
    fork = {"MERGE_REQUEST_DIFF_BASE_SHA": service.fork, "COMMIT_BEFORE_SHA": NONE}
    env = service.gitlab(service.head, **fork, MERGE_REQUEST_TARGET_BRANCH_SHA="")
    assert base(service.clone(service.head, 20), env) == service.fork
    assert base_after_the_advice(service.clone(service.head, 1), env) == service.fork
    env = service.gitlab(service.merge, **fork, MERGE_REQUEST_TARGET_BRANCH_SHA=service.tip)
    assert base(service.clone(service.merge, 2), env) == service.tip


def test_a_push_to_a_lasting_branch_is_judged_on_its_own(service, push):
    env = push(service.tip, "heads/main", service.root)
    assert base(service.clone(service.tip, 0), env) == service.root
    assert base_after_the_advice(service.clone(service.tip, 2), env) == service.root
    env = push(service.head, "heads/topic", service.first, protected=True)
    assert base(service.clone(service.head, 2), env) == service.first


def test_other_branches_and_tags_are_judged_as_a_whole(service, push):
    clone = service.clone(service.head, 0)
    for ref in ("heads/topic", "tags/v1"):
        for before in (NONE, service.first, "1" * 40):
            assert base(clone, push(service.head, ref, before)) == service.fork


def test_a_force_push(service, push):
    service.origin.git("branch", "-D", "topic")
    env = push(service.tip, "heads/main", service.head)
    assert base_after_the_advice(service.clone(service.tip, 0), env) == service.fork


def test_a_commit_is_never_silently_its_own_base(service, push):
    clone = service.clone(service.tip, 0)
    assert base(clone, push(service.tip, "tags/v1", NONE)) == service.fork
    assert base(clone, env := push(service.tip, "heads/main", NONE)) == service.fork
    assert "the commit itself" in row(clone, env, "--base=HEAD")["base_reason"]
    assert "the commit itself" in row(clone, {"CI": "true"})["base_reason"]
    first = row(service.clone(service.root, 0), push(service.root, "heads/main", NONE))
    assert first["notes"] == ["The first commit has no base to compare with."]


def test_an_unreadable_event_is_an_error(service):
    env = service.github_push(service.tip, "heads/main", service.root) | {"GITHUB_EVENT_PATH": "no"}
    assert "GITHUB_EVENT_PATH" in row(service.clone(service.tip, 0), env)["error"]


def test_the_job_does_not_decide_everything(service, push, tmp_path):
    env, clone = push(service.tip, "heads/main", service.root), service.clone(service.tip, 0)
    assert base(clone, env, "--base", service.fork) == service.fork
    assert base(clone, env, "--staged") == service.tip
    other = Repo.init(tmp_path / "other")
    start = other.commit({"graft.yaml": (clone.path / "graft.yaml").read_text(), "b.txt": ""})
    other.git("switch", "-qc", "work")
    other.commit(), other.commit()
    assert base(other, env) == base(other, service.pull_request()) == start


@pytest.mark.parametrize("format", ["table", "markdown", "github", "gitlab", "json"])
def test_every_format_says_which_base_and_why(service, format):
    clone, env = service.clone(service.merge, 2), service.pull_request()
    done = clone.graft("state", "check", "--format", format, env=env, status=3)
    said = done.stderr if format == "gitlab" else done.stdout
    assert service.tip[:7] in said and "the pull request's target" in said


def test_a_missing_commit_is_fetched_by_its_id(service):
    clone = service.clone(service.head, 1)
    assert base_after_the_advice(clone, {}, "--base", service.fork) == service.fork


def test_a_range_explains_how_to_check_a_stack(service):
    clone = service.clone(service.head, 0)
    error = clone.graft("state", "check", "--base", f"{service.first}..HEAD", status=1).stderr
    assert "is a range" in error and "fetch" not in error
    advice = shlex.split(re.search("`git (rebase .*?)`", error)[1])
    assert f"1 of 1 check passed, against the base {service.first[:7]}" in clone.git(*advice)
    assert clone.git("rev-parse", "HEAD") == service.head
    with pytest.raises(AssertionError, match="execution failed"):
        clone.git(*advice[:-1], "origin/main")
    assert clone.git("rev-parse", "HEAD") == service.first
