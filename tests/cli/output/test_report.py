"""`graft state report`, and its page in a real browser."""

import html
import json
import os
import re
import subprocess

import pytest

from tests.support import COUNT, require

MARKUP = "</script><!--<img src=x><b>%{y}</b> &amp;"

# Hovers over each commit of the first chart, zooms it, and leaves what it saw in the document.
PROBE = """<script>(async () => {
  const pause = () => new Promise((resolve) => setTimeout(resolve, 200));
  const chart = document.querySelector(".chart"), tips = [];
  await pause();
  await start(chart);
  const area = chart.querySelector(".nsewdrag"), box = area.getBoundingClientRect();
  for (const x of chart.data[0].x) {
    const clientX = box.left + chart._fullLayout.xaxis.d2p(x), clientY = box.top + 50;
    area.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY, bubbles: true }));
    await pause();
    tips.push([...tip.children].map((line) => line.textContent));
  }
  const seen = {
    tips, y: chart.data[0].y, axis: chart.layout.xaxis.type, paper: chart.layout.paper_bgcolor,
    text: document.querySelector("main").textContent, images: document.images.length,
    drawn: document.querySelectorAll(".js-plotly-plot").length,
  };
  if (seen.axis == "linear") await Plotly.relayout(chart, { "xaxis.range": [0.5, 2.5] });
  await pause();
  seen.ticks = chart.layout.xaxis.tickvals;
  document.body.textContent = JSON.stringify(seen);
})()</script>"""


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


def browse(page, dark=False):
    probed = page.with_name("probed.html")
    probed.write_bytes(page.read_bytes() + PROBE.encode())
    command = [
        require("chromium"),
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={page.parent / 'profile'}",
        f"--blink-settings=preferredColorScheme={0 if dark else 1}",
        *("--window-size=1200,900", "--virtual-time-budget=5000", "--dump-dom", probed.as_uri()),
    ]
    # Chromium makes a socket in TMPDIR, and a socket's path must be short.
    environment = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)
    seen = re.search(r"<body>(\{.*\})\s*</body>", done.stdout)
    assert seen, done.stderr
    return json.loads(html.unescape(seen[1]))


def text_of(page):
    main = re.search("<main>(.*?)</main>", page.read_text())[1]
    return html.unescape(re.sub("<[^>]*>", " ", main))


def test_charts_have_hovers_and_gaps_and_text_stays_text(repo, page):
    def result(number):
        return {"n": json.dumps({MARKUP: number, "word": MARKUP})}

    first = repo.commit(result(1), MARKUP, "2026-01-01T00:00:00Z")
    repo.commit({"n": None, "why": MARKUP}, "break", "2026-01-02T00:00:00Z")
    repo.commit(result(2**64 + 1), "mend", "2026-01-03T00:00:00Z")
    repo.define({"n": {"run": "cat n || { cat why >&2; exit 1; }", "description": MARKUP}})
    repo.graft("state", "report", "-o", page)
    seen = browse(page)
    assert (seen["axis"], seen["paper"], seen["images"]) == ("date", "#ffffff", 0)
    assert seen["y"][:2] == [1, None]
    assert seen["tips"][0] == ["1", MARKUP, f"{first[:7]} · 2026-01-01 00:00 UTC"]
    assert seen["tips"][1][0].endswith(MARKUP)
    assert seen["tips"][2][:2] == [str(2**64 + 1), "mend"]
    assert seen["text"].count(MARKUP) == 5


def test_disordered_dates_and_wide_data_in_the_dark(repo, page):
    for number, day in enumerate([5, 5, 2, 7]):
        data = {"n": json.dumps([0] * 40 + [number])}
        repo.commit(data, f"step {number}", f"2026-01-0{day}T00:00:00Z")
    repo.define({"n": "cat n"})
    repo.graft("state", "report", "-o", page)
    seen = browse(page, dark=True)
    assert (seen["axis"], seen["paper"], seen["ticks"]) == ("linear", "#171b22", [1, 2])
    assert [tip[:2] for tip in seen["tips"]] == [[f"{n}", f"step {n}"] for n in range(4)]
    assert seen["drawn"] < 24
    assert "Left out: [23], [24], [25], [26], [27] and 12 more" in seen["text"]


def test_the_working_tree_and_checks_are_shown_and_do_not_fail_it(repo, page):
    repo.define(
        {"n": "cat n", "broken": "exit 7"},
        checks={"small": {"query": "n", "max": 40}, "lost": {"query": "broken", "min": 0}},
    )
    repo.commit({"n": "1"})
    repo.write({"n": "42"})
    before = repo.snapshot()
    repo.graft("state", "report", "-o", page)
    text = " ".join(text_of(page).split())
    for part in ("uncommitted 42", "max 40 broken by 2", "error lost", "Every commit failed"):
        assert part in text
    assert repo.snapshot() == before
    repo.graft("state", "report", "broken", "-o", page, status=1)


def test_cached_runs_nothing(repo, page):
    repo.define({"n": COUNT + "echo 1"}, checks={"c": {"query": "n", "max_increase": 0}})
    repo.commit()
    repo.graft("state", "report", "--cached", "-o", page, status=3)
    repo.graft("state", "history", "n")
    repo.commit({"new": ""})
    repo.graft("state", "report", "--cached", "-o", page)
    assert repo.runs() == 1
    assert "1 unmeasured commit" in text_of(page)


def test_what_is_wrong_is_said_before_anything_runs(repo, page, tmp_path):
    repo.define({"n": COUNT + "echo 1"})
    repo.commit()
    os.mkfifo(tmp_path / "pipe")
    for path in ("no/such.html", ".", "graft.yaml/x", tmp_path / "pipe"):
        assert "cannot write" in repo.graft("state", "report", "-o", path, status=1).stderr
    assert "unknown query" in repo.graft("state", "report", "n", "m", "-o", page, status=1).stderr
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['plotly'] = None")
    done = repo.graft("state", "report", "-o", page, status=1, env={"PYTHONPATH": str(tmp_path)})
    assert "graft-state[report]" in done.stderr
    assert repo.runs() == 0
    assert not page.exists()
