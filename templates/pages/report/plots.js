// Ratios on a log scale, for all rows and for one, and one row's samples.

const MOST_SAMPLE_DOTS = 2000;

// Maps a ratio to 0..1. It is fitted to the estimates, so that one wide interval cannot flatten the rest.
function ratioScale(lines) {
  const [least, most] = extent([1, ...lines.flatMap((line) => line.rows.map((row) => row.ratio || 1))]);
  const margin = Math.max(0.03, 0.15 * Math.log(most / least));
  const low = Math.log(least) - margin;
  const span = Math.log(most) + margin - low;
  return {
    place: (ratio) => Math.min(1, Math.max(0, (Math.log(ratio) - low) / span)),
    ticks: [least, most].filter((ratio) => Math.abs(Math.log(ratio)) / span > 0.08).concat(1),
  };
}

function drawOverview(canvas, lines, scale) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const [muted, slower, faster] = ["--muted", "--worse", "--better"].map((name) => style.getPropertyValue(name));
  const left = 52;
  const y = (ratio) => Math.round(8 + (1 - scale.place(ratio)) * (height - 16));
  pen.font = "12px system-ui, sans-serif";
  pen.fillStyle = muted;
  for (const tick of scale.ticks) {
    pen.globalAlpha = 1;
    pen.fillText(`${tick < 0.1 ? tick.toPrecision(2) : tick.toFixed(2)}x`, 0, y(tick) + 4);
    pen.globalAlpha = tick === 1 ? 0.8 : 0.25;
    pen.fillRect(left, y(tick), width - left, 1);
  }
  const step = (width - left) / lines.length;
  const size = Math.max(2, Math.min(7, step * 0.7));
  for (const [verdict, colour] of [[null, muted], ["faster", faster], ["slower", slower]]) {
    pen.fillStyle = colour;
    // Rows that share a pixel are drawn once.
    const drawn = new Set();
    lines.forEach((line, position) => line.rows.forEach((row, nth) => {
      const moved = row.verdict === "faster" || row.verdict === "slower";
      if (!row.ratio || (moved ? row.verdict : null) !== verdict) return;
      const x = Math.round(left + step * (position + (nth + 1) / (line.rows.length + 1)));
      const pixel = x * height + y(row.ratio);
      if (drawn.has(pixel)) return;
      drawn.add(pixel);
      pen.globalAlpha = 0.5;
      if (row.high !== null) pen.fillRect(x - size / 6, y(row.high), size / 3, y(row.low) - y(row.high));
      pen.globalAlpha = 1;
      pen.fillRect(x - size / 2, y(row.ratio) - size / 2, size, size);
    }));
  }
  return (x) => lines[Math.floor((x - left) / step)];
}

function intervalBar(row, scale) {
  const at = (ratio) => `${100 * scale.place(ratio)}%`;
  const bar = element("svg", { class: `interval ${row.verdict}`, height: 14, "aria-hidden": true },
    element("line", { class: "unity", x1: at(1), x2: at(1), y1: -6, y2: 20 }));
  if (row.high !== null) bar.append(element("line", { x1: at(row.low), x2: at(row.high), y1: 7, y2: 7 }));
  if (row.ratio) bar.append(element("circle", { cx: at(row.ratio), cy: 7, r: 3 }));
  return bar;
}

function samplePlots(table, line) {
  const sides = line.rows.flatMap((row, nth) => [
    // Contenders that were each paired with the baseline have baseline samples of their own.
    ...(nth && String(row.baseSamples) === String(line.rows[0].baseSamples) ? [] : [[table.baseline, row.baseSamples]]),
    [table.contenders[row.contender], row.samples],
  ]).filter(([, samples]) => samples.length);
  if (!sides.length) return element("div", { class: "muted" }, "This row has no samples.");
  const [low, high] = extent(sides.flatMap(([, samples]) => samples));
  const at = (sample) => `${high > low ? 2 + 96 * (sample - low) / (high - low) : 50}%`;
  return element("div", {}, ...sides.flatMap(([name, samples]) => [
    element("p", {}, element("strong", {}, name), `: ${samples.length} ${samples.length > 1 ? "samples" : "sample"}, in ${line.unit || "no unit"}`),
    element("svg", {}, element("line", { class: "unity", x1: 0, x2: "100%", y1: 11, y2: 11 }),
      ...samples.slice(0, MOST_SAMPLE_DOTS).map((sample) => element("circle", { cx: at(sample), cy: 11, r: 4 }))),
    element("div", { class: "values" }, samples.join(", ")),
  ]));
}
