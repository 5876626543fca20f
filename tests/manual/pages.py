"""The manual's code blocks."""

import re
import shlex
from typing import NamedTuple

from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
_FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
_HERE_DOCUMENT = re.compile(r"<<'EOF'\n.*?^EOF$", re.M | re.S)


class Block(NamedTuple):
    page: str
    line: int
    heading: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def script(self):
        """The shell commands, without a console block's output."""
        if self.language == "console":
            return "\n".join(re.findall(r"^\$ (.*)", self.text, re.M))
        if self.language == "yaml":
            return "\n".join(re.findall(r"- run: (graft .*)", self.text))
        return self.text if self.language == "sh" else ""


def name_of(page):
    """Such as README.md, config.md or guides/agents.md."""
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def prose(text):
    return _FENCE.sub("", text)


def headings(text):
    return re.findall(r"^#+ (.*)", prose(text), re.M)


def blocks(*languages):
    found = []
    for page in PAGES:
        text = page.read_text("utf-8")
        for match in _FENCE.finditer(text):
            before = text[: match.start()]
            line = before.count("\n") + 1
            found.append(Block(name_of(page), line, headings(before)[-1], *match.groups()))
    return [block for block in found if block.language in languages]


def calls(script):
    """The arguments of each `graft` in a script, in pipes and substitutions too."""
    script = _HERE_DOCUMENT.sub("", script)
    for line in script.replace("\\\n", " ").splitlines():
        for inner in re.findall(r"\$\((graft [^)]*)\)", line):
            yield from calls(inner)
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = []
        for word in [*lexer, ";"]:
            if word and set(word) <= set("|&;<>()"):
                if words[:1] == ["graft"]:
                    yield words[1:]
                words = []
            elif words or word != "exec":
                words.append(word)
