"""`graft state`, the group of the commands that work with queries."""

from graft.cli.grammar.base import Parser


def declare(group: Parser) -> None:
    group.description = """A query is a command in graft.yaml that prints JSON. Its results are
        cached by content."""
    group.example("Ask about the working tree", "graft state query coverage")
    group.include("query", "answer a query, from the cache if possible")
    group.include("record", "store a result that was measured elsewhere")
    group.include("list", "show the queries and which are cached", "cache", runs="list_queries")
    group.include("invalidate", "forget cached results", "cache")
    group.include("prune", "shrink the cache of all repositories", "cache")
    group.include("history", "answer a query at many commits")
    group.include("diff", "show how a result differs between two commits")
    group.include("bisect", "find the commit that changed a result")
    group.include("check", "hold the working tree to the limits under checks:")
    group.include("report", "chart queries in one offline HTML page")
    group.include("badge", "print an SVG badge with a query's value")
    group.include("push", "share the results of commits through a git remote", "sharing")
    group.include("pull", "take in the results that others have pushed", "sharing")
    group.include("batch", "answer requests from stdin, one JSON line each")
