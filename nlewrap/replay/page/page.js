// Shows the rows that _html.py describes. Text reaches the page only as text nodes.
const TILE = 16, SCALE = 2, ROWS_BETWEEN_COPIES = 256, LOG_LENGTH = 50, LATEST_STEPS = 8;
const COLORS = `#58f #e44 #3b3 #b73 #56f #c4c #3bb #ccc #777 #f93 #6f6 #ff5 #79f #f7f #6ff #fff`.split(" ");
const $ = id => document.getElementById(id);
const number = value => value.toLocaleString("en");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// ---- The data

const encoded = atob($("data").textContent), packed = new Uint8Array(encoded.length);
for (let at = 0; at < packed.length; at++) packed[at] = encoded.charCodeAt(at);
const buffer = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
let offset = 0;
function read(Kind, length) {
  const array = new Kind(buffer, offset, length);
  offset += Math.ceil(array.byteLength / 4) * 4;
  return array;
}
const game = JSON.parse(new TextDecoder().decode(read(Uint8Array, read(Uint32Array, 1)[0])));
const counts = read(Uint16Array, game.sizes[0]), columns = read(Uint16Array, game.sizes[1]);
const values = read(Int32Array, game.sizes[1]), pixels = read(Uint8Array, game.sizes[2]);
const [height, width] = game.shape, cells = height * width, last = counts.length - 1;

// One pass keeps every step's fields, and now and then a whole row to seek from.
const starts = new Uint32Array(last + 2), copies = [], fields = game.fields.map(() => new Int32Array(last + 1));
const row = new Int32Array(cells + game.items + fields.length);
function advance(from, to) {
  for (let at = starts[from]; at < starts[to + 1]; at++) row[columns[at]] = values[at];
}
for (let step = 0; step <= last; step++) {
  starts[step + 1] = starts[step] + counts[step];
  advance(step, step);
  fields.forEach((field, index) => { field[step] = row[cells + game.items + index]; });
  if (step % ROWS_BETWEEN_COPIES == 0) copies.push(row.slice());
}
const all = Object.fromEntries(game.fields.map((name, index) => [name, fields[index]]));
const text = (name, step) => game.texts[all[name][step]] ?? "";
const place = step => `depth ${all.depth[step]}` + (all.branch[step] && game.branches.length ? ` in ${game.branches[all.branch[step]]}` : "");

const events = [], levels = new Set([place(0)]);
for (let step = 1; step <= last; step++) {
  const lost = all.hp[step - 1] - all.hp[step], moved = ["depth", "branch"].some(name => all[name][step] != all[name][step - 1]);
  if (step == last && game.ending) events.push({ step, color: "#fff", name: game.ending });
  else if (moved && levels.size < levels.add(place(step)).size) events.push({ step, color: "#8cc4ff", name: `reached ${place(step)}` });
  else if (lost > 0 && lost >= all.maxHp[step - 1] / 4) events.push({ step, color: "#ff7b72", name: `lost ${lost} HP` });
}

// ---- Drawing

const sheet = new OffscreenCanvas(TILE, pixels.length / 3 / TILE), picture = new ImageData(sheet.width, sheet.height);
picture.data.set(picture.data.map((_, at) => at % 4 == 3 ? 255 : pixels[at - (at >> 2)]));
sheet.getContext("2d").putImageData(picture, 0, 0);
const side = TILE * SCALE, drawn = new Int32Array(cells).fill(-1);
const tiles = Object.assign($("tiles"), { width: width * side, height: height * side }).getContext("2d");
Object.assign(tiles, { imageSmoothingEnabled: false, lineWidth: 3 });

function drawTiles() {
  const hero = all.y[step] * width + all.x[step];
  for (let cell = 0; cell < cells; cell++) {
    if (drawn[cell] == row[cell] && cell != hero) continue;
    drawn[cell] = cell == hero ? -1 : row[cell];
    const [tile, , , pet] = game.looks[row[cell]], x = cell % width * side, y = Math.floor(cell / width) * side;
    tiles.drawImage(sheet, 0, tile * TILE, TILE, TILE, x, y, side, side);
    tiles.strokeStyle = pet ? "#7ee0a0" : "#fff";
    if (pet || cell == hero) tiles.strokeRect(x + 2, y + 2, side - 4, side - 4);
  }
}

