// The explorable law. notebooks/explore.py computes every score and describes the data; this script
// only compares them. A "best" is, for each image, the winner of one group of names and its score.

const PLOT = { width: 340, height: 230, left: 44, right: 326, top: 10, bottom: 188 };

function unpack(base64) {
  return new Int16Array(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)).buffer);
}

// The vocabulary at each step: its size, the best open name of each image, and the images of the
// open classes that have joined.
function grow(data, target) {
  const none = Array.from(data.label, () => -Infinity);
  const steps = [{ size: data.groups[target].size, best: { name: none, score: none }, open: [] }];
  for (const group of data.groups.filter((_, number) => number !== target)) {
    const { size, best, open } = steps.at(-1);
    const better = (image) => (group.best.score[image] > best.score[image] ? group.best : best);
    steps.push({
      size: size + group.size,
      best: {
        name: none.map((_, image) => better(image).name[image]),
        score: none.map((_, image) => better(image).score[image]),
      },
      open: open.concat(group.images),
    });
  }
  return steps;
}

// What a method answers at one step and one margin, with its accuracy and capture.
function judge(data, target, method, step, margin) {
  const own = method.targets[target].best;
  const isTarget = (image) => own.score[image] - margin > step.best.score[image];
  const answer = (image) => (isTarget(image) ? own : step.best).name[image];
  const percent = (images, test) => (100 * images.filter(test).length) / images.length;
  return {
    answer,
    accuracy: percent(data.groups[target].images, (image) => answer(image) === data.label[image]),
    capture: percent(step.open, isTarget),
  };
}

// The number of open names at which a curve of [names, accuracy] has fallen to half of its start,
// read off the chart's straight line between two steps.
function halfSize(curve) {
  const [targets, closed] = curve[0];
  const step = curve.findIndex(([, accuracy]) => accuracy <= closed / 2);
  if (step === 0) return "–";
  if (step < 0) return `over ${(curve.at(-1)[0] - targets).toLocaleString("en")}`;
  const [[from, above], [to, below]] = curve.slice(step - 1);
  const size = from * (to / from) ** ((above - closed / 2) / (above - below)) - targets;
  return Math.ceil(size).toLocaleString("en", { maximumSignificantDigits: 2 });
}

// The margins between which a method's answers at one step change, and those of the two buttons.
function marginRange(method, target, step) {
  const { best, calibrated } = method.targets[target];
  const margins = [0, calibrated, ...best.score.map((score, i) => score - step.best.score[i])];
  return [Math.floor(Math.min(...margins)), Math.ceil(Math.max(...margins))];
}

// A chart of accuracy. `place` maps x to 0..1, and `curves` holds each method's [x, accuracy] pairs.
function chart({ label, place, ticks, curves, chosen, dot }) {
  const { width, height, left, right, top, bottom } = PLOT;
  const x = (value) => left + (right - left) * place(value);
  const y = (value) => bottom - ((bottom - top) * value) / 100;
  const rows = [0, 25, 50, 75, 100].map(
    (tick) => `<path class="rule" d="M${left} ${y(tick)}H${right}"/>
      <text x="${left - 14}" y="${y(tick) + 4}">${tick}</text>`,
  );
  const columns = ticks.map(
    (tick) => `<path class="rule" d="M${x(tick)} ${top}V${bottom}"/>
      <text x="${x(tick)}" y="${bottom + 16}">${tick.toLocaleString("en")}</text>`,
  );
  const lines = curves.map(
    (points, number) => `<polyline class="method-${number} ${number === chosen ? "chosen" : ""}"
      points="${points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ")}"/>`,
  );
  return `<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="Accuracy against: ${label}">
    ${[...rows, ...columns, ...lines].join("")}
    ${dot ? `<circle class="method-${chosen}" cx="${x(dot[0])}" cy="${y(dot[1])}" r="5"/>` : ""}
    <text x="${(left + right) / 2}" y="${height - 6}">${label}</text>
    <text transform="translate(10 ${(top + bottom) / 2}) rotate(-90)">Accuracy on the targets (%)</text>
  </svg>`;
}

// A row for each target class: how many of its images are right, and which names take the others.
function listTakers(body, data, target, answer) {
  const { classes, images } = data.groups[target];
  body.replaceChildren();
  for (const own of classes) {
    const answers = images.filter((image) => data.label[image] === own).map(answer);
    const count = (name) => answers.filter((given) => given === name).length;
    const takers = [...new Set(answers)].filter((name) => name !== own);
    takers.sort((a, b) => count(b) - count(a));
    const listed = takers.slice(0, 4).map((name) => `${data.names[name]} (${count(name)})`);
    if (takers.length > 4) listed.push(`and ${takers.length - 4} more`);
    const row = body.insertRow();
    row.insertCell().textContent = data.names[own];
    row.insertCell().textContent = `${count(own)} of ${answers.length}`;
    row.insertCell().textContent = listed.join(", ") || "–";
  }
}

const EXPLORE_FORM = `
  <form class="controls" autocomplete="off">
    <label>Targets <select name="target"></select></label>
    <fieldset><legend>Method</legend></fieldset>
    <label class="slider">Names in the vocabulary: <b aria-hidden="true"></b>
      <input type="range" name="step" min="0"></label>
    <div>
      <label class="slider">Margin: <b aria-hidden="true"></b>
        <input type="range" name="margin" step="any"></label>
      <button type="button" name="none">No margin</button>
      <button type="button" name="calibrated">Calibrated margin</button>
    </div>
  </form>
  <dl class="figures" aria-live="polite">
    <div><dt>Accuracy on the targets</dt><dd></dd></div>
    <div><dt>Capture</dt><dd></dd></div>
    <div><dt>Half size</dt><dd class="half"></dd></div>
  </dl>
  <div class="charts"></div>
  <table aria-label="The names that take each target's images">
    <thead><tr><th>Target</th><th>Right</th><th>Names that take its other images</th></tr></thead>
    <tbody></tbody>
  </table>`;

