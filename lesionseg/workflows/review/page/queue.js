// The list of photos and the progress. Its order stays as it was when the page opened.
import { $, make } from "./talk.js";

const list = $("queue"), items = new Map();
const GROUP = 50; // The browser lays out only the groups in sight, so thousands open at once.
let onChoose = null, marked = null;

const plain = (name) => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const isOpen = (item) => !item.decision && item.status !== "error" && !item.gone;
const needsLook = (item) => !item.decision && item.status !== "ok";
const filters = { all: () => true, open: isOpen, look: needsLook, done: (item) => item.decision };
const isListed = (item) => filters[$("show").value](item) && item.searched.includes(plain($("search").value));

function addRow(key) {
  if (!list.lastChild || list.lastChild.children.length >= GROUP) list.append(make("div"));
  const button = make("button", { onclick: () => onChoose(key) }, make("img", { loading: "lazy", alt: "" }), make("span", {}, make("bdi")));
  return list.lastChild.appendChild(make("p", {}, button, make("input", { type: "checkbox", title: "Choose it for Export" })));
}

export function put(cases) {
  for (const item of cases) {
    const old = items.get(item.key), row = old?.row ?? addRow(item.key), button = row.firstChild;
    button.querySelector("bdi").textContent = button.title = item.image;
    button.dataset.label = item.gone ? "Photo is gone" : item.label;
    button.className = needsLook(item) || item.gone ? "open" : "";
    const picture = !item.gone && (item.decision || item.status !== "error") && `cases/${item.key}/photo?side=96&${item.picture}`;
    if (picture && button.firstChild.getAttribute("src") !== picture) button.firstChild.src = picture;
    items.set(item.key, { ...item, row, searched: plain(item.image) });
    if (!old) row.hidden = !isListed(items.get(item.key));
  }
  const all = [...items.values()], done = all.filter((item) => item.decision).length;
  const total = done + all.filter(isOpen).length;
  Object.assign($("bar"), { max: total || 1, value: done });
  $("progress").textContent = `${done} of ${total} reviewed`;
}

export function drop(key) {
  items.get(key).row.remove();
  items.delete(key);
  put([]);
}

export function mark(key) {
  marked?.removeAttribute("aria-current");
  marked = items.get(key).row;
  marked.setAttribute("aria-current", "true");
  const [row, box] = [marked, list].map((node) => node.getBoundingClientRect());
  // Only the list scrolls. On a phone it lies below the photo, which must stay in view.
  if (!marked.hidden) list.scrollTop += Math.min(row.top - box.top, 0) + Math.max(row.bottom - box.bottom, 0);
}

export const listed = () => [...items.values()].filter((item) => !item.row.hidden).map((item) => item.key);
export const ticked = () => [...items.values()].filter((item) => item.row.lastChild.checked).map((item) => item.key);
export const anyOpen = () => [...items.values()].some(isOpen);

export function neighbour(key, step) {
  const keys = listed();
  return keys[keys.indexOf(key) + step];
}

export function nextOpen(key) {
  const keys = listed(), start = keys.indexOf(key) + 1;
  return [...keys.slice(start), ...keys.slice(0, start)].find((other) => isOpen(items.get(other)));
}

export function listen(choose) {
  onChoose = choose;
  $("search").oninput = $("show").oninput = () => {
    for (const item of items.values()) item.row.hidden = !isListed(item);
    list.classList.toggle("filtered", listed().length < items.size);
  };
}
