"""Gitignore-style patterns of `cache.inputs`."""

import re

from graft.config.nodes import Node


def read_patterns(node: Node, what: str) -> tuple[str, ...]:
    patterns = []
    for item in node.items(what):
        if item.tag:
            raise item.error(
                f"YAML takes the '{item.tag}' in {what} for a tag", "Put it in quotes."
            )
        pattern = item.text(what).strip()
        bare = re.sub(r"\\.", "_", pattern)
        problem = None
        if re.search(r"\{[^{]*\}", bare):
            problem = "has braces, which gitignore patterns do not expand; list each alternative"
        elif pattern.startswith("#"):
            problem = "would be a comment; write \\# for a name that starts with #"
        elif re.search(r"\\\w", pattern) or bare.endswith("\\"):
            problem = "has a backslash that would vanish; separate directories with /"
        elif "[:" in bare:
            problem = "has a character class by name, which is not supported; list the characters"
        elif "[[" in bare or re.search(r"\[[^\]]*$", bare[-1000:]):
            problem = "has a [ that opens no set of characters; write \\[ for the bracket itself"
        elif "***" in bare:
            problem = "has three stars in a row; write * for a name or ** for any depth"
        elif not pattern.lstrip("!"):
            problem = "is empty"
        if problem:
            raise item.error(f"the pattern '{pattern}' in {what} {problem}")
        patterns.append(pattern)
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        raise node.error(f"{what} only excludes", 'Start with what to include, such as "**".')
    return tuple(patterns)
