// The tables that pages/report/packing.py packed. A table, and each of its columns, is unpacked when first used.
const about = JSON.parse(document.getElementById("about-data").textContent);

function once(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

async function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Each cell is a whole number, its code. That of a text is its place in `texts`, of which the first is empty.
function columnReader(bytes, count, { start, width, offset, scale, textBytes }) {
  const codeAt = (row) => {
    let code = 0;
    for (let byte = width - 1; byte >= 0; byte--) code = 256 * code + bytes[start + byte * count + row];
    return code;
  };
  const json = bytes.subarray(start + width * count, start + width * count + textBytes);
  const texts = textBytes ? [""].concat(JSON.parse(new TextDecoder().decode(json))) : null;
  const valueAt = (row, code = codeAt(row)) => (texts ? texts[code] : code ? (code + offset) / scale : NaN);
  return { texts, codeAt, valueAt };
}

// A whole column: `codes` and `texts`, or else `values`, which are NaN where missing.
function unpacked({ texts, codeAt, valueAt }, count) {
  const [cells, cellAt] = texts ? [new Uint32Array(count), codeAt] : [new Float64Array(count), valueAt];
  for (let row = 0; row < count; row++) cells[row] = cellAt(row);
  return texts ? { codes: cells, texts } : { values: cells };
}

const loadTable = once(async (name) => {
  const holder = document.getElementById(`table-${name}`);
  const { count, columns } = JSON.parse(holder.dataset.layout);
  const bytes = await inflated(holder.textContent);
  const layouts = new Map();
  let start = 0;
  for (const layout of columns) {
    layouts.set(layout.name, { ...layout, start });
    start += layout.width * count + layout.textBytes;
  }
  const reader = once((name) => columnReader(bytes, count, layouts.get(name)));
  const column = once((name) => unpacked(reader(name), count));
  const value = (name, row) => (layouts.has(name) ? reader(name).valueAt(row) : undefined);
  return {
    count,
    column,
    value,
    names: [...layouts.keys()],
    // A row, read as `pair.drug`.
    row: (row) => new Proxy({}, { get: (_, name) => (name === "index" ? row : value(name, row)) }),
    // The numbers of the rows that have this value.
    where(name, wanted) {
      const { values, codes, texts } = column(name);
      const [keys, key, rows] = [codes ?? values, texts ? texts.indexOf(wanted) : wanted, []];
      for (let row = keys.indexOf(key); row >= 0; row = keys.indexOf(key, row + 1)) rows.push(row);
      return rows;
    },
  };
});

// The open pairs, likeliest first.
const pairs = await loadTable("pairs");
const PHASES = about.phases;

function totalOf(name, rows) {
  const { values } = pairs.column(name);
  let total = 0;
  for (const row of rows) total += values[row];
  return total;
}

// How many of the rows have each of the column's texts, by code.
function countsOf(name, rows) {
  const { codes, texts } = pairs.column(name);
  const counts = new Uint32Array(texts.length);
  for (const row of rows) counts[codes[row]]++;
  return counts;
}
