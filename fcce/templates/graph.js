// The drawings: tabs, zooming and dragging, and a panel for the configuration that was clicked.
const section = document.getElementById("graph");
const nodes = JSON.parse(document.getElementById("node-data").textContent);
const tabs = [...section.querySelectorAll(".tab")];
const figures = [...section.querySelectorAll("figure")];
const panel = section.querySelector("aside");
const READABLE_SCALE = 1.05;
let figure = figures[0];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function drawnSize() {
  return figure.querySelector("svg").viewBox.baseVal;
}

function scale() {
  return figure.querySelector("svg").getBoundingClientRect().width / drawnSize().width;
}

function fittingScale() {
  const { width, height } = drawnSize();
  return Math.min((figure.clientWidth - 2) / width, (figure.clientHeight - 2) / height, 1.4);
}

// The point at x and y of the figure stays where it is.
function zoomTo(wanted, x = figure.clientWidth / 2, y = figure.clientHeight / 2) {
  const svg = figure.querySelector("svg"), { width, height } = drawnSize();
  const next = Math.min(Math.max(wanted, fittingScale() / 2), 6), ratio = next / scale();
  const left = (figure.scrollLeft + x) * ratio - x, top = (figure.scrollTop + y) * ratio - y;
  svg.style.width = `${width * next}px`;
  svg.style.height = `${height * next}px`;
  figure.scrollTo(left, top);
}

function showFigure(number) {
  figure = figures[number];
  figures.forEach((each) => (each.hidden = each !== figure));
  tabs.forEach((tab, place) => tab.setAttribute("aria-pressed", place === number));
  panel.hidden = true;
  if (figure.querySelector("svg")?.style.width === "") zoomTo(Math.max(fittingScale(), READABLE_SCALE), 0, 0);
}

function linkTo(number) {
  const onclick = (event) => {
    event.preventDefault();
    choose(number);
  };
  return element("a", { href: "#graph", onclick }, `c${number}`);
}

function table(rows) {
  return element("table", {}, ...rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))));
}

function stepRow(step) {
  const name = element("span", { className: step.untaken ? "untaken" : "" }, step.step + (step.untaken ? " (not taken)" : ""));
  const end = step.target === null ? step.failure ?? "cut" : linkTo(step.target);
  return [name, end, step.line ? element("a", { href: `#line-${step.line}` }, `line ${step.line}`) : ""];
}

function wayTo(node) {
  const rows = [];
  for (; node.parent !== null; node = nodes[node.parent]) {
    const step = nodes[node.parent].steps.find((each) => each.target === node.number);
    rows.unshift([step.step, linkTo(node.number)]);
  }
  return rows;
}

function choose(number) {
  const node = nodes[number], marks = [...node.marks, ...(node.frontier ? ["frontier"] : [])];
  const part = (title, rows) => (rows.length ? [element("h4", {}, title), table(rows)] : []);
  panel.replaceChildren(
    element("button", { ariaLabel: "Close", onclick: () => (panel.hidden = true) }, "×"),
    element("h3", {}, [`c${number}`, ...marks].join(" · ")),
    table(node.contents),
    ...part("Steps from here", node.steps.map(stepRow)),
    ...part("A shortest way here", wayTo(node)),
  );
  panel.hidden = false;
  section.querySelectorAll(".chosen").forEach((each) => each.classList.remove("chosen"));
  const drawn = figure.querySelector(`[data-name="c${number}"]`);
  drawn.classList.add("chosen");
  drawn.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// A name is c7 for a configuration, and starts with c7-2 for the third step from it.
function chooseNamed(name) {
  const [, number, place] = name.match(/^c(\d+)(?:-(\d+))?/);
  choose(nodes[number].steps[place]?.target ?? Number(number));
}

function enableGestures(picture) {
  let dragged = 0;
  picture.onpointerdown = () => (dragged = 0);
  picture.onpointermove = (event) => {
    if (event.pointerType !== "mouse" || event.buttons !== 1) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    picture.scrollBy(-event.movementX, -event.movementY);
  };
  picture.onclick = (event) => {
    const name = event.target.closest("[data-name]")?.dataset.name;
    if (name && dragged < 5) chooseNamed(name);
  };
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = picture.getBoundingClientRect();
    zoomTo(scale() * Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
  };
  picture.addEventListener("wheel", onWheel, { passive: false });
}

tabs.forEach((tab, number) => (tab.onclick = () => showFigure(number)));
section.querySelectorAll("figure.picture").forEach(enableGestures);
for (const button of section.querySelectorAll("[data-zoom]")) {
  const { zoom } = button.dataset;
  button.onclick = () => figure.querySelector("svg") && zoomTo(zoom === "fit" ? fittingScale() : scale() * zoom);
}
showFigure(0);
