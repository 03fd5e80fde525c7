// The embedded tables, and what the other scripts share. Text reaches the page only as text nodes.

function unpack(table) {
  table.lines = table.lines.map(([name, metric, unit, changed, repeatsTime, params, rows], index) => ({
    index, name, metric, unit, changed, repeatsTime, params,
    rows: rows.map(([contender, base, value, ratio, low, high, cost, verdict, problem, baseSamples, samples]) => (
      { contender, base, value, ratio, low, high, cost, verdict, problem, baseSamples, samples })),
  }));
  return table;
}

function element(tag, attributes = {}, ...children) {
  const drawn = ["svg", "line", "circle"].includes(tag);
  const made = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function rankOn(line, axis) {
  return line.params.find(([position]) => position === axis)?.[1];
}

function describe(table, line) {
  const params = line.params.map(([axis, rank]) => `${table.axes[axis].name}=${table.axes[axis].shown[rank]}`);
  return [line.name, ...params].join(", ");
}

function extent(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
