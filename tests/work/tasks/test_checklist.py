"""The forms that a tasks.md takes, and ticking a box in each."""

import pytest

from graft.errors import GraftError
from graft.work.tasks import checklist
from graft.work.tasks.checklist import parse
from tests.work.helpers import ask

FOUR = "".join(f"- [ ] 1.{number} Step\n" for number in range(1, 5))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tasks.md"


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return checklist.read(str(path))


def states(text):
    return [item.done for item in parse(text).values()]


@pytest.mark.parametrize("marker", ["- ", "* ", "+ ", "1. ", "12) ", "    - ", "\t- ", "-"])
def test_every_list_marker_counts(marker):
    assert states(f"{marker}[ ] a\n{marker}[x] b\n{marker}[X]\n") == [False, True, True]


@pytest.mark.parametrize("box", ["[]", "[~]", "[-]", "[?]", "[✓]", "[  ]", "[\xa0]", "[ x]"])
def test_any_other_box_is_open(box):
    assert states(f"- {box} a") == [False]


@pytest.mark.parametrize(
    "line", ["- [WIP] a", "- [x](a.md)", "- [1][ref]", "[ ] a", "- a [ ]", "### [x] a", "> - [ ] a"]
)
def test_what_is_no_task(line):
    assert states(line) == []


def test_a_fence_or_a_comment_hides_no_task():
    assert states("```\n- [ ] a\n```\n<!--\n- [x] b\n-->\n") == [False, True]


@pytest.mark.parametrize(
    ("text", "label", "description"),
    [
        ("1.2 Go", "1.2", "Go"),
        ("1.2a. Go", "1.2a", "Go"),
        ("T012 [P] Go", "T012", "[P] Go"),
        ("**1.2** Go", "1.2", "Go"),
        ("**1.2 Go** on", "1.2", "**Go** on"),
        ("Task 3: Go", "3", "Go"),
        ("**Task 1.2**: Go", "1.2", "Go"),
        ("AC-9: Go", "AC-9", "Go"),
    ],
)
def test_labels(text, label, description):
    (item,) = parse(f"- [ ] {text}").values()
    assert (item.label, item.description) == (label, description)


@pytest.mark.parametrize("text", ["UTF-8 is read", "2FA works", "Task list is shown"])
def test_words_that_are_no_label(text):
    (item,) = parse(f"- [ ] {text}").values()
    assert item.label.startswith("t-")
    assert item.description == text


def test_derived_labels_outlast_ticks_and_new_lines():
    text = "- [ ] Test\n- [ ] Test\n- [ ] 1.1 One\n- [ ] 1.1 Another\n"
    labels = list(parse(text))
    assert len(labels) == 4
    assert list(parse("- [ ] New\n" + text.replace("[ ]", "[x]")))[1:] == labels


@pytest.mark.parametrize(
    ("text", "found", "others"),
    [
        (" (depends on 1.1, 1.3)", "1.1 1.3", []),
        (" (Depends on tasks 1.1 and 1.2)", "1.1 1.2", []),
        (" (depends on 1.1 (the schema), 1.2)", "1.1 1.2", []),
        (" (depends on 1.2-1.4, 1.3)", "1.2 1.3 1.4", []),
        ("\n  (depends on 1.1\u20131.2)", "1.1 1.2", []),
        ("\n  Depends on: 1.4", "1.4", []),
        ("\r\n  - **Dependencies:** `1.1`; 1.2\r\n", "1.1 1.2", []),
        ("\n  Dependencies: None", "", []),
        ("\n## Notes\nDependencies: 1.1", "", []),
        (" (depends on 1.1, 9.9, the review)", "1.1", ["9.9", "the review"]),
        (" (depends on 1.4-1.1)", "", ["1.4-1.1"]),
    ],
)
def test_dependencies(text, found, others, path):
    tasks = read(path, f"{FOUR}- [ ] 2.1 Last{text}")
    assert tasks.dependencies(tasks.items["2.1"]) == (found.split(), others)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "BOM"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_ticking_changes_no_other_byte(encoding, mark, newline, path):
    def content(box):
        lines = ["- [X] 1.1 Café 🌱  ", "", f"\t* [{box}] 1.2 Keep [ ] this", "- [~] 1.3 No end"]
        return (mark + newline.join(lines)).encode(encoding)

    tasks = read(path, content(" "))
    tasks = checklist.tick(tasks, "1.1", True)
    tasks = checklist.tick(tasks, "1.2", True)
    assert path.read_bytes() == content("x")
    tasks = checklist.tick(tasks, "1.2", False)
    assert path.read_bytes() == content(" ")


def test_boxes_of_other_widths_are_ticked_in_turn(path):
    tasks = read(path, "- [] 1 a\n- [  ] 2 b\n- [~] 3 c\n")
    for label in "123":
        tasks = checklist.tick(tasks, label, True)
    assert path.read_text() == "- [x] 1 a\n- [x] 2 b\n- [x] 3 c\n"


def test_a_tick_that_would_make_a_link_is_refused(path):
    tasks = read(path, "- [ ][P] Go\n")
    with pytest.raises(GraftError, match="would read as a link"):
        checklist.tick(tasks, next(iter(tasks.items)), True)
    assert path.read_text() == "- [ ][P] Go\n"


def test_a_legacy_encoding_is_listed_and_kept(repo):
    name = "openspec/changes/menu/tasks.md"
    repo.commit({name: b"- [ ] 1.1 Caf\xe9\n"})
    assert [task["id"] for task in ask(repo, "task", "list")] == ["menu/1.1"]
    repo.graft("task", "done", "menu/1.1")
    assert (repo.path / name).read_bytes() == b"- [x] 1.1 Caf\xe9\n"
