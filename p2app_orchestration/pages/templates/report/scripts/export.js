// The selected pairs as a file, or as cells for a spreadsheet.

// As in forecast.csv, text that a spreadsheet would run as a formula gets an apostrophe.
function cellOf(text, separator) {
  const safe = /^'*\s*[=+\-@]/.test(text) ? `'${text}` : text;
  return safe.includes(separator) || /["\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function delimited(headings, writers, rows, separator) {
  const lines = Array.from(rows, (row) => writers.map((write) => write(row)).join(separator));
  return `${[headings.map((text) => cellOf(text, separator)).join(separator), ...lines].join("\r\n")}\r\n`;
}

function writerOf(table, { name, kind }, separator, numberText = String) {
  const { values, codes, texts } = table.column(name);
  if (texts) {
    const cell = once((code) => cellOf(texts[code], separator));
    return (row) => cell(codes[row]);
  }
  const text = kind === "date" ? (day) => dateOf(day).toISOString().slice(0, 10) : numberText;
  return (row) => (Number.isNaN(values[row]) ? "" : text(values[row]));
}

function download(rows) {
  const writers = about.columns.map((column) => writerOf(pairs, column, ","));
  const text = delimited(about.columns.map(({ name }) => name), writers, rows, ",");
  // The byte order mark tells Excel that the file is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  withProperties(make("a"), { href, download: `pipeline-${about.cutoffDate}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A spreadsheet reads pasted numbers with the reader's own decimal mark.
async function copyCells(table, columns, rows, status) {
  const mark = (0.5).toLocaleString(undefined, { numberingSystem: "latn" })[1];
  const writers = columns.map((column) => writerOf(table, column, "\t", (value) => String(value).replace(".", mark)));
  try {
    await navigator.clipboard.writeText(delimited(columns.map(({ heading }) => heading), writers, rows, "\t"));
    status.textContent = `Copied ${counted(rows.length, "row")}. Paste them into a spreadsheet.`;
  } catch {
    status.textContent = "This browser does not allow copying here. Download the rows instead.";
  }
}
