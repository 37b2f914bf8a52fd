// The list of photos and the progress. Its order stays as it was when the page opened.
const list = document.getElementById("queue");
const items = new Map();
const GROUP = 50; // The browser lays out only the groups in sight, so thousands open at once.

const isOpen = (item) => !item.decision && item.status !== "error";

export function put(cases, onChoose) {
  for (const item of cases) {
    let button = items.get(item.key)?.button;
    if (!button) {
      if (items.size % GROUP === 0) list.append(document.createElement("div"));
      button = list.lastChild.appendChild(document.createElement("button"));
      button.textContent = item.image.split("/").at(-1);
      button.title = item.image;
      button.onclick = () => onChoose(item.key);
    }
    button.dataset.label = item.label;
    button.className = isOpen(item) && item.status !== "ok" ? "open" : "";
    items.set(item.key, { ...item, button });
  }
  const all = [...items.values()], done = all.filter((item) => item.decision).length;
  const total = done + all.filter(isOpen).length;
  Object.assign(document.getElementById("bar"), { max: total || 1, value: done });
  document.getElementById("progress").textContent = `${done} of ${total} reviewed`;
}

export function mark(key) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const { button } = items.get(key);
  button.setAttribute("aria-current", "true");
  button.scrollIntoView({ block: "nearest" });
}

export function neighbour(key, step) {
  const keys = [...items.keys()];
  return keys[keys.indexOf(key) + step];
}

export function nextOpen(key) {
  const all = [...items.values()], start = all.findIndex((item) => item.key === key) + 1;
  return [...all.slice(start), ...all.slice(0, start)].find(isOpen)?.key;
}
