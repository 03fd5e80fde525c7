const GROUPS = {
  int: "Integer",
  fp: "Floating point",
  castint: "Integer casts",
  castfp: "Floating-point casts",
  vec: "Vector shuffles and lanes",
};
// Far above any real matrix. Made-up names could otherwise ask for rows times columns without bound.
const MAX_PLACES = 100000;
const control = (id) => document.getElementById(id);
const unpacked = new Map();

function shade(value) {
  if (value === null) return "unknown";
  const step = [0, 2, 8].filter((bound) => Math.abs(value) > bound).length;
  return step ? `${value > 0 ? "over" : "under"}-${step}` : "";
}

function cellButton(cell, arm, view) {
  const [before, after] = [0, arm].map((side) => difference(readingOf(cell, side), view));
  const changed = hasChanged(cell, arm, view);
  const button = element("button", changed ? `${signed(before)} → ${signed(after)}` : signed(after), shade(after));
  const [was, is] = [before, after].map((value) => Math.abs(value ?? Infinity));
  if (was !== is) button.classList.add(is < was ? "closer" : "further");
  button.title = `${cell.instruction}, ${cell.variant}, ${cell.type}`;
  button.onclick = () => {
    document.querySelector(".chosen")?.classList.remove("chosen");
    button.classList.add("chosen");
    showCell(cell, arm);
  };
  return button;
}

function matrix(cells, types, arm, view) {
  const instructions = Map.groupBy(cells, (cell) => cell.instruction);
  const rows = [...instructions.values()].flatMap((own) => [...Map.groupBy(own, (cell) => cell.variant).values()]);
  if (rows.length * types.length > MAX_PLACES) return element("p", "This matrix is too large to draw.");
  const table = element("table");
  table.createTHead().insertRow().append(element("th"), ...types.map((type) => element("th", type)));
  const body = table.createTBody();
  for (const row of rows) {
    const heading = element("th", `${row[0].instruction} `);
    heading.append(element("span", row[0].variant, "muted"));
    const line = body.insertRow();
    line.append(heading);
    const byType = new Map(row.map((cell) => [cell.type, cell]));
    for (const type of types) {
      const place = line.insertCell();
      if (byType.has(type)) place.append(cellButton(byType.get(type), arm, view));
    }
  }
  const frame = element("div", "", "matrix");
  frame.append(table);
  return frame;
}

async function draw() {
  const name = control("configuration").value;
  if (!unpacked.has(name)) unpacked.set(name, matrices[name] ? unpack(matrices[name]) : null);
  const cells = await unpacked.get(name);
  if (name !== control("configuration").value) return;
  const [arm, view] = [control("arm").selectedIndex, control("view").value];
  const [search, changedOnly] = [control("search").value.trim().toLowerCase(), control("changed").checked];
  const shown = (cells ?? []).filter(
    (cell) => cell.instruction.includes(search) && (!changedOnly || hasChanged(cell, arm, view)),
  );
  const parts = [];
  for (const [group, title] of Object.entries(GROUPS)) {
    const own = shown.filter((cell) => cell.group === group);
    const used = new Set(own.map((cell) => cell.type));
    const types = [...new Set(cells?.filter((cell) => cell.group === group).map((cell) => cell.type))];
    if (own.length) parts.push(element("h2", title), matrix(own, types.filter((type) => used.has(type)), arm, view));
  }
  control("matrices").replaceChildren(...parts);
  clearPanel();
  control("status").value = cells
    ? `${shown.length.toLocaleString("en")} of ${cells.length.toLocaleString("en")} cells for ${name}`
    : `The data for ${name} is missing or damaged.`;
}

for (const id of ["configuration", "view", "arm", "changed", "search"]) control(id).oninput = draw;
draw();
