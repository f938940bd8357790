// Message sequence charts, a page of steps at a time. An event is [kind, source, target, text, line].
const section = document.getElementById("sequences");
const picker = section.querySelector("select");
const data = picker && JSON.parse(document.getElementById("chart-data").textContent);
const STEPS_A_PAGE = 100, ROW = 26, TIMING_ROW = 16, MARGIN = 64, HEAD = 44, LOOP = 28, LEAST_SCALE = 0.8;
const ruler = document.createElement("canvas").getContext("2d");
let first = 0;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function widthOf(text, isBold) {
  ruler.font = `${isBold ? "bold " : ""}12px Arial, sans-serif`;
  return ruler.measureText(text).width + 20;
}

// Gives each lifeline's x, and the width. A label must fit in the gap beside its sender.
function layOut(events) {
  const lines = [...new Set(events.flatMap(([, source, target]) => [source, target]))].sort((a, b) => a - b);
  const gaps = Array(lines.length + 1).fill(0), halves = lines.map((line) => widthOf(data.lifelines[line], true) / 2);
  for (const [kind, source, target, text] of events) {
    const place = lines.indexOf(source);
    if (kind === "fire") halves[place] = Math.max(halves[place], widthOf(text, true) / 2);
    else {
      const gap = place + (target >= source);
      gaps[gap] = Math.max(gaps[gap], widthOf(text) + (source === target ? LOOP : 0));
    }
  }
  const xs = new Map();
  let x = MARGIN;
  gaps.forEach((gap, place) => {
    x += Math.max(gap, (halves[place - 1] ?? 0) + (halves[place] ?? 0) + 16);
    if (place < lines.length) xs.set(lines[place], x);
  });
  return { xs, width: x + MARGIN };
}

