"""Histories of one number, and the rows that graft prints for them."""

import json

from tests.support import COUNT

READ = COUNT + "cat n"


def series(repo, values, checks=None, **query):
    """One commit a day from 1 January 2026, with the file `n`, which the query `n` prints."""
    repo.define({"n": {"run": READ, **query}}, checks=checks or {})
    return [
        repo.commit({"n": str(value)}, f"step {at}", f"2026-01-{at + 1:02}T12:00:00Z")
        for at, value in enumerate(values)
    ]


def history(repo, *args, **options):
    return repo.graft("state", "history", "n", *args, **options)


def rows(repo, *args, **options):
    return json.loads(history(repo, *args, "--format=json", **options).stdout)


def data(repo, *args, **options):
    return [row.get("data") for row in rows(repo, *args, **options)]
