// The geometry of a chart: where commits lie on its axis, and which points are worth drawing.

// Reads [3, 7, 1, 9] as [7, 7, 7, 9].
function expand(runs) {
  const items = [];
  for (let at = 0; at < runs.length; at += 2) {
    for (let left = runs[at]; left; left--) items.push(runs[at + 1]);
  }
  return items;
}

// Returns how many of some ascending numbers are below a value.
function countBelow(numbers, value) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Returns the indexes of the longest run of ascending times, which need not be neighbours.
function inOrder(times) {
  const [lasts, ends, before] = [[], [], []];
  times.forEach((time, at) => {
    const length = countBelow(lasts, time);
    if (lasts[length] === time) return;
    [lasts[length], ends[length], before[at]] = [time, at, ends[length - 1]];
  });
  const kept = new Set();
  for (let at = ends.at(-1); at !== undefined; at = before[at]) kept.add(at);
  return kept;
}

// Places commits by their dates, and one whose date is out of order just after its predecessor.
// If most are out of order, as after a rebase, it returns null and commits are spaced evenly.
function placeByDate(times) {
  const kept = inOrder(times);
  if (kept.size < 2 || kept.size <= times.length / 2) return null;
  const first = times.findIndex((_, at) => kept.has(at));
  let last = times[first] - first - 1;
  return times.map((time, at) => (last = Math.max(last + 1, kept.has(at) ? time : -Infinity)));
}

// Splits the commits `indexes` into stretches that have a value. Of those that fall on one pixel
// it keeps the first, the last and the extremes, so a spike stays visible at any length of history.
function stretches(indexes, values, pixelOf) {
  const found = [[]];
  let [pixel, picks] = [null, []];
  const flush = () => found.at(-1).push(...new Set(picks.splice(0).sort((a, b) => a - b)));
  for (const at of indexes) {
    if (values[at] === null) {
      flush();
      if (found.at(-1).length) found.push([]);
    } else if (pixel !== (pixel = pixelOf(at)) || !picks.length) {
      flush();
      picks = [at, at, at, at];
    } else {
      if (values[at] < values[picks[1]]) picks[1] = at;
      if (values[at] > values[picks[2]]) picks[2] = at;
      picks[3] = at;
    }
  }
  flush();
  return found.filter((stretch) => stretch.length);
}

// Returns the corners of a stretch, in steps: a value holds until the next commit changes it.
function corners(stretch, x, values) {
  const found = [[x[stretch[0]], values[stretch[0]]]];
  for (const at of stretch) {
    const before = found.at(-1)[1];
    if (values[at] !== before) found.push([x[at], before], [x[at], values[at]]);
  }
  if (stretch.length > 1) found.push([x[stretch.at(-1)], found.at(-1)[1]]);
  return found;
}

// Picks the tags whose names have room, those of major releases first.
function namedTags(tags, pixelOf) {
  const weight = ({ name }) => name.replace(/(\.0)+$/, "").split(/[.-]|(?<=\d)[a-z]/i).length;
  const named = [];
  for (const tag of [...tags].reverse().sort((a, b) => weight(a) - weight(b))) {
    const room = (other) => 3.2 * (tag.name.length + other.name.length) + 24;
    if (named.every((other) => Math.abs(pixelOf(other.x) - pixelOf(tag.x)) > room(other))) {
      named.push(tag);
    }
  }
  return named;
}
