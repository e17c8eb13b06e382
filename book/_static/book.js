// What every page needs beyond the theme: wide content that says it scrolls, and a better search.

// Whatever can be wider than the page. book.css lets each of these scroll sideways.
const WIDE = "pre, div.math, table, .picture";

function frame(image) {
  const box = document.createElement("div");
  box.className = "picture";
  image.replaceWith(box);
  box.append(image);
}

function markScrolling(box) {
  const scrolls = box.scrollWidth > box.clientWidth + 1;
  const hint = box.nextElementSibling?.matches(".scroll-hint") ? box.nextElementSibling : null;
  if (scrolls && !hint) {
    box.insertAdjacentHTML("afterend", '<div class="scroll-hint">Scroll sideways for the rest →</div>');
    box.tabIndex = 0; // so that the arrow keys can scroll it
  } else if (hint && !scrolls) {
    hint.remove();
  }
}

// A table of claims or of the law's constants loses its head row on a phone, so each cell carries
// its column's name.
function nameCells(table) {
  const heads = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  if (!heads.includes("Claim") && !heads.includes("Exponent")) return;
  table.classList.add("cards");
  for (const cell of table.querySelectorAll("td")) {
    if (heads[cell.cellIndex] === "Claim" && cell.textContent.length > 9) cell.className = "claim";
    else cell.dataset.head = heads[cell.cellIndex];
  }
}

// The words that were typed are highlighted whole: Sphinx would split "Acc-E" and mark every "e".
function highlightWholeWords() {
  const parse = Search._parseQuery;
  Search._parseQuery = (query) => {
    const [text, wanted, excluded, , objects] = parse(query);
    const typed = query.toLowerCase().match(/[\p{L}\p{N}][^\s"]*[\p{L}\p{N}]/gu) ?? [];
    const words = typed.filter((word) => !stopwords.includes(word));
    localStorage.setItem("sphinx_highlight_terms", words.join(" "));
    return [text, wanted, excluded, new Set(words), objects];
  };
}

// Pages whose titles have the query come right after its definition, and chapters lead them.
function chaptersFirst() {
  const query = new URLSearchParams(location.search).get("q")?.trim().toLowerCase();
  Scorer.score = ([page, title, anchor, , score]) => {
    const inTitle = !anchor && title.toLowerCase().includes(query);
    return inTitle ? Math.max(score, page.startsWith("book/") ? 99 : 98) : score;
  };
}

// An excerpt is taken from the article's prose alone.
function excerptsFromProse() {
  Search.htmlToText = (html, anchor) => {
    const article = new DOMParser().parseFromString(html, "text/html").querySelector(".bd-article");
    if (!article) return "";
    const noise = ".headerlink, .math, .cell_input, .toctree-wrapper, pre, script, style, svg, table";
    article.querySelectorAll(noise).forEach((part) => part.remove());
    const found = article.querySelector(`[id="${anchor?.slice(1)}"]`);
    const text = found?.matches("dt") ? found.textContent + ": " + definition(found) : found?.textContent;
    return text || article.textContent;
  };
}

function definition(term) {
  return term.matches("dd") ? term.textContent : definition(term.nextElementSibling);
}

// On a phone the list of a page's sections is a drawer, which would stay over the chosen section.
function closeDrawers() {
  for (const toggle of document.querySelectorAll("input.sidebar-toggle")) toggle.checked = false;
}

document.addEventListener("DOMContentLoaded", () => {
  if (typeof Search !== "undefined") {
    highlightWholeWords();
    chaptersFirst();
    excerptsFromProse();
  }
  for (const link of document.querySelectorAll(".bd-sidebar-secondary a")) {
    link.addEventListener("click", closeDrawers);
  }
  // A book that is opened from disk cannot fetch the excerpts of its search results.
  DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = location.protocol !== "file:";
  document.querySelectorAll(".text_html table:has(thead)").forEach(nameCells);
  // A highlight inside a formula would keep MathJax from reading it.
  for (const formula of document.querySelectorAll(".math")) formula.classList.add("nohighlight");
});

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  document.querySelectorAll(".bd-article img").forEach(frame);
  const watcher = new ResizeObserver((boxes) => boxes.forEach((box) => markScrolling(box.target)));
  for (const box of document.querySelectorAll(`.bd-article :is(${WIDE})`)) {
    markScrolling(box);
    watcher.observe(box);
  }
  document.body.classList.add("laid-out");
});
