// Only one page of cases is ever laid out, which keeps thousands of them quick.
const form = document.forms[0], main = document.querySelector("main"), counts = document.getElementById("counts");
const [previous, shown, next] = document.querySelector("nav").children;
const { label, order, text, all } = form.elements, allCounts = counts.textContent;
const plain = (name) => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const cases = [...document.querySelector("template").content.children].map((node, rank) => {
  const name = node.querySelector("h2").textContent;
  return { node, rank, name, searched: plain(name), image: node.querySelector("img"), ...node.dataset };
});
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const orders = {
  rank: (a, b) => a.rank - b.rank,
  name: (a, b) => byName(a.name, b.name),
  confidence: (a, b) => a.confidence - b.confidence,
  size: (a, b) => b.mm - a.mm || b.px - a.px,
};
let matches = [], start = 0;

// Pixels cannot be ranked against millimetres, so those photos stand under a heading of their own.
function lay(page) {
  const nodes = page.map((c) => c.node), first = page.findIndex((c) => !+c.mm);
  if (order.value === "size" && first >= 0 && matches.some((c) => +c.mm)) {
    const textContent = "No scale: these are in order of their size in pixels";
    nodes.splice(first, 0, Object.assign(document.createElement("h3"), { textContent }));
  }
  main.replaceChildren();
  for (const node of nodes) main.append(node);
}

function show(from) {
  const wanted = plain(text.value);
  const chosen = (c) => (label.value === "look" ? +c.look : !label.value || c.label === label.value);
  matches = cases.filter((c) => chosen(c) && c.searched.includes(wanted)).sort(orders[order.value]);
  start = all.checked ? 0 : from;
  const page = all.checked ? matches : matches.slice(start, start + PAGE_SIZE);
  lay(page);
  const filters = [label.value && label.selectedOptions[0].text, wanted && `names with "${text.value.trim()}"`];
  counts.textContent = filters.some(Boolean)
    ? `${matches.length} of ${cases.length} photos: ${filters.filter(Boolean).join(", ")}.` : allCounts;
  shown.textContent = page.length
    ? `Photos ${start + 1} to ${start + page.length} of ${matches.length}` : "No photo matches.";
  previous.hidden = start === 0;
  next.hidden = start + page.length >= matches.length;
  remember();
}

// Kept with the browser's history, so that Back returns to the same list and the same place.
function remember() {
  history.replaceState({ label: label.value, order: order.value, text: text.value, all: all.checked, start, scrollY }, "");
}

// A print does not wait for pictures, so those of the other pages are fetched ahead.
const fetched = [], visits = [...document.querySelectorAll("details img")].map((image) => ({ image }));
function fetchPictures(list) {
  return Promise.all(list.filter((c) => c.image).map((c) => {
    c.loaded ??= new Promise((done) => fetched.push(Object.assign(new Image(), { onload: done, onerror: done, src: c.image.getAttribute("src") })));
    return c.loaded;
  }));
}

previous.onclick = () => { show(start - PAGE_SIZE); scrollTo(0, 0); };
next.onclick = () => { show(start + PAGE_SIZE); scrollTo(0, 0); };
form.oninput = () => show(0);
form.onsubmit = (event) => event.preventDefault();
main.onclick = remember;
onbeforeprint = () => {
  lay(matches);
  for (const part of document.querySelectorAll("details")) part.open = true;
};
onafterprint = () => show(start);
form.elements.print.onclick = () => fetchPictures([...matches, ...visits]).then(() => print());
onkeydown = (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "p") (event.preventDefault(), form.elements.print.click());
};

const saved = history.state;
if (saved) [label.value, order.value, text.value, all.checked] = [saved.label, saved.order, saved.text, saved.all];
history.scrollRestoration = "manual";
show(saved?.start ?? 0);
addEventListener("DOMContentLoaded", () => scrollTo(0, saved?.scrollY ?? 0));
onpagehide = remember;
onload = () => fetchPictures([...cases, ...visits].slice(0, 10 * PAGE_SIZE));
