"""Parse YAML into nodes that keep their raw text and their line number.

PyYAML's own loading guesses types (`on`, `1:30`), drops duplicate keys and a leading `!`, and
expands aliases without bound. So only its parser is used.
"""

from __future__ import annotations

import re
from collections.abc import Collection

import yaml

from graft.errors import ConfigError, suggest
from graft.fastpath import dependencies
from graft.system import files

MAX_BYTES = 1 << 20
MAX_NODES = 100_000
MAX_DEPTH = 100
_NODE_LENGTH = 256  # a longer text counts as several nodes, or aliases could repeat it for free

_TOO_DEEP = f"the file is nested deeper than the limit of {MAX_DEPTH} levels"
_USE_A_BLOCK = (
    "If this is a command, write it as a block: `run: |`, then the command indented below."
)
NUMBER = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
_ODD_SPACE = r"[\xa0\u2000-\u200b\u202f\u3000\ufeff]"
_ODD_EDGE = f"^{_ODD_SPACE}|{_ODD_SPACE}$"  # looks like indentation, but joins the key


class Node:
    """A scalar with its `raw` text, or a list or mapping with its `children` (key, value, key...).

    The methods that read a node take `what`, the words that name it in an error.
    """

    __slots__ = ("children", "depth", "kind", "line", "path", "plain", "raw", "size", "tag")

    def __init__(self, path: str, line: int, kind: str = "text", tag: str | None = None) -> None:
        self.path, self.line, self.kind, self.tag = path, line, kind, tag
        self.raw, self.plain = "", True
        self.children: list[Node] = []
        self.size = self.depth = 1

    @property
    def where(self) -> str:
        return f"{files.display_path(self.path)}:{self.line}"

    @property
    def empty(self) -> bool:
        nothing = self.raw in ("", "~", "null", "Null", "NULL")
        return self.kind == "text" and self.plain and nothing and not self.tag

    def error(self, cause: str, remedy: str = "") -> ConfigError:
        return ConfigError(f"{self.where}: {cause}", remedy)

    def _expect(self, kind: str, what: str) -> None:
        if self.tag and not self.tag.startswith("tag:yaml.org,2002:"):
            raise self.error(f"YAML takes the '{self.tag}' in {what} for a tag", _USE_A_BLOCK)
        if self.kind != kind:
            found = f"'{self.raw[:40]}'" if self.kind == "text" else self.kind
            remedy = _USE_A_BLOCK if what == "'run'" else ""
            raise self.error(f"{what} must be {kind}, not {found}", remedy)

    def text(self, what: str) -> str:
        self._expect("text", what)
        if "\0" in self.raw:
            raise self.error(f"{what} holds a NUL character")
        return self.raw

    def items(self, what: str) -> list[Node]:
        """Return a list's items. A lone scalar counts as a list of one."""
        if self.kind == "text":
            return [] if self.empty else [self]
        self._expect("a list", what)
        return self.children

    def pairs(self, what: str) -> dict[str, tuple[Node, Node]]:
        """Return a mapping's (key, value) nodes by key, with `<<` merged in."""
        if self.empty:
            return {}
        self._expect("a mapping", what)
        layers: list[dict[str, tuple[Node, Node]]] = []
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in zip(self.children[::2], self.children[1::2], strict=True):
            name = key.text(f"a key of {what}")
            if name == "<<" and key.plain:
                sources = value.children if value.kind == "a list" else [value]
                layers += (source.pairs("'<<'") for source in sources)
            elif key.plain and not name.isascii() and (odd := re.search(_ODD_EDGE, name)):
                cause = f"the key '{name}' has U+{ord(odd[0]):04X} where YAML needs a plain space"
                raise key.error(cause)
            elif name in own:
                first = own[name][0].line
                raise key.error(f"duplicate key '{name}' in {what}, first used on line {first}")
            else:
                own[name] = key, value
        return {name: pair for layer in reversed(layers) for name, pair in layer.items()} | own

    def data(self) -> object:
        """Convert to JSON values. Only null, true, false and plain numbers are not text."""
        if self.kind == "a list":
            return [child.data() for child in self.children]
        if self.kind == "a mapping":
            return {name: value.data() for name, (_, value) in self.pairs("a mapping").items()}
        raw = self.text("a value")
        if self.empty or not self.plain or self.tag:
            return None if self.empty else raw
        if re.fullmatch(NUMBER, raw):
            return int(raw) if raw.lstrip("+-").isdigit() and len(raw) < 400 else float(raw)
        return {"true": True, "false": False}.get(raw.lower(), raw)

    def fields(self, what: str, known: Collection[str] | None = None) -> dict[str, Node]:
        """Return a mapping's non-empty values. If `known` is given, any other key is an error."""
        pairs = self.pairs(what)
        for name, (key, _) in pairs.items():
            if known is not None and name not in known:
                raise key.error(f"unknown key '{name}' in {what}", suggest(name, known, "keys"))
        return {name: value for name, (_, value) in pairs.items() if not value.empty}


