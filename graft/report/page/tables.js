"use strict";
// Sorts a table when a heading is clicked, and filters it as the reader types.

const byText = new Intl.Collator(undefined, { numeric: true }).compare;

function sortKey(cell) {
  const text = cell?.dataset.value ?? cell?.textContent ?? "";
  const number = text.trim() ? Number(text.replace(/[,±]/g, "").replace("−", "-")) : NaN;
  return { text, number };
}

function sortBy(table, heading) {
  const keyed = [...table.tBodies[0].rows].map((row) => ({
    row,
    ...sortKey(row.cells[heading.cellIndex]),
  }));
  const hasNumbers = keyed.some(({ number }) => !isNaN(number));
  const was = heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : hasNumbers;
  const order = (a, b) => a.number - b.number || byText(a.text, b.text);
  keyed.sort((a, b) => isNaN(a.number) - isNaN(b.number) || order(a, b) * (descending ? -1 : 1));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  table.querySelectorAll("th").forEach((each) => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

function filter(table, typed) {
  const words = typed.toLowerCase().split(/\s+/);
  for (const row of table.tBodies[0].rows) {
    const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
}

for (const listing of document.querySelectorAll(".listing")) {
  const table = listing.querySelector("table");
  for (const heading of table.tHead.rows[0].cells) heading.onclick = () => sortBy(table, heading);
  listing.querySelector("input")?.addEventListener("input", (e) => filter(table, e.target.value));
}