function box(x, y, text) {
  const width = widthOf(text, true);
  return [shape("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 5 }), shape("text", { x, y: y + 4 }, text)];
}

function drawEvent([kind, source, target, text, line], xs, y) {
  const from = xs.get(source), to = xs.get(target), back = to > from ? -7 : 7;
  if (kind === "fire") return link(line && `#line-${line}`, shape("g", { class: kind }, ...box(from, y, text)));
  let path = `M${from} ${y + 7}H${to}m${back} -4l${-back} 4l${back} 4`;
  let label = { x: to > from ? from + 10 : from - widthOf(text) + 10, y: y + 2 };
  if (source === target) {
    path = kind === "lose" ? `M${from} ${y}h22m-4 -4l8 8m0 -8l-8 8` : `M${from} ${y - 6}h22v12H${from}m7 -4l-7 4l7 4`;
    label = { x: from + LOOP + 4, y: y + 4 };
  }
  const cross = kind === "release" ? [shape("path", { class: "cross", d: `M${to - 6} ${y + 1}l12 12m0 -12l-12 12` })] : [];
  return shape("g", { class: kind }, shape("path", { d: path }), ...cross, shape("text", label, text));
}

function link(href, content) {
  return href ? shape("a", { href, tabindex: -1 }, content) : content;
}

// The lifelines that do not exist as the page begins: their next event creates them, or their last released them.
function unborn(chart) {
  const isAbsent = new Map();
  chart.steps.forEach((step, place) => {
    for (const [kind, , line] of data.steps[step]) {
      if (kind !== "init" && kind !== "release") continue;
      if (place < first) isAbsent.set(line, kind === "release");
      else if (!isAbsent.has(line)) isAbsent.set(line, kind === "init");
    }
  });
  return [...isAbsent].filter(([, absent]) => absent).map(([line]) => line);
}

function drawPage(chart) {
  const steps = chart.steps.slice(first, first + STEPS_A_PAGE).map((step) => data.steps[step]);
  const { xs, width } = layOut(steps.flat());
  const bands = [], marks = [], lifelines = [], since = new Map([...xs.keys()].map((line) => [line, 0]));
  const endLife = (line, y) => {
    if (since.has(line)) lifelines.push(shape("path", { class: "lifeline", d: `M${xs.get(line)} ${since.get(line)}V${y}` }));
    since.delete(line);
  };
  unborn(chart).forEach((line) => since.delete(line));
  let y = 0;
  steps.forEach((events, place) => {
    const timing = chart.timing[first + place], top = y + (timing ? TIMING_ROW : 0);
    const height = top - y + events.length * ROW + 6, target = chart.targets[first + place];
    if (timing) marks.push(shape("text", { class: "timing", x: width / 2, y: y + 14 }, timing));
    if (place % 2) bands.push(shape("rect", { class: "band", y, width, height }));
    marks.push(
      shape("text", { class: "margin", x: MARGIN / 2, y: top + 20 }, first + place + 1),
      link(
        target >= 0 && `#c${target}${chart.search}`,
        shape("text", { class: "margin", x: width - MARGIN / 2, y: top + 20 }, target < 0 ? "outside" : `c${target}`),
      ),
      ...events.map((event, row) => drawEvent(event, xs, top + 16 + row * ROW)),
    );
    events.forEach(([kind, , line], row) => {
      if (kind === "init") since.set(line, top + 23 + row * ROW);
      if (kind === "release") endLife(line, top + 23 + row * ROW);
    });
    y += height;
  });
  [...since.keys()].forEach((line) => endLife(line, y));
  const heads = [...xs].flatMap(([line, x]) => box(x, HEAD / 2, data.lifelines[line]));
  const style = `width: clamp(${width * LEAST_SCALE}px, 100%, ${width}px)`;
  return [
    shape("svg", { class: "heads", viewBox: `0 0 ${width} ${HEAD}`, style }, ...heads),
    shape("svg", { viewBox: `0 0 ${width} ${y + 1}`, style }, ...bands, ...lifelines, ...marks),
  ];
}

function show() {
  const chart = data.charts[picker.selectedIndex], count = chart.steps.length;
  const [earlier, later] = section.querySelectorAll("[data-turn]"), last = Math.min(first + STEPS_A_PAGE, count);
  const figure = (number) => number.toLocaleString("en");
  const total = chart.is_whole ? figure(count) : `the ${figure(count)} charted`;
  const range = count ? `steps ${figure(first + 1)}–${figure(last)} of ${total}` : "no steps";
  const start = Object.assign(document.createElement("a"), { href: `#c${chart.start}${chart.search}`, text: `c${chart.start}` });
  document.getElementById("chart-range").replaceChildren(...(chart.start < 0 ? [] : ["from ", start, ", "]), range);
  const remark = document.getElementById("chart-remark");
  Object.assign(remark, { textContent: chart.remark, hidden: !chart.remark }).classList.toggle("bad", !chart.is_legal);
  earlier.disabled = first === 0;
  later.disabled = last === count;
  const frame = document.getElementById("chart");
  frame.replaceChildren(...drawPage(chart));
  frame.scrollTop = 0;
}

function turnTo(step) {
  first = step;
  history.replaceState({ chart: picker.selectedIndex, first }, "");
  show();
}

// Back and Forward return to the chart that was shown then.
function restore() {
  const { chart = picker.selectedIndex, first: step = first } = history.state ?? {};
  picker.selectedIndex = Math.min(chart, data.charts.length - 1);
  turnTo(step < data.charts[picker.selectedIndex].steps.length ? step : 0);
}

if (picker) {
  picker.onchange = () => turnTo(0);
  for (const shortcut of document.querySelectorAll("[data-chart]")) {
    shortcut.onclick = (event) => {
      event.preventDefault();
      location.hash = "sequences";
      picker.selectedIndex = shortcut.dataset.chart;
      turnTo(0);
    };
  }
  for (const button of section.querySelectorAll("[data-turn]")) {
    button.onclick = () => turnTo(first + STEPS_A_PAGE * button.dataset.turn);
  }
  addEventListener("popstate", restore);
  restore();
}
