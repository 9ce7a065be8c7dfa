const table = document.getElementById("standings");
const body = table.tBodies[0];
const rows = [...body.rows];
const headers = [...table.tHead.rows[0].cells];
const search = document.getElementById("search");
const picker = document.getElementById("compare");
const choices = picker ? [...picker.querySelectorAll("select")] : [];

// What the reader chose is kept in the browser's history, so that Back returns to it.
const state = { filter: "", pair: [0, 1], ...history.state };
function remember(change) {
  history.replaceState(Object.assign(state, change), "");
}

function sort(column, ascending) {
  const header = headers[column];
  const key = (row) => row.cells[column].dataset.key;
  const numeric = header.dataset.kind === "number";
  const compare = (a, b) => (numeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
  // Rows with no value come last either way, and ties keep the board's own order.
  const known = rows.filter((row) => key(row));
  known.sort((a, b) => (ascending ? 1 : -1) * compare(key(a), key(b)));
  body.append(...known, ...rows.filter((row) => !key(row)));
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  remember({ sorted: [column, ascending] });
}

// "4" finds "claude-4-sonnet", and not every name whose date holds a 4.
const wordsOf = (text) => text.toLowerCase().match(/\p{L}+|\p{N}+/gu) ?? [];
const holds = (words, wanted) =>
  words.some((word) => (/^\p{N}{1,2}$/u.test(wanted) ? word === wanted : word.includes(wanted)));
const rowWords = rows.map((row) => wordsOf(row.querySelector("th").dataset.find));

function filter() {
  const wanted = wordsOf(search.value);
  rows.forEach((row, at) => (row.hidden = !wanted.every((word) => holds(rowWords[at], word))));
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("matches").textContent = !wanted.length
    ? ""
    : shown
      ? `${shown} of ${rows.length} submissions match.`
      : `No submission matches “${search.value.trim()}”.`;
  remember({ filter: search.value });
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Int32Array(await new Response(stream).arrayBuffer());
}

// Every test was made when the board was built. This only looks one up.
function verdict(pairs, one, other) {
  if (one === other) return "Choose two different submissions.";
  const [above, below] = [Math.min(one, other), Math.max(one, other)];
  const { size, places, percent, manyComparisons } = picker.dataset;
  const at = above * size - (above * (above + 1)) / 2 + below - above - 1;
  const [low, high, clear] = [0, 1, 2].map((part) => pairs[(part * pairs.length) / 3 + at]);
  const [first, second] = [above, below].map((place) => choices[0].options[place].dataset);
  const gap = first.score - second.score;
  const digits = Math.max(percent ? places - 2 : places, 0);
  const write = (value) => (value * (percent ? 100 : 1)).toFixed(digits).replace("-", "−");
  const limits = (gap < 0 ? [-high, -low] : [low, high]).map((end) => write(end / 10 ** places));
  const interval = high > low ? ` (95% interval ${limits.join(" to ")})` : "";
  const lead = `${write(Math.abs(gap))}${percent ? " points" : ""}${interval}`;
  if (!clear) {
    const start = gap ? `${first.name} leads ${second.name} by` : "Their scores differ by";
    return `${start} ${lead}. That could be chance: the test set cannot tell the two apart.`;
  }
  const caveat = second.contender ? ` ${manyComparisons}` : "";
  return `${first.name} beats ${second.name} by ${lead}. That is more than chance.${caveat}`;
}

// The controls are made or shown here, so that a browser with no scripts shows none that are dead.
for (const header of headers.filter((cell) => cell.dataset.kind)) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => {
    const now = header.getAttribute("aria-sort");
    sort(header.cellIndex, now ? now === "descending" : header.dataset.first === "ascending");
  });
  header.append(button);
}
if (state.sorted) sort(...state.sorted);

search.hidden = false;
search.value = state.filter;
search.addEventListener("input", filter);
filter();

if (picker) {
  unpack(picker.dataset.pairs).then((pairs) => {
    const show = () => {
      remember({ pair: choices.map((choice) => choice.selectedIndex) });
      picker.querySelector("output").textContent = verdict(pairs, ...state.pair);
    };
    choices[1].append(...[...choices[0].options].map((option) => option.cloneNode(true)));
    choices.forEach((choice, side) => (choice.selectedIndex = state.pair[side]));
    picker.addEventListener("change", show);
    picker.hidden = false;
    show();
  });
}
