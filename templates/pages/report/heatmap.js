// Two axes against each other. Rows that share a cell are combined by their geometric mean.

const MOST_HEAT_VALUES = 50;

function heatMap(root, table) {
  const names = [...new Set(table.lines.map((line) => line.name))];
  const nameRanks = new Map(names.map((name, rank) => [name, rank]));
  const axes = [
    ...table.axes.map((axis, position) => ({ ...axis, rank: (line) => rankOn(line, position) })),
    { name: "Benchmark", shown: names, rank: (line) => nameRanks.get(line.name) },
  ].filter((axis) => axis.shown.length > 1);
  root.hidden = axes.length < 2 || !table.lines.some((line) => line.rows.some((row) => row.cost || row.value));
  if (root.hidden) return () => {};

  const [down, across, contender] = [".down", ".across", ".contender"].map((name) => root.querySelector(name));
  for (const select of [down, across]) select.append(...axes.map((axis) => new Option(axis.name)));
  across.selectedIndex = 1;
  contender.append(...table.contenders.map((name) => new Option(name)));
  contender.parentElement.hidden = table.contenders.length < 2;
  const compared = table.lines.some((line) => line.rows.some((row) => row.cost));
  let lines = [];

  function draw() {
    const [rowAxis, columnAxis] = [axes[down.selectedIndex], axes[across.selectedIndex]];
    const unit = lines[0]?.unit;
    const cells = new Map();
    const [rowRanks, columnRanks] = [new Set(), new Set()];
    for (const line of lines) {
      const row = line.rows.find((found) => found.contender === contender.selectedIndex);
      const size = compared ? !line.repeatsTime && row?.cost : line.unit === unit && row?.value;
      const [y, x] = [rowAxis.rank(line), columnAxis.rank(line)];
      if (!(size > 0) || y === undefined || x === undefined) continue;
      rowRanks.add(y);
      columnRanks.add(x);
      const [sum, count] = cells.get(`${y} ${x}`) ?? [0, 0];
      cells.set(`${y} ${x}`, [sum + Math.log(size), count + 1]);
    }
    const [ys, xs] = [rowRanks, columnRanks].map((ranks) => [...ranks].sort((a, b) => a - b).slice(0, MOST_HEAT_VALUES));
    const [low, high] = extent([...cells.values()].map(([sum, count]) => sum / count));

    function cell(y, x) {
      if (!cells.has(`${y} ${x}`)) return element("td");
      const [sum, count] = cells.get(`${y} ${x}`);
      const log = sum / count;
      // Changes of a few percent stay pale even when they are the largest.
      const strength = compared ? Math.abs(log) / Math.max(0.1, high, -low) : (log - low) / (high - low || 1);
      const colour = compared && log > 0 ? "--worse" : "--better";
      const style = `background: color-mix(in srgb, var(${colour}) ${55 * strength}%, var(--panel))`;
      const text = compared ? Math.exp(log).toFixed(2) : figures.format(Math.exp(log));
      return element("td", { style, title: `Rows: ${count}` }, text);
    }

    root.querySelector("table").replaceChildren(
      element("thead", {}, element("tr", {}, element("td"), ...xs.map((x) => element("th", {}, columnAxis.shown[x])))),
      element("tbody", {}, ...ys.map((y) => (
        element("tr", {}, element("th", { scope: "row" }, rowAxis.shown[y]), ...xs.map((x) => cell(y, x)))))),
    );
    const cut = Math.max(rowRanks.size, columnRanks.size) > MOST_HEAT_VALUES;
    root.querySelector(".legend").textContent =
      (compared ? "Geometric mean of the ratios. Above 1, in red, is worse." : `Geometric mean, in ${unit}.`) +
      (cut ? ` Only the first ${MOST_HEAT_VALUES} values of an axis are shown; filter to see others.` : "");
  }

  root.addEventListener("change", draw);
  return (filtered) => {
    lines = filtered;
    draw();
  };
}
