// Draws the charts with plotly. Legends and tips are plain elements, so that text stays text.

const data = JSON.parse(document.getElementById("data").textContent);
const tip = document.getElementById("tip");
const COLOURS = 9;
const ROLE_COLOURS = {
  total: "text",
  other: "other",
  low: "other",
  high: "other",
  failed: "fail",
  errors: "error",
  skipped: "other",
  passed: "series-2",
};
const FEW = 60; // so few commits each get a dot
const DAY = 86400e3;
const PERIODS = { "1 month": 30, "3 months": 91, "1 year": 365, "5 years": 1826 };

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function element(spec, ...children) {
  const [name, ...classes] = spec.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

// plotly reads tags and entities in a label.
function plain(text) {
  return text.replace(/[&<>]/g, (c) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[c]);
}

function spell(value, unit) {
  if (value === null) return "–";
  if (typeof value === "string") return BigInt(value).toLocaleString("en");
  const isRough = unit === "%" || Math.abs(value) >= 1000;
  const digits = isRough ? { maximumFractionDigits: 2 } : { maximumSignificantDigits: 6 };
  return value.toLocaleString("en", digits) + (unit === "%" ? "%" : "");
}

// The commits of one repository. Its charts share them, and zoom together.
class Timeline {
  constructor({ ids, seconds, subjects, tags }) {
    let time = 0;
    Object.assign(this, { ids, subjects, times: seconds.map((step) => (time += step * 1000)) });
    const dated = placeByDate(this.times);
    this.byDate = Boolean(dated);
    this.x = dated ?? ids.map((_, at) => at);
    this.tags = tags
      .filter(([, , at]) => dated || at !== null)
      .map(([name, time, at]) => ({ name, at, x: at === null ? time * 1000 : this.x[at] }));
    this.zoom = null;
  }

  get range() {
    const [first, last] = [this.x[0], this.x.at(-1)];
    const margin = this.x.length > FEW ? 0 : (last - first) / 60 || 0.5;
    return this.zoom ?? [first - margin, last + margin];
  }

  date(at) {
    return new Date(this.times[at]).toISOString();
  }

  tagsAt(at) {
    return this.tags
      .filter((tag) => tag.at === at)
      .map((tag) => tag.name)
      .join(", ");
  }

  // As text, since plotly would shift a number by the reader's time zone.
  toAxis = (x) => (this.byDate && x !== null ? new Date(x).toISOString().slice(0, -1) : x);

  fromAxis(value) {
    if (!this.byDate) return value;
    const [day, time = "00:00"] = value.split(/[ T]/);
    return Date.parse(`${day}T${time}Z`);
  }

  axis(width) {
    const range = this.range.map(this.toAxis);
    if (this.byDate) return { type: "date", range, nticks: Math.max(3, Math.floor(width / 80)) };
    const first = Math.max(0, Math.ceil(range[0]));
    const last = Math.min(this.x.length - 1, Math.floor(range[1]));
    const step = Math.ceil((last - first + 1) / Math.max(2, width / 110));
    const tickvals = this.x.slice(first, last + 1).filter((at) => (at - first) % step === 0);
    const ticktext = tickvals.map((at) => `${this.ids[at]}<br>${this.date(at).slice(0, 10)}`);
    return { type: "linear", range, tickvals, ticktext };
  }
}

const timelines = data.timelines.map((each) => new Timeline(each));

// A group keeps its colour from chart to chart, unless another has taken it there.
const usualColours = new Map();
for (const { series } of data.charts.flatMap((chart) => chart.views)) {
  const free = new Set(Array.from({ length: COLOURS }, (_, at) => `series-${at}`));
  for (const each of series) {
    const usual = usualColours.get(each.label);
    each.colour = ROLE_COLOURS[each.role] ?? (free.delete(usual) ? usual : null);
  }
  for (const each of series.filter((each) => !each.colour)) {
    free.delete((([each.colour] = free), each.colour));
    if (!usualColours.has(each.label)) usualColours.set(each.label, each.colour);
  }
  if (series.length === 1) series[0].colour = "series-0";
}

class Chart {
  constructor(plot) {
    const { timeline, gaps, views } = data.charts[plot.dataset.chart];
    Object.assign(this, { plot, views, timeline: timelines[timeline], gaps: expand(gaps) });
    this.legend = element("div.legend");
    this.rule = element("div.rule");
    plot.after(this.legend, this.rule);
    if (views.length > 1)
      plot.before(
        switcher(
          views.map((view) => view.name || "values"),
          (at) => this.show(views[at]),
        ),
      );
    plot.addEventListener("pointermove", (event) => this.point(event));
    plot.addEventListener("pointerdown", (event) => this.point(event));
    plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
    this.show(views[0]);
  }

  show(view, alone = null) {
    Object.assign(this, { view, alone });
    for (const each of view.series) {
      each.exact ??= expand(each.points);
      each.values ??= each.exact.map((value) => (value === null ? null : Number(value)));
    }
    this.fillLegend();
    this.refresh();
  }

  // Charts out of sight are drawn when they come into view.
  refresh() {
    this.stale = true;
    if (this.inView) this.draw();
  }

  get series() {
    const { view, alone } = this;
    return view.series.filter(
      (each) => !alone || each === alone || (each.role === "low" && alone.role === "high"),
    );
  }

  // Returns the swatch, the label and the value at a commit of each series.
  entries(series, at) {
    const low = series.find((each) => each.role === "low");
    return series
      .filter((each) => each !== low)
      .map((each) => {
        const swatch = element(each.role === "total" && this.view.stacked ? "i.none" : "i");
        swatch.style.background = `var(--${each.colour})`;
        const value = spell(each.exact[at], this.view.unit);
        const text =
          each.role === "high" && each.exact[at] !== null
            ? `${spell(low.exact[at], this.view.unit)} to ${value}`
            : value;
        return { each, parts: [swatch, element("span", each.label), element("b", text)] };
      });
  }

  fillLegend() {
    const { view, gaps } = this;
    const entries = view.series.length > 1 ? this.entries(view.series, gaps.lastIndexOf(null)) : [];
    const buttons = entries.map(({ each, parts }) => {
      const button = element(this.alone && this.alone !== each ? "button.off" : "button", ...parts);
      button.onclick = () => this.show(view, this.alone === each ? null : each);
      return button;
    });
    const marks = [
      [false, "problem", "× failed"],
      [true, "muted", "| unmeasured"],
    ]
      .filter(([unmeasured]) => gaps.some((gap) => gap?.[0] === unmeasured))
      .map(([, style, text]) => element(`span.${style}`, text));
    this.legend.replaceChildren(...buttons, ...marks);
  }

  traces(indexes, pixelOf) {
    const { x, toAxis } = this.timeline;
    // A line runs on past an unmeasured commit, and breaks at a failed one.
    const measured = indexes.filter((at) => !this.gaps[at]?.[0]);
    const pieces = (values) => stretches(measured, values, (at) => pixelOf(x[at]));
    const outline = (values) => pieces(values).map((each) => corners(each, x, values));
    const trace = (lines, style) => {
      const points = lines.flatMap((line, at) => (at ? [[null, null], ...line] : line));
      return {
        x: points.map(([x]) => toAxis(x)),
        y: points.map(([, y]) => y),
        mode: "lines",
        ...style,
      };
    };
    const area = (rings, color, style) =>
      trace(rings, { fill: "toself", fillcolor: color, line: { color, width: 0.5 }, ...style });
    // A value between two gaps has no line to show it, so it gets a dot even among many.
    const dots = (values, color) => {
      const dotted = pieces(values).filter((each) => measured.length <= FEW || each.length === 1);
      const points = dotted.flat().map((at) => [x[at], values[at]]);
      return points.length
        ? [trace([points], { mode: "markers", marker: { color, size: 5 } })]
        : [];
    };
    const line = ({ values, role, colour: name }) => [
      trace(outline(values), {
        line: { color: colour(name), width: role === "total" ? 2.25 : 1.75 },
      }),
      ...dots(values, colour(name)),
    ];
    const series = this.series;
    if (this.view.stacked && !this.alone) {
      let tops = this.gaps.map((gap) => (gap ? null : 0));
      // Each area reaches down to the axis, and the lower ones are painted over it.
      const areas = series
        .filter((each) => each.role !== "total")
        .map((each) => {
          tops = tops.map((top, at) => (top === null ? null : top + each.values[at]));
          const lines = outline(tops);
          // The last commit's values would have no width, so they run on to the edge.
          if (tops.at(-1) !== null && indexes.at(-1) === x.length - 1) {
            lines.at(-1).push([Math.max(this.timeline.range[1], x.at(-1)), tops.at(-1)]);
          }
          return area(
            lines.map((it) => [[it[0][0], 0], ...it, [it.at(-1)[0], 0]]),
            colour(each.colour),
          );
        });
      return [...areas.reverse(), ...dots(tops, colour("text"))];
    }
    const [low, high] = ["low", "high"].map((role) => series.find((each) => each.role === role));
    const lines = series.filter((each) => each !== low && each !== high).flatMap(line);
    if (!low) return lines;
    const floors = outline(low.values);
    const rings = outline(high.values).map((it, at) => [...it, ...floors[at].reverse()]);
    return [area(rings, colour("other"), { opacity: 0.45 }), ...lines];
  }

  // Marks failed and unmeasured commits along the bottom, and tags along the top.
  marks(indexes, tags, pixelOf) {
    const { x, toAxis } = this.timeline;
    const row = (places, height, symbol, tint, apart) => {
      const spaced = [...new Map(places.map((x) => [Math.floor(pixelOf(x) / apart), x])).values()];
      const marker = { symbol, size: height ? 6 : 9, line: { color: colour(tint), width: 1.25 } };
      const y = spaced.map(() => height);
      return { x: spaced.map(toAxis), y, yaxis: "y2", mode: "markers", marker, cliponaxis: false };
    };
    const gaps = (unmeasured) =>
      indexes.filter((at) => this.gaps[at]?.[0] === unmeasured).map((at) => x[at]);
    return [
      row(gaps(true), 0, "line-ns", "muted", 3),
      row(gaps(false), 0, "x-thin", "fail", 5),
      row(
        tags.map((tag) => tag.x),
        1,
        "line-ns",
        "other",
        1,
      ),
    ];
  }

  async draw() {
    const { timeline, view, plot } = this;
    this.stale = false;
    const [[from, to], width] = [timeline.range, Math.max(plot.clientWidth - 60, 100)];
    const pixelOf = (x) => Math.floor(((x - from) / (to - from)) * width);
    let [first, last] = [countBelow(timeline.x, from) - 1, countBelow(timeline.x, to)];
    while (first > 0 && this.gaps[first]?.[0]) first--;
    while (this.gaps[last]?.[0]) last++;
    const indexes = [...timeline.x.keys()].slice(Math.max(first, 0), last + 1);
    const tags = timeline.tags.filter(({ x }) => from <= x && x <= to);
    const named = namedTags(tags, pixelOf);
    const limits = this.alone && this.alone.role !== "total" && view.stacked ? [] : view.limits;
    const traces = this.traces(indexes, pixelOf);
    const heights = [
      ...traces.flatMap((trace) => trace.y).filter((y) => y !== null),
      ...limits.map((it) => it.value),
    ];
    const [low, high] = heights.reduce(
      ([low, high], y) => [Math.min(low, y), Math.max(high, y)],
      [Infinity, -Infinity],
    );
    const margin = (high - low) * 0.07 || Math.abs(high) / 1e3 || 1;
    const whole = high - low < 6 && high < 1e9 && heights.every(Number.isInteger);
    const pad = whole && high === low ? 1 : margin;
    const axis = {
      gridcolor: colour("rule"),
      linecolor: colour("rule"),
      zeroline: false,
      showspikes: false,
    };
    const note = (text, place) => ({
      text: plain(text),
      showarrow: false,
      yanchor: "bottom",
      ...place,
    });
    const dashed = (tint, width, dash) => ({
      type: "line",
      line: { color: colour(tint), width, dash },
    });
    const layout = {
      margin: { l: 44, r: 16, t: 22, b: timeline.byDate ? 26 : 40 },
      paper_bgcolor: colour("card"),
      plot_bgcolor: colour("card"),
      font: { color: colour("muted"), family: getComputedStyle(plot).fontFamily, size: 11 },
      showlegend: false,
      hovermode: false,
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls
      xaxis: {
        ...axis,
        ...timeline.axis(width),
        showgrid: false,
        showline: true,
        tickangle: 0,
        automargin: true,
      },
      yaxis: {
        ...axis,
        title: { text: plain(view.unit), font: { size: 11 }, standoff: 6 },
        range: heights.length ? [view.stacked && !this.alone ? 0 : low - pad, high + pad] : [0, 1],
        fixedrange: true,
        automargin: true,
        exponentformat: "SI",
        ...(whole && { dtick: 1 }),
      },
      yaxis2: { overlaying: "y", range: [0, 1], fixedrange: true, visible: false },
      shapes: [
        ...named.map(({ x }) => ({
          ...dashed("other", 1, "2px,3px"),
          layer: "below",
          x0: timeline.toAxis(x),
          x1: timeline.toAxis(x),
          yref: "paper",
          y0: 0,
          y1: 1,
        })),
        ...limits.map(({ value }) => ({
          ...dashed("fail", 1.25, "5px,4px"),
          xref: "paper",
          x0: 0,
          x1: 1,
          y0: value,
          y1: value,
        })),
      ],
      annotations: [
        ...named.map(({ name, x }) => {
          const edge = Math.min(0, width + 10 - pixelOf(x) - 3.2 * name.length);
          return note(name, {
            x: timeline.toAxis(x),
            xshift: edge,
            yref: "paper",
            y: 1,
            yshift: 3,
            font: { size: 10 },
          });
        }),
        ...limits.map(({ label, value }) =>
          note(label, {
            xref: "paper",
            x: 0,
            xanchor: "left",
            y: value,
            bgcolor: colour("card"),
            yshift: 1,
            font: { color: colour("fail") },
          }),
        ),
      ],
    };
    const isNew = !plot.on;
    const config = { displayModeBar: false, showTips: false, doubleClick: false };
    const drawn = Plotly.react(
      plot,
      [...traces, ...this.marks(indexes, tags, pixelOf)],
      { ...layout, width: plot.clientWidth },
      config,
    );
    if (isNew) {
      plot.on("plotly_relayout", (change) => {
        const range = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
        if (range[0] !== undefined)
          zoom(
            timeline,
            range.map((end) => timeline.fromAxis(end)),
          );
      });
      plot.on("plotly_doubleclick", () => zoom(timeline, null));
    }
    await drawn;
  }

  // Shows the commit that is nearest to the pointer.
  point({ clientX, clientY }) {
    const box = this.plot.querySelector(".nsewdrag")?.getBoundingClientRect();
    if (!box || clientX < box.left - 4 || clientX > box.right + 4) return hideTip();
    const { timeline } = this;
    const {
      x,
      range: [from, to],
    } = timeline;
    const wanted = from + ((clientX - box.left) / box.width) * (to - from);
    const next = Math.min(countBelow(x, wanted), x.length - 1);
    const at = next && wanted - x[next - 1] < x[next] - wanted ? next - 1 : next;
    const [gap, unit] = [this.gaps[at], this.view.unit];
    let values = gap && [element(gap[0] ? "p.muted" : "p.problem", gap[1] || "unmeasured")];
    if (!gap) {
      const entries = this.entries(this.series, at).filter(
        ({ each }) => each.exact[at] || each.role !== "part" || !this.view.stacked,
      );
      if (this.view.stacked) entries.reverse();
      values = entries.map(({ parts }) => element("p.entry", ...parts));
      if (this.view.series.length === 1)
        values = [element("p", entries[0].parts[2], unit && unit !== "%" ? ` ${unit}` : "")];
    }
    const when = `${timeline.date(at).slice(0, 16).replace("T", " ")} UTC`;
    const facts = [timeline.ids[at], timeline.tagsAt(at), when].filter(Boolean).join(" · ");
    hideTip();
    tip.replaceChildren(element("p", timeline.subjects[at]), element("p.muted", facts), ...values);
    tip.hidden = false;
    const beside = (point, size, room) =>
      `${Math.max(0, point + size + 28 > room ? point - size - 14 : point + 14)}px`;
    tip.style.left = beside(clientX, tip.offsetWidth, innerWidth);
    tip.style.top = beside(clientY, tip.offsetHeight, innerHeight);
    if (from <= x[at] && x[at] <= to) {
      const left = box.left + ((x[at] - from) / (to - from)) * box.width;
      this.rule.style.cssText = `display: block; left: ${left}px; top: ${box.top}px; height: ${box.height}px`;
    }
  }
}

function hideTip() {
  tip.hidden = true;
  charts.forEach((chart) => (chart.rule.style.cssText = ""));
}

// Returns a row of buttons of which one is pressed, at first the first.
function switcher(labels, choose) {
  const buttons = labels.map((label) => element("button", label));
  const press = (chosen) =>
    buttons.forEach((it, at) => it.setAttribute("aria-pressed", at === chosen));
  buttons.forEach((button, at) => (button.onclick = () => (choose(at), press(at))));
  press(0);
  return element("div.switcher", ...buttons);
}

function zoom(timeline, range) {
  timeline.zoom = range;
  periods
    .querySelectorAll("button")
    .forEach((it, at) => it.setAttribute("aria-pressed", !range && !at));
  charts.filter((chart) => chart.timeline === timeline).forEach((chart) => chart.refresh());
}

const charts = [...document.querySelectorAll(".chart")].map((plot) => new Chart(plot));
const periods = document.getElementById("periods");
if (charts.length) {
  const dated = timelines.filter((each) => each.byDate);
  const start = Math.min(...dated.map(({ x }) => x[0]));
  const end = Math.max(...dated.map(({ x }) => x.at(-1)));
  const offered = Object.entries(PERIODS)
    .filter(([, days]) => days * DAY < end - start)
    .reverse();
  const choose = (at) =>
    timelines.forEach((each) =>
      zoom(each, at && each.byDate ? [end - offered[at - 1][1] * DAY, end] : null),
    );
  periods.append(switcher(["All", ...offered.map(([label]) => label)], choose));
}

const NEAR = 300; // how many pixels from the window a chart is drawn
for (const chart of charts) {
  const see = (inView) => (chart.inView = inView) && chart.stale && chart.draw();
  see(chart.plot.getBoundingClientRect().top < innerHeight + NEAR);
  const options = { rootMargin: `${NEAR}px` };
  new IntersectionObserver((seen) => see(seen.at(-1).isIntersecting), options).observe(chart.plot);
  new ResizeObserver(
    () => chart.plot.layout?.width === chart.plot.clientWidth || chart.refresh(),
  ).observe(chart.plot);
}
addEventListener("scroll", hideTip, { passive: true });
addEventListener("beforeprint", () => charts.forEach((chart) => chart.draw()));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  charts.forEach((chart) => chart.refresh()),
);
