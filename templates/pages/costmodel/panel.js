const FIGURES = {
  code_size: "Code-size cost",
  size: "Instructions",
  gisel_size: "With GlobalISel",
  throughput: "Throughput",
  latency: "Latency",
  size_latency: "Size-latency",
};
const TEXTS = { unsupported: "Unsupported", asm: "Assembly", gisel_asm: "GlobalISel assembly", cost_output: "Output of opt" };
const panel = document.getElementById("panel");
const hint = panel.firstElementChild;

function figureTable(cell, shown) {
  const table = element("table");
  table.insertRow().append(element("th"), ...shown.map((arm) => element("th", arms[arm], "number")));
  for (const [field, title] of Object.entries(FIGURES)) {
    const figures = shown.map((arm) => element("td", readingOf(cell, arm)[field] ?? "unknown", "number"));
    table.insertRow().append(element("th", title), ...figures);
  }
  return table;
}

function clearPanel() {
  panel.replaceChildren(hint);
  panel.classList.remove("open");
}

function showCell(cell, arm) {
  const shown = [...new Set([0, arm])];
  const close = element("button", "Close", "close");
  close.onclick = clearPanel;
  const title = element("h2", `${cell.instruction}, ${cell.variant}, ${cell.type}`);
  panel.replaceChildren(close, title, figureTable(cell, shown), element("h3", "IR"), element("pre", cell.ir));
  for (const [field, name] of Object.entries(TEXTS)) {
    const texts = shown.map((side) => readingOf(cell, side)[field]);
    const shared = texts.every((text) => text === texts[0]);
    texts.slice(0, shared ? 1 : undefined).forEach((text, place) => {
      if (text) panel.append(element("h3", shared ? name : `${name} on ${arms[shown[place]]}`), element("pre", text));
    });
  }
  panel.classList.add("open");
  panel.scrollTop = 0;
}