function drawText() {
  const runs = [];
  for (let cell = 0; cell < cells; cell++) {
    const [, char, color, pet] = game.looks[row[cell]];
    if (!cell || row[cell] != row[cell - 1]) runs.push(make("span", pet ? "pet" : ""));
    runs.at(-1).style.color = COLORS[color];
    runs.at(-1).textContent += cell && cell % width == 0 ? "\n" + char : char;
  }
  $("text").replaceChildren(...runs);
}

// The timeline has a lane for each figure. A column shows its steps' lowest health, so that no near death is missed.
const lanes = [["Health", all.hp, all.maxHp, "#ff7b72"], ["Score", all.score, all.score, "#7ee0a0"], ["Depth", all.depth, all.depth, "#8cc4ff"]];
const LABELS = 54, MARKS = 10, plot = $("plot").getContext("2d", { willReadFrequently: true });
let chart;
const plotWidth = () => Math.max(1, $("plot").clientWidth - LABELS - 4), plotX = step => LABELS + step / (last || 1) * plotWidth();
function drawChart() {
  const { clientWidth, clientHeight } = $("plot"), lane = (clientHeight - MARKS) / lanes.length, across = plotWidth();
  Object.assign($("plot"), { width: (clientWidth || 1) * devicePixelRatio, height: (clientHeight || 1) * devicePixelRatio });
  plot.scale(devicePixelRatio, devicePixelRatio);
  plot.font = "11px system-ui, sans-serif";
  lanes.forEach(([name, series, limits, color], index) => {
    const floor = MARKS + (index + 1) * lane, top = limits.reduce((a, b) => Math.max(a, b), 1);
    plot.fillStyle = color;
    plot.fillText(name, 0, floor - 14);
    plot.fillText(`to ${number(top)}`, 0, floor - 3, LABELS - 4);
    for (let x = 0; x <= across; x++) {
      const from = Math.round(x / across * last), to = Math.max(from + 1, Math.round((x + 1) / across * last));
      const lowest = series.subarray(from, to).reduce((a, b) => Math.min(a, b));
      for (const [value, alpha] of [[limits[from], 0.2], [lowest, 0.6]]) {
        plot.globalAlpha = alpha;
        plot.fillRect(LABELS + x, floor, 1, -Math.max(value, 0) / top * (lane - 4));
      }
    }
    plot.globalAlpha = 1;
  });
  for (const { step, color } of events) Object.assign(plot, { fillStyle: color }).fillRect(plotX(step) - 1.5, 0, 3, MARKS - 2);
  chart = plot.getImageData(0, 0, $("plot").width, $("plot").height);
}

// A line of the log is a step: the notes and the action that began it, and then what came of it.
function logLine(at) {
  const reward = text("reward", at), line = make("div", "step",
    make("span", "notes", text("notes", at - 1)), make("span", "number", number(at)), make("span", "action", text("action", at - 1)),
    make("span", "messages", text("messages", at).replaceAll("\n", "  ")), make("span", reward[0] == "-" ? "loss" : "reward", reward));
  line.onclick = () => getSelection().isCollapsed && go(at);
  return line;
}

function drawPanels() {
  const lines = [], now = name => number(all[name][step]);
  for (let at = step; at >= 0 && lines.length < LOG_LENGTH; at--)
    if (at > step - LATEST_STEPS || all.messages[at] || all.notes[at - 1]) lines.unshift(logLine(at));
  $("log").replaceChildren(...lines);
  $("next").replaceChildren(make("div", "step", make("span", "prompt", text("prompt", step)), make("span", "notes", text("notes", step)),
    make("span", "number", step < last ? "Next" : "End"), make("span", "action", text("action", step) || game.ending || "the replay stops here")));
  $("log").scrollTop = $("log").scrollHeight;
  const status = {
    Health: `${now("hp")} of ${now("maxHp")}`, Energy: `${now("energy")} of ${now("maxEnergy")}`, Armor: now("armor"),
    Level: `${now("level")} (${now("experience")} XP)`, Gold: now("gold"), Score: now("score"), Turn: now("turn"),
    Place: `${now("x")},${now("y")} at ${place(step)}`,
  };
  $("status").replaceChildren(...Object.entries(status).flatMap(([name, value]) => [make("dt", "", name), make("dd", "", value)]));
  for (const name of ["conditions", "attributes"]) $(name).textContent = text(name, step);
  $("inventory").replaceChildren(...[...row.subarray(cells, cells + game.items)].filter(Boolean).map(id => make("li", "", game.texts[id])));
}

