// One comparison: filtering, sorting and paging. Only the current page is in the document.

const PAGE = 100;

// A word may appear anywhere in a row; axis=value must be one of its parameters, whole.
function matcher(table) {
  let texts;
  const textOf = (line) => [
    ...table.columns.map((column) => column.texts[line.index]),
    ...line.params.flatMap(([axis, rank]) => {
      const { name, values, shown } = table.axes[axis];
      return [`${name}=${values[rank]}`, `${name}=${shown[rank]}`];
    }),
    "",
  ].join("\n").toLowerCase();
  const prefixes = table.axes.map((axis) => `${axis.name}=`.toLowerCase());
  return (query) => {
    const terms = query.toLowerCase().split(/\s+/).filter(Boolean)
      .map((term) => (prefixes.some((prefix) => term.startsWith(prefix)) ? `\n${term}\n` : term));
    if (terms.length) texts ??= table.lines.map(textOf);
    return (line) => terms.every((term) => texts[line.index].includes(term));
  };
}

function sorted(lines, column, direction) {
  if (!column.keys) {
    const distinct = [...new Set(column.texts)].sort(new Intl.Collator("en", { numeric: true }).compare);
    const ranks = new Map(distinct.map((text, rank) => [text, rank]));
    column.keys = column.texts.map((text) => ranks.get(text));
  }
  const { keys } = column;
  // Rows without a value go last, whichever the direction.
  return [...lines].sort(({ index: a }, { index: b }) => (
    (keys[a] === null) - (keys[b] === null) || direction * (keys[a] - keys[b])));
}

function classOf(column) {
  return `${column.numeric ? "number" : ""} ${column.detail ? "detail" : ""}`;
}

function showComparison(root, table) {
  const find = (selector) => root.querySelector(selector);
  const compared = table.lines.some((line) => line.rows.some((row) => row.ratio));
  const drawHeat = heatMap(find(".heat"), table);
  const matches = matcher(table);
  let [ordered, lines, start] = [table.lines, table.lines, 0];
  let scale, lineAt;

  function opened(line) {
    const details = table.columns.filter((column) => column.detail)
      .map((column) => element("p", { class: "narrow-only" }, `${column.title}: ${column.texts[line.index]}`));
    return element("div", {}, ...details, samplePlots(table, line));
  }

  function tableRow(line) {
    const verdicts = line.rows.map((row) => row.verdict);
    const tone = ["slower", "faster"].find((verdict) => verdicts.includes(verdict)) ?? "";
    const cells = table.columns.map((column) => (
      element("td", { class: classOf(column) }, element("span", {}, column.texts[line.index]))));
    if (compared) cells.push(element("td", { class: "detail" }, ...line.rows.map((row) => intervalBar(row, scale))));
    const row = element("tr", { class: `line ${tone}`, tabindex: 0, "aria-expanded": false }, ...cells);
    row.onclick = () => {
      const open = row.ariaExpanded === "true";
      row.ariaExpanded = !open;
      if (open) row.nextSibling.remove();
      else row.after(element("tr", { class: "samples" }, element("td", { colspan: cells.length }, opened(line))));
    };
    row.onkeydown = (event) => event.key === "Enter" && row.click();
    return row;
  }

  function turnTo(first) {
    start = first;
    const page = lines.slice(start, start + PAGE);
    find(".rows tbody").replaceChildren(...page.map(tableRow));
    const range = page.length < lines.length ? `${start + 1}–${start + page.length} of ` : "";
    find(".count").textContent = `Rows: ${range}${lines.length.toLocaleString("en")}.`;
    find(".previous").disabled = start === 0;
    find(".next").disabled = start + PAGE >= lines.length;
    find(".previous").hidden = find(".next").hidden = lines.length <= PAGE;
  }

  function plot() {
    if (compared) lineAt = drawOverview(find("canvas"), lines, scale);
  }

  function refresh() {
    const onlyChanged = find(".only-changed").checked;
    lines = ordered.filter(matches(find(".filter").value)).filter((line) => line.changed || !onlyChanged);
    scale = ratioScale(lines);
    turnTo(0);
    plot();
    drawHeat(lines);
  }

  function heading(column) {
    const cell = element("th", { class: classOf(column) }, element("button", {}, column.title));
    cell.onclick = () => {
      const ascending = cell.ariaSort !== "ascending";
      for (const other of cell.parentElement.children) other.ariaSort = null;
      cell.ariaSort = ascending ? "ascending" : "descending";
      ordered = sorted(ordered, column, ascending ? 1 : -1);
      refresh();
    };
    return cell;
  }

  find(".rows thead").append(element("tr", {}, ...table.columns.map(heading), ...(compared ? [element("td", { class: "detail" })] : [])));
  find(".overview").hidden = !compared;
  find(".filter").oninput = find(".only-changed").onchange = refresh;
  find(".previous").onclick = () => turnTo(start - PAGE);
  find(".next").onclick = () => turnTo(start + PAGE);
  find(".export").onclick = () => exportCsv(table, lines);
  find("canvas").onpointermove = ({ offsetX }) => {
    const line = lineAt(offsetX);
    const ratios = line?.rows.filter((row) => row.ratio).map((row) => `${figures.format(row.ratio)}x`);
    find(".pointed").textContent = line ? `${describe(table, line)}: ${ratios.join(", ")}` : "";
  };
  addEventListener("resize", plot);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", plot);
  refresh();
}

const sections = document.querySelectorAll(".comparison");
JSON.parse(document.getElementById("tables").textContent).forEach((table, nth) => showComparison(sections[nth], unpack(table)));
