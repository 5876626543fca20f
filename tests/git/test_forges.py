import pytest

from graft.git.remote import forges


@pytest.mark.parametrize(
    ("url", "commit"),
    [
        ("https://github.com/org/app.git", "https://github.com/org/app/commit/N"),
        ("git@github.com:org/app", "https://github.com/org/app/commit/N"),
        ("git@github.com-work:org/app.git", "https://github.com/org/app/commit/N"),
        ("ssh://git@ssh.github.com:443/org/app.git", "https://github.com/org/app/commit/N"),
        ("https://me:se@cret@GitHub.com/org/app/", "https://github.com/org/app/commit/N"),
        ("git@acme.ghe.com:org/app.git", "https://acme.ghe.com/org/app/commit/N"),
        ("git@gitlab.com:a/b/app.git", "https://gitlab.com/a/b/app/-/commit/N"),
        ("http://gitlab.example:8080/a/app", "http://gitlab.example:8080/a/app/-/commit/N"),
        ("https://me@bitbucket.org/a/app.git", "https://bitbucket.org/a/app/commits/N"),
        ("git@git.sr.ht:~me/app", "https://git.sr.ht/~me/app/commit/N"),
        ('https://codeberg.org/a/"><b>', "https://codeberg.org/a/%22%3E%3Cb%3E/commit/N"),
    ],
)
def test_a_commit_has_a_link(url, commit):
    assert forges.of(url).link("N") == commit


def test_a_range_has_a_link():
    link = forges.of("git@github.com:org/app").link("N", "O")
    assert link == "https://github.com/org/app/compare/O...N"


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/org/app",
        "../github.com/org/app",
        "file:///github.com/org/app",
        "javascript://github.com/org/app",
        "https://github.com/org/app?token=secret",
    ],
)
def test_other_remotes_have_none(url):
    assert forges.of(url) is None