function draw() {
  const copy = Math.floor(step / ROWS_BETWEEN_COPIES), view = $("view"), hero = (all.x[step] + 0.5) / width * view.scrollWidth;
  row.set(copies[copy]);
  advance(copy * ROWS_BETWEEN_COPIES + 1, step);
  ($("text").hidden ? drawTiles : drawText)();
  if (Math.abs(hero - view.scrollLeft - view.clientWidth / 2) > view.clientWidth / 3) view.scrollLeft = hero - view.clientWidth / 2;
  plot.putImageData(chart, 0, 0);
  Object.assign(plot, { fillStyle: "#fff" }).fillRect(plotX(step) - 0.5, 0, 1.5, $("plot").clientHeight);
  drawPanels();
  $("play").textContent = timer ? "Pause" : "Play";
  $("where").textContent = typed ? `Go to step ${typed}` : `Step ${number(step)} of ${number(last)}` + (timer ? `, ${speed} a second` : "");
}

// ---- Moving

let step = 0, speed = 10, timer = 0, typed = "";
function go(to, playing = false) {
  const stride = Math.max(1, Math.round(speed / 60));
  step = clamp(Math.round(to), 0, last);
  clearTimeout(timer);
  timer = playing && step < last ? setTimeout(() => go(step + stride, true), 1000 * stride / speed) : 0;
  draw();
}
const toggle = () => go(step == last ? 0 : step, !timer);
const pace = factor => { speed = clamp(speed * factor, 0.15625, 81920); go(step, !!timer); };
function switchMap() {
  $("tiles").hidden = !($("text").hidden = !$("text").hidden);
  $("mode").textContent = $("text").hidden ? "Text" : "Tiles";
  draw();
}
function find(words, way) {
  const fits = game.texts.map(one => one.toLowerCase().includes(words.toLowerCase()));
  for (let moved = 1; moved <= last + 1; moved++) {
    const at = (step + way * moved + last + 1) % (last + 1);
    if (fits[all.messages[at]] || fits[all.notes[at - 1]] || fits[all.action[at - 1]]) return go(at), true;
  }
}

const JUMPS = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: 100, ArrowUp: -100, PageDown: 1000, PageUp: -1000, End: last, Home: -last };
const KEYS = {
  " ": toggle, "+": () => pace(2), "=": () => pace(2), "-": () => pace(0.5), t: switchMap,
  "]": () => go(events.find(one => one.step > step)?.step ?? last), "[": () => go(events.findLast(one => one.step < step)?.step ?? 0),
};
onkeydown = event => {
  const { key, target } = event, digits = typed;
  if (target == $("find")) return void (key == "Enter" && target.classList.toggle("missing", !find(target.value, event.shiftKey ? -1 : 1)));
  if (event.ctrlKey || event.metaKey || event.altKey || target == $("events") || key == "Shift") return;
  typed = /^\d$/.test(key) ? (typed + key).slice(0, 9) : key == "Backspace" ? typed.slice(0, -1) : "";
  if (key in JUMPS) go(step + JUMPS[key]);
  else if (key in KEYS) KEYS[key]();
  else if (typed || digits) go(key == "Enter" ? +digits : step);
  else return;
  event.preventDefault();
};
$("play").onclick = toggle;
$("mode").onclick = switchMap;
$("back").onclick = () => go(step - 1);
$("on").onclick = () => go(step + 1);
$("events").onchange = ({ target }) => { go(+target.value); target.value = ""; target.blur(); };
$("plot").onpointerdown = $("plot").onpointermove = event => {
  if (event.type == "pointerdown") $("plot").setPointerCapture(event.pointerId);
  if (event.buttons) go((event.offsetX - LABELS) / plotWidth() * last);
};
$("tiles").onpointermove = ({ target, offsetX, offsetY }) => {
  target.title = [offsetX, offsetY].map(at => Math.floor(at / target.clientWidth * width)).join();
};
onresize = () => { drawChart(); draw(); };
onhashchange = () => go(+location.hash.slice(1) || 0);

document.title = $("title").textContent = game.title;
$("summary").textContent = `Score ${number(all.score[last])}, ${place(last)}, turn ${number(all.turn[last])}` + (game.ending && `: ${game.ending}`);
for (const { step, name } of events) $("events").append(new Option(`${number(step)}: ${name}`, step));
drawChart();
onhashchange();
