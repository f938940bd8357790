// The drawings: tabs, zooming and dragging, and a panel for the configuration that was chosen.
const section = document.getElementById("graph");
const { nodes, command, table: stored } = JSON.parse(document.getElementById("node-data").textContent);
const tabs = [...section.querySelectorAll(".tab")];
const figures = [...section.querySelectorAll("figure")];
const panel = section.querySelector("aside");
const READABLE_SCALE = 1.05;
const SEARCHES = { property: "the search for properties", race: "the graph with races", findings: "the search for findings" };
let figure = figures[0], opener = null;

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

// Put the drawing's corner at left and top of the figure. Padding goes where scrolling cannot.
function place(wanted, left, top) {
  const svg = figure.querySelector("svg"), width = drawnSize().width * wanted, height = drawnSize().height * wanted;
  const spare = (room) => `${Math.max(0, room)}px`;
  Object.assign(svg.style, { width: `${width}px`, height: `${height}px` });
  const right = left < 0 ? figure.offsetWidth - left - width : 0, bottom = top < 0 ? figure.offsetHeight - top - height : 0;
  svg.parentNode.style.padding = [top, right, bottom, left].map(spare).join(" ");
  figure.scrollTo(Math.max(0, -left), Math.max(0, -top));
}

function centre(wanted) {
  const { width, height } = drawnSize(), margin = (room) => Math.max(0, room / 2);
  place(wanted, margin(figure.clientWidth - width * wanted), margin(figure.clientHeight - height * wanted));
}

// The point at x and y of the figure stays where it is.
function zoomTo(wanted, x = figure.clientWidth / 2, y = figure.clientHeight / 2) {
  const next = Math.min(Math.max(wanted, fittingScale() / 2), 6), ratio = next / scale();
  const drawn = figure.querySelector("svg").getBoundingClientRect(), frame = figure.getBoundingClientRect();
  place(next, x - (x + frame.left - drawn.left) * ratio, y - (y + frame.top - drawn.top) * ratio);
}

function showFigure(number) {
  figure = figures[number];
  figures.forEach((each) => (each.hidden = each !== figure));
  tabs.forEach((tab, place) => tab.setAttribute("aria-pressed", place === number));
  panel.hidden = true;
  if (figure.querySelector("svg")?.style.width === "") centre(Math.max(fittingScale(), READABLE_SCALE));
}

function linkTo(number) {
  return element("a", { href: `#c${number}` }, `c${number}`);
}

function lineOf(step) {
  return step.line ? element("a", { href: `#line-${step.line}` }, `line ${step.line}`) : "";
}

function table(rows) {
  return element("table", {}, ...rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))));
}

function stepRow(step) {
  const name = element("span", { className: step.untaken ? "untaken" : "" }, step.step + (step.untaken ? " (not taken)" : ""));
  const end = step.target === null ? step.failure ?? "cut" : linkTo(step.target);
  return [name, end, lineOf(step)];
}

function wayTo(node) {
  const rows = [];
  for (; node.parent !== null; node = nodes[node.parent]) {
    const step = nodes[node.parent].steps.find((each) => each.target === node.number);
    rows.unshift([step.step, linkTo(node.number), lineOf(step)]);
  }
  return rows;
}

// Each configuration is stored as its difference from the one before it.
function contentsOf(wanted) {
  const contents = new Map();
  for (const [key, changes] of Object.entries(stored.differences)) {
    for (const [name, value] of changes.map((change) => stored.pairs[change])) {
      if (value === null) contents.delete(name);
      else contents.set(name, value);
    }
    if (key === wanted) return [...contents];
  }
}

// A key is c7, or c7-race for one that another search has numbered.
function choose(key) {
  const [name, search] = key.split("-"), node = search ? null : nodes[name.slice(1)];
  const marks = node ? [...node.marks, ...(node.frontier ? ["frontier"] : [])] : search ? [`of ${SEARCHES[search]}`] : [];
  const part = (title, rows) => (rows.length ? [element("h4", {}, title), table(rows)] : []);
  const onward = [element("h4", {}, "To draw the tree from here"), element("pre", { className: "paste" }, `${command} ${name}`)];
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  if (node && !figure.querySelector(`[data-name="${key}"]`)) showFigure(0);
  panel.replaceChildren(
    element("button", { ariaLabel: "Close", onclick: close }, "×"),
    element("h3", {}, [name, ...marks].join(" · ")),
    table(contentsOf(key)),
    ...(node ? [...part("Steps from here", node.steps.map(stepRow)), ...part("A shortest way here", wayTo(node))] : []),
    ...(search || (node && !node.frontier) ? [] : onward),
  );
  panel.hidden = false;
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
  section.querySelectorAll(".chosen").forEach((each) => each.classList.remove("chosen"));
  const drawn = figure.querySelector(`[data-name="${key}"]`);
  drawn?.classList.add("chosen");
  drawn?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function close() {
  panel.hidden = true;
  opener?.focus({ preventScroll: true });
}

function follow() {
  const key = location.hash.slice(1);
  if (!Object.hasOwn(stored.differences, key)) return;
  choose(key);
  panel.parentNode.scrollIntoView({ block: "center" });
}

// A name is c7 for a configuration, and starts with c7-2 for the third step from it.
function chooseNamed(name) {
  const [, number, place] = name.match(/^c(\d+)(?:-(\d+))?/);
  choose(`c${nodes[number].steps[place]?.target ?? number}`);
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

// A drawing is one tab stop. The arrow keys move it from one configuration to the next.
function enableKeys(picture) {
  const buttons = [...picture.querySelectorAll('[role="button"]')];
  buttons.sort((one, other) => one.dataset.name.slice(1) - other.dataset.name.slice(1));
  buttons[0]?.setAttribute("tabindex", 0);
  picture.onkeydown = (event) => {
    const at = buttons.indexOf(event.target), moves = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
    const next = buttons[at + moves[event.key]];
    if (at < 0 || !(next || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (!next) return choose(event.target.dataset.name);
    event.target.setAttribute("tabindex", -1);
    next.setAttribute("tabindex", 0);
    next.focus();
  };
}

section.querySelectorAll("figure.picture").forEach(enableKeys);
tabs.forEach((tab, number) => (tab.onclick = () => showFigure(number)));
section.querySelectorAll("figure.picture").forEach(enableGestures);
for (const button of section.querySelectorAll("[data-zoom]")) {
  const { zoom } = button.dataset;
  button.onclick = () => figure.querySelector("svg") && (zoom === "fit" ? centre(fittingScale()) : zoomTo(scale() * zoom));
}
document.addEventListener("keydown", (event) => event.key === "Escape" && !panel.hidden && close());
// A link to the configuration that the address already names changes no address.
document.addEventListener("click", (event) => event.target.closest("a")?.getAttribute("href") === location.hash && follow());
addEventListener("hashchange", follow);
showFigure(0);
follow();
