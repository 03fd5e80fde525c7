// The data, and what it says about a cell. All of it comes from PR code, so it is only ever set as text.
const { arms, matrices } = JSON.parse(document.getElementById("data").textContent);

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json()).cells;
}

function readingOf(cell, arm) {
  return cell.readings[arm] ?? cell.readings[0] ?? {};
}

function difference(reading, view) {
  return reading[view] == null || reading.size == null ? null : reading[view] - reading.size;
}

function hasChanged(cell, arm, view) {
  const [before, after] = [readingOf(cell, 0), readingOf(cell, arm)];
  return before[view] !== after[view] || before.size !== after.size;
}

function signed(value) {
  return value === null ? "×" : value > 0 ? `+${value}` : String(value).replace("-", "−");
}
