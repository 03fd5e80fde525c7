// The rows in view, unrounded, one record for each comparison.

function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run such text as a formula. Some also start a new cell after a semicolon or a tab.
  const inert = /^-?\d+(\.\d+)?$/.test(value) ? value : value.replace(/(^|[;\t\r\n])(?=[\s"]*[-+=@])/g, "$1'");
  return `"${inert.replaceAll('"', '""')}"`;
}

function exportCsv(table, lines) {
  const header = ["name", ...table.axes.map((axis) => axis.name), "metric", "unit", "baseline", "arm",
    "base", "value", "ratio", "low", "high", "verdict", "problem"];
  const records = lines.flatMap((line) => line.rows.map((row) => [
    line.name, ...table.axes.map((axis, position) => axis.values[rankOn(line, position)]),
    line.metric, line.unit, table.baseline, table.contenders[row.contender],
    row.base, row.value, row.ratio, row.low, row.high, row.verdict, row.problem,
  ]));
  const text = [header, ...records].map((record) => `${record.map(csvField).join(",")}\r\n`).join("");
  // Excel reads UTF-8 only after a byte-order mark.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  element("a", { href, download: "report.csv" }).click();
}
