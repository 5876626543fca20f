"""Debian keeps plotly.js outside the Python package, and does not minify it."""

from graft.report import page


def test_plotly_is_asked_for_a_script_that_is_not_in_its_package(repo, tmp_path):
    (package := tmp_path / "libraries/plotly").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "offline.py").write_text("def get_plotlyjs(): return '/* moved */'")
    repo.define({"answer": "echo 42"})
    repo.commit()
    repo.graft("state", "report", "-o", "../page.html", env={"PYTHONPATH": str(package.parent)})
    assert "<script>/* moved */</script>" in (tmp_path / "page.html").read_text()


def test_a_larger_script_leaves_the_data_as_much_room():
    attempts = []
    page.render("title", lambda contents: attempts.append(contents) or "", b" " * 9_000_000)
    assert len(attempts) == 1
