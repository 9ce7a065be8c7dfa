const table = document.getElementById("standings");
const body = table.tBodies[0];
const rows = [...body.rows];
const headers = [...table.tHead.rows[0].cells];

function sortBy(header) {
  const current = header.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : header.dataset.first === "ascending";
  const key = (row) => row.cells[header.cellIndex].dataset.key;
  const numeric = header.dataset.kind === "number";
  const compare = (a, b) => (numeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
  // Rows with no value come last either way, and ties keep the board's own order.
  const known = rows.filter((row) => key(row));
  known.sort((a, b) => (ascending ? 1 : -1) * compare(key(a), key(b)));
  body.append(...known, ...rows.filter((row) => !key(row)));
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

// The controls are made here, so that a browser with no scripts shows none that are dead.
for (const header of headers.filter((cell) => cell.dataset.kind)) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sortBy(header));
  header.append(button);
}

const search = document.getElementById("search");
search.hidden = false;
search.addEventListener("input", () => {
  const wanted = search.value.trim().toLowerCase();
  for (const row of rows) {
    row.hidden = !row.querySelector("th").textContent.toLowerCase().includes(wanted);
  }
});
