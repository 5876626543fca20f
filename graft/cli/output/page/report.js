"use strict";

const queries = JSON.parse(document.getElementById("data").textContent);
const tip = document.getElementById("tip");
const config = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d"]],
};

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// On a time axis, equal dates would pile up and backwards ones would make the line double back.
function datesAdvance(commits) {
  return commits.length > 1 && commits.every((c, at) => !at || commits[at - 1].date < c.date);
}

// plotly reads tags and entities in a label.
function plain(text) {
  return text.replace(/[&<>]/g, (c) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[c]);
}

function ticks(commits, [from, to] = [0, Infinity]) {
  const first = Math.max(0, Math.ceil(from));
  const last = Math.min(commits.length - 1, Math.floor(to));
  const step = Math.max(1, Math.ceil((last - first) / 4));
  const tickvals = [];
  for (let at = first; at <= last; at += step) tickvals.push(at);
  const label = ({ tags, id, date }) => `${plain(tags.slice(0, 14) || id)}<br>${date.slice(0, 10)}`;
  return { tickvals, ticktext: tickvals.map((at) => label(commits[at])) };
}

function dataOf(chart) {
  const { commits, series, unit } = queries[chart.dataset.query];
  return { commits, unit, values: series[chart.dataset.series] };
}

function draw(chart) {
  const { commits, values, unit } = dataOf(chart);
  const byDate = datesAdvance(commits);
  const x = commits.map((commit, at) => (byDate ? commit.date : at));
  const y = values.map((value) => (value === null ? null : Number(value)));
  // The line runs on past an unmeasured commit, and breaks at a failed one.
  const measured = commits.flatMap((commit, at) => (commit.unmeasured ? [] : [at]));
  const drawn = measured.map((at) => y[at]);
  // A value between two gaps has no line to show it.
  const size = drawn.map((_, at) =>
    drawn.length <= 100 || (drawn[at - 1] ?? drawn[at + 1]) == null ? 5 : 0,
  );
  const line = {
    x: measured.map((at) => x[at]),
    y: drawn,
    customdata: measured,
    mode: "lines+markers",
    line: { color: colour("line"), width: 2 },
    marker: { size, opacity: 1, line: { width: 0 } },
    hoverinfo: "none",
  };
  const marks = (wanted, symbol, tint) => {
    const marked = commits.flatMap((commit, at) => (wanted(commit) ? [at] : []));
    return {
      x: marked.map((at) => x[at]),
      y: marked.map(() => 0),
      yaxis: "y2",
      cliponaxis: false,
      customdata: marked,
      mode: "markers",
      marker: { symbol, size: 6, line: { color: colour(tint), width: 1.5 } },
      hoverinfo: "none",
    };
  };
  const failed = marks((commit) => commit.error && !commit.unmeasured, "x-thin", "fail");
  const unmeasured = marks((commit) => commit.unmeasured, "line-ns", "muted");
  const axis = { gridcolor: colour("rule"), linecolor: colour("rule"), zeroline: false };
  const scale = byDate ? { type: "date" } : { type: "linear", tickangle: 0, ...ticks(commits) };
  const known = y.filter((value) => value !== null);
  const spread = known.reduce((most, value) => Math.max(most, Math.abs(value - known[0])), 0);
  const whole = spread < 5 && known.every((v) => Number.isInteger(v) && Math.abs(v) < 1e9);
  const layout = {
    margin: { l: 40, r: 24, t: 24, b: 40 },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    font: { color: colour("muted"), family: "system-ui, sans-serif", size: 11 },
    modebar: { bgcolor: colour("card"), color: colour("muted"), activecolor: colour("line") },
    showlegend: false,
    hovermode: "x",
    uirevision: "kept",
    xaxis: { ...axis, ...scale, showgrid: false, showline: true, showspikes: false },
    yaxis: {
      ...axis,
      title: { text: plain(unit) },
      automargin: true,
      exponentformat: "SI",
      ...(whole && { dtick: 1 }),
    },
    yaxis2: { overlaying: "y", range: [0, 1], fixedrange: true, visible: false },
  };
  return Plotly.react(chart, [line, failed, unmeasured], layout, config).then(() => retick(chart));
}

function retick(chart) {
  const axis = chart.layout.xaxis;
  if (axis.type === "date") return;
  const { tickvals, ticktext } = ticks(dataOf(chart).commits, axis.range);
  if (String(tickvals) !== String(axis.tickvals)) {
    Plotly.relayout(chart, { "xaxis.tickvals": tickvals, "xaxis.ticktext": ticktext });
  }
}

function paragraph(textContent, className = "") {
  return Object.assign(document.createElement("p"), { textContent, className });
}

// Not plotly's own label, which would read a subject as markup.
function showTip(chart, { points, event }) {
  const { commits, values, unit } = dataOf(chart);
  const at = points[0].customdata;
  const { id, tags, date, subject, error, unmeasured } = commits[at];
  const when = `${date.slice(0, 10)} ${date.slice(11, 16)} UTC`;
  tip.replaceChildren(
    error
      ? paragraph(error, unmeasured ? "muted" : "problem")
      : paragraph([values[at], unit].filter(Boolean).join(" ")),
    paragraph(subject),
    paragraph([id, tags, when].filter(Boolean).join(" · "), "muted"),
  );
  tip.hidden = false;
  const beside = (point, size, room) =>
    `${Math.max(0, point + size + 28 > room ? point - size - 14 : point + 14)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

const waiting = new Set(document.querySelectorAll(".chart"));

async function start(chart) {
  if (!waiting.delete(chart)) return;
  await draw(chart);
  chart.on("plotly_hover", (hover) => showTip(chart, hover));
  chart.on("plotly_unhover", () => (tip.hidden = true));
  chart.on("plotly_relayout", () => retick(chart));
}

const observer = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && start(entry.target)),
  { rootMargin: "300px" },
);
waiting.forEach((chart) => observer.observe(chart));
addEventListener("beforeprint", () => waiting.forEach(start));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  document.querySelectorAll(".chart.js-plotly-plot").forEach(draw),
);
