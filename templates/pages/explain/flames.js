const benchmarks = JSON.parse(document.getElementById("flames").textContent);
const FRAME_HEIGHT = 20;

// A node's `amounts` holds, for each side, the nanoseconds a call in it, or else its share.
function buildTree(sides, timed) {
  const newNode = (name) => ({ name, amounts: sides.map(() => 0), own: sides.map(() => 0), byName: new Map() });
  const root = newNode("all");
  sides.forEach((side, position) => {
    const total = side.stacks.reduce((sum, [, count]) => sum + count, 0) || 1;
    for (const [frames, count] of side.stacks) {
      const amount = (count / total) * (timed ? side.time : 1);
      let node = root;
      node.amounts[position] += amount;
      for (const name of frames) {
        if (!node.byName.has(name)) node.byName.set(name, newNode(name));
        node = node.byName.get(name);
        node.amounts[position] += amount;
      }
      node.own[position] += amount;
    }
  });
  const finish = (node) => {
    node.children = [...node.byName.values()].map(finish);
    node.value = node.children.reduce((sum, child) => sum + child.value, Math.max(...node.own));
    return node;
  };
  finish(root);
  return root.children.length === 1 ? root.children[0] : root;
}

function describe(amount, timed) {
  if (!timed) return `${(100 * amount).toFixed(1)}%`;
  const [divisor, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => amount >= size) ?? [1, "ns"];
  return `${(amount / divisor).toPrecision(3)} ${unit}`;
}

function differenceColour({ amounts: [before, after] }) {
  const strength = Math.abs(after - before) / (Math.max(before, after) || 1);
  return d3.interpolateRgb("#e3e5e8", after > before ? "#f4664a" : "#4aa3f0")(strength);
}

function sideColour({ name }) {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 997, 0);
  return name.startsWith("[") ? "#d5dae0" : `hsl(${22 + (hash % 30)} 85% ${66 + (hash % 13)}%)`;
}

function draw(element, sides, colour) {
  const timed = sides.every((side) => side.time);
  const amounts = (node) => sides.map((side, at) => `${side.arm} ${describe(node.amounts[at], timed)}`);
  const chart = flamegraph
    .default()
    .width(element.clientWidth)
    .cellHeight(FRAME_HEIGHT)
    .inverted(true)
    .sort(true)
    .minFrameSize(1)
    .transitionDuration(0)
    .resetHeightOnZoom(true)
    .label(({ data }) => `${data.name}: ${amounts(data).join(", ")}`)
    .setSearchMatch(({ data }, words) => words && data.name.toLowerCase().includes(words.toLowerCase()))
    .setColorMapper((frame) => (frame.highlight ? "#d9a6ff" : colour(frame.data)));
  d3.select(element).datum(buildTree(sides, timed)).call(chart);
  return chart;
}

document.querySelectorAll(".profile").forEach((section, position) => {
  const sides = benchmarks[position];
  const charts = [...section.querySelectorAll(".side")].map((element, at) => draw(element, [sides[at]], sideColour));
  const difference = section.querySelector(".difference");
  if (difference) charts.push(draw(difference, sides, differenceColour));
  const search = section.querySelector(".search");
  search.addEventListener("input", () => charts.forEach((chart) => chart.search(search.value)));
});
// The graphs have pushed the link's target down.
document.getElementById(location.hash.slice(1))?.scrollIntoView();