def read(path: str) -> Node:
    dependencies.track(path)
    return parse(files.read_text(path, MAX_BYTES, ConfigError), path)


def parse(text: str, path: str) -> Node:
    try:
        return _build_tree(text, path)
    except yaml.MarkedYAMLError as error:
        lines = text.splitlines() or [""]
        mark = error.problem_mark
        line = min(mark.line + 1 if mark else 1, len(lines))
        context_line = error.context_mark.line + 1 if error.context_mark else line
        cause = f"invalid YAML: {error.problem}"
        if error.context and context_line < line:
            cause += f" ({error.context} from line {context_line})"
        remedy = _USE_A_BLOCK
        if re.match(r" *\t", lines[line - 1]):
            remedy = "Indent with spaces: YAML allows no tabs there."
        elif "nesting depth" in cause:
            cause, remedy = _TOO_DEEP, ""
        elif "```" in lines[line - 1]:
            remedy = "Remove the Markdown fences around the YAML."
        elif odd := re.search(f"(?:^ *|:)({_ODD_SPACE})", text, re.MULTILINE):
            at = text.count("\n", 0, odd.start()) + 1
            remedy = f"Line {at} has U+{ord(odd[1]):04X} where YAML needs a plain space."
        excerpt = f"  {lines[line - 1][:200]}"
        raise ConfigError(f"{Node(path, line).where}: {cause}", remedy, excerpt) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Node(path, line).error(f"invalid YAML: {error.reason}") from None


def _build_tree(text: str, path: str) -> Node:
    documents = Node(path, 1, "a list")
    open_nodes: list[tuple[Node, str | None]] = [(documents, None)]
    anchors: dict[str | None, Node] = {}
    count = 0
    for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.CollectionStartEvent):
            kind = "a mapping" if isinstance(event, yaml.MappingStartEvent) else "a list"
            open_nodes.append((Node(path, line, kind, event.tag), event.anchor))
            node = open_nodes[-1][0]
        elif isinstance(event, yaml.CollectionEndEvent):
            node, anchor = open_nodes.pop()
            anchors[anchor] = node
        elif isinstance(event, yaml.ScalarEvent):
            node = anchors[event.anchor] = Node(path, line, "text", event.tag)
            node.raw, node.plain = event.value, not event.style
            node.size += len(node.raw) // _NODE_LENGTH
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                cause = f"no anchor for the alias *{event.anchor}"
                raise Node(path, line).error(cause, "Put quotes around text that starts with *.")
            node = anchors[event.anchor]
        else:
            continue
        count += 0 if isinstance(event, yaml.CollectionEndEvent) else node.size
        if count > MAX_NODES:
            cause = f"the file expands to more than the limit of {MAX_NODES:,} nodes"
            raise Node(path, line).error(cause)
        if len(open_nodes) + node.depth > MAX_DEPTH:
            raise node.error(_TOO_DEEP)
        if not isinstance(event, yaml.CollectionStartEvent):
            parent = open_nodes[-1][0]
            parent.children.append(node)
            parent.size += node.size
            parent.depth = max(parent.depth, node.depth + 1)
    found = [document for document in documents.children if not document.empty]
    if len(found) > 1:
        raise found[1].error("a second YAML document starts here", "Remove the `---` above it.")
    return found[0] if found else Node(path, 1)
