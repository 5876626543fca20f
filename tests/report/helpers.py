"""Read a report's page, with and without a browser."""

import html
import json
import os
import re
import subprocess

from tests.support import require

MARKUP = "</script><!--<img src=x><b>%{y}</b> &amp;"

# Runs the body of an async function, and leaves what it returns as the whole document.
PROBE = """<script>(async () => {
  const pause = () => new Promise((resolve) => setTimeout(resolve, 100));
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const texts = (selector, root) => all(selector, root).map((each) => each.textContent);
  const click = (text) => all("button").find((each) => each.textContent.startsWith(text)).click();
  const plot = document.querySelector(".chart");
  const hover = (at) => {
    const box = plot.querySelector(".nsewdrag").getBoundingClientRect();
    const clientX = box.left + plot._fullLayout.xaxis.l2p(timelines[0].x[at]);
    plot.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY: box.top + 50 }));
    return texts("p", tip);
  };
  await pause();
  const seen = await (async () => { BODY })().catch((error) => ({ error: error.stack }));
  document.body.textContent = JSON.stringify({ seen });
})()</script>"""


def browse(page, body, dark=False, width=1200):
    probed = page.with_name("probed.html")
    probed.write_bytes(page.read_bytes() + PROBE.replace("BODY", body).encode())
    command = [
        require("chromium"),
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={page.parent / 'profile'}",
        f"--blink-settings=preferredColorScheme={0 if dark else 1}",
        *(
            f"--window-size={width},900",
            "--virtual-time-budget=5000",
            "--dump-dom",
            probed.as_uri(),
        ),
    ]
    # Chromium makes a socket in TMPDIR, and a socket's path must be short.
    environment = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
    environment["TZ"] = "Asia/Tokyo"  # the page keeps to UTC
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    seen = re.search(r"<body>(\{[^<]*)", done.stdout)
    assert seen, done.stderr[-1000:]
    seen = json.loads(html.unescape(seen[1]))["seen"]
    assert "error" not in seen, seen
    return seen


def main_of(page):
    return re.search("<main>(.*?)</main>", page.read_text())[1]


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", main_of(page))).split())


def data_of(page):
    return json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', page.read_text())[1])


def views_of(page, chart=0):
    return data_of(page)["charts"][chart]["views"]


def series_of(view):
    """Each series' values at every commit, by its label."""
    return {
        each["label"]: [
            value
            for count, value in zip(each["points"][::2], each["points"][1::2], strict=True)
            for _ in range(count)
        ]
        for each in view["series"]
    }
