"""Sweeps of a query called `n`."""

import json


def numbered(repo, count, **query):
    for number in range(count):
        repo.commit({"n": str(number)})
    repo.define({"n": {"run": "cat n", **query}})


def history(repo, *args, **options):
    return repo.graft("state", "history", "n", "--format", "json", *args, **options)


def rows(repo, *args, **options):
    return json.loads(history(repo, *args, **options).stdout)


def data(found):
    return [row.get("data") for row in found]


def start(repo, cluster):
    return repo.start("state", "history", "n", "--format", "json", "--scheduler", cluster.address)