function explore(box) {
  const data = JSON.parse(box.querySelector("script").textContent);
  const arrays = data.arrays.map(unpack);
  data.label = arrays[data.label];
  for (const part of [...data.groups, ...data.methods.flatMap((method) => method.targets)]) {
    const { name, score } = part.best;
    part.best = { name: arrays[name], score: Float64Array.from(arrays[score], (x) => x / 100) };
  }
  for (const group of data.groups) {
    group.images = [...data.label.keys()].filter((i) => group.classes.includes(data.label[i]));
  }

  box.innerHTML = EXPLORE_FORM;
  const form = box.querySelector("form");
  const input = form.elements;
  const targets = data.groups.filter((group) => group.classes.length);
  targets.forEach(({ classes }, number) => {
    input.target.add(new Option(classes.map((name) => data.names[name]).join(", "), number));
  });
  data.methods.forEach(({ name }, number) => {
    const label = document.createElement("label");
    label.innerHTML = `<input type="radio" name="method" value="${number}">
      <svg aria-hidden="true" width="16" height="6"><polyline class="method-${number} chosen" points="0,3 16,3"/></svg>`;
    label.append(name);
    form.querySelector("fieldset").append(label);
  });
  input.step.max = data.groups.length - 1;

  let target, method, steps;
  const usualMargin = (some) => some.targets[target].usual;

  function choose() {
    target = input.target.selectedIndex;
    method = data.methods[input.method.value];
    steps = grow(data, target);
    input.margin.min = marginRange(method, target, steps.at(-1))[0];
    input.margin.max = marginRange(method, target, steps[1])[1];
    input.margin.value = usualMargin(method);
  }

  function fall(some) {
    const margin = some === method ? input.margin.valueAsNumber : usualMargin(some);
    return steps.map((step) => [step.size, judge(data, target, some, step, margin).accuracy]);
  }

  function drawCharts(step, now) {
    const chosen = data.methods.indexOf(method);
    const [first, last] = [steps[0].size, steps.at(-1).size];
    const trade = (some) => {
      const [low, high] = marginRange(some, target, step);
      const margins = Array.from({ length: 101 }, (_, i) => low + ((high - low) * i) / 100);
      const points = margins.map((each) => judge(data, target, some, step, each));
      return points.map(({ capture, accuracy }) => [capture, accuracy]);
    };
    box.querySelector(".charts").innerHTML =
      chart({
        label: "Names in the vocabulary",
        place: (size) => Math.log(size / first) / Math.log(last / first),
        ticks: [10, 100, 1000, 10000].filter((tick) => first <= tick && tick <= last),
        curves: data.methods.map(fall),
        chosen,
        dot: [step.size, now.accuracy],
      }) +
      chart({
        label: step.open.length ? "Capture (%), as the margin moves" : "Add names to see capture",
        place: (capture) => Math.sqrt(capture / 100),
        ticks: [0, 1, 5, 20, 50, 100],
        curves: step.open.length ? data.methods.map(trade) : [],
        chosen,
        dot: step.open.length && [now.capture, now.accuracy],
      });
  }

  function draw() {
    const [step, margin] = [steps[input.step.value], input.margin.valueAsNumber];
    const now = judge(data, target, method, step, margin);
    for (const [slider, text] of [
      [input.step, step.size.toLocaleString("en")],
      [input.margin, margin.toFixed(1)],
    ]) {
      slider.ariaValueText = slider.previousElementSibling.textContent = text;
    }
    const [accuracy, capture, half] = box.querySelectorAll(".figures dd");
    accuracy.textContent = `${now.accuracy.toFixed(1)}%`;
    capture.textContent = step.open.length ? `${now.capture.toFixed(1)}%` : "–";
    half.textContent = halfSize(fall(method));
    drawCharts(step, now);
    listTakers(box.querySelector("tbody"), data, target, now.answer);
  }

  // The address holds the reader's choices, so that Back, a reload and a shared link keep them.
  function remember() {
    const choices = new URLSearchParams(location.search);
    for (const [name, value] of new FormData(form)) choices.set(name, value);
    history.replaceState(null, "", `?${choices}${location.hash}`);
  }

  // A slider keeps any number within its range, and the other controls must have the option.
  function recall(name, usual, count = Infinity) {
    const value = parseFloat(new URLSearchParams(location.search).get(name));
    const known = count === Infinity ? isFinite(value) : value in Array(count).fill();
    input[name].value = known ? value : usual;
  }

  function followAddress() {
    recall("target", 0, targets.length);
    recall("method", 0, data.methods.length);
    choose();
    recall("step", targets.length - 1);
    recall("margin", usualMargin(method));
    draw();
  }

  form.addEventListener("change", remember); // a slider sends it once, when it is let go
  form.addEventListener("input", (event) => {
    if (event.target.type !== "range") choose();
    draw();
  });
  form.addEventListener("click", (event) => {
    if (event.target.type !== "button") return;
    input.margin.value = event.target === input.none ? 0 : method.targets[target].calibrated;
    draw();
    remember();
  });
  window.addEventListener("popstate", followAddress); // Back within the page does not reload it
  followAddress();
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".explore").forEach(explore);
});
