// Joins the queue, the stage, the panel and the server.
import * as adding from "./adding.js";
import * as exporting from "./exporting.js";
import * as panel from "./panel.js";
import * as queue from "./queue.js";
import * as scaling from "./scaling.js";
import * as stage from "./stage.js";
import * as visits from "./visits.js";
import { $, ask, busy, isRefused, lane, say } from "./talk.js";

const GLANCE_MS = 450; // A photo cannot be decided until it has been on the screen for this long.
const inTurn = lane();
let current = null, selected = null, seenFrom = 0, latest = 0;
let slider = null; // The borders that the slider moves between, and the revision they came from.
let trail = []; // The cases changed since the reviewer last chose one, so that undo can go back.

function show(view) {
  current = view;
  if (!view?.lesions.some((lesion) => lesion.number === selected)) selected = view?.largest;
  const onSelect = (number) => { selected = number; resetSlider(); };
  panel.show(view, selected, { onSelect, onRemove: (lesion) => edit({ action: "remove_lesion", lesion }) });
  $("blank").hidden = Boolean(view?.size);
  $("undo").disabled = !view?.can_undo && !trail.length;
  hideOutline(false); // An outline that has changed must be seen before it is accepted.
  if (!view) return;
  $("blank").textContent = "This photo cannot be shown.";
  queue.put([view]);
  queue.mark(view.key);
  stage.showOutlines(view.lesions);
  stage.showMarks(view.marks);
}

function hideOutline(hidden) {
  $("hide").ariaPressed = hidden;
  stage.hideOutline(hidden);
}

let ahead = {};
const loadPhoto = (key) => (ahead.key === key ? ahead.image : Object.assign(new Image(), { src: `cases/${key}/photo` }));

async function open(key) {
  if (!key) return;
  const image = loadPhoto(key);
  // An outline must never lie over the previous patient's photo, or over none, so both appear together.
  const [view, loaded] = await Promise.all([ask(`cases/${key}`), image.decode().then(() => true, () => false)]);
  if (view.size && !loaded) Object.assign(view, { size: null, warnings: [...view.warnings, "The photo could not be loaded. Choose it again to retry."] });
  selected = null;
  resetSlider();
  stage.showPhoto(image, view.size);
  show(view);
  seenFrom = performance.now() + GLANCE_MS;
  busy(new Promise((done) => setTimeout(done, GLANCE_MS)));
  const next = queue.nextOpen(key);
  ahead = {};
  if (next && next !== key) ahead = { key: next, image: loadPhoto(next) };
}

const choose = (key) => inTurn(() => (say(""), (trail = []), open(key)));
const step = (by) => inTurn(() => (say(""), (trail = []), open(queue.neighbour(current?.key, by))));

async function change(edit) {
  say("");
  try {
    const view = await ask(`cases/${current.key}`, { revision: current.revision, edit, reviewer: $("reviewer").value });
    if (view.revision !== current.revision) edit.action === "undo" ? trail.pop() : trail.push(view.key);
    if (edit.action !== "border") resetSlider();
    show(view);
  } catch (error) {
    error.status === 409 ? await open(current.key) : (resetSlider(), show(current));
    throw error;
  }
}

// What was drawn or pressed while another photo was loading was not meant for that one.
function onThisCase(task) {
  const key = current?.key;
  if (isRefused()) return $("dismiss").focus();
  return inTurn(() => key && current.key === key && task(), true);
}

function decide(action, event) {
  if (event.detail > 1 || performance.now() < seenFrom) return;
  const made = current;
  onThisCase(async () => {
    if (current !== made && current.decision === action) return; // The second of a double tap.
    await change({ action });
    const next = queue.nextOpen(current.key);
    if (next) return open(next);
    say(queue.anyOpen() ? "Every photo in this list is reviewed, and saved." : "Every photo is reviewed, and saved.");
  });
}

async function edit(drawn) {
  if (drawn.action === "scale") return scaling.askLength((length_mm) => setScale({ ...drawn, length_mm }), stage.clearSketch);
  await onThisCase(() => change(drawn));
  stage.clearSketch();
}

async function setScale(ruler) {
  let problem = "";
  await onThisCase(() => change(ruler).catch((error) => (error.status === 400 ? (problem = error.message) : Promise.reject(error))));
  return problem;
}

function resetSlider() {
  slider = null;
  $("border").value = 0;
}

function borders() {
  slider ??= { base: current.revision, lesion: selected, steps: ask(`cases/${current.key}/border/${selected}`) };
  return slider;
}

$("border").onpointerenter = $("border").onfocus = () => $("border").disabled || borders();
$("border").oninput = async () => {
  const used = borders(), steps = await used.steps, outline = steps[$("border").value - $("border").min];
  if (slider !== used) return;
  hideOutline(false);
  stage.showOutlines(current.lesions.map((lesion) => (lesion.number === used.lesion ? { ...lesion, outline } : lesion)));
};
$("border").onchange = () => edit({ action: "border", lesion: borders().lesion, base: borders().base, step: Number($("border").value) });

const tools = [...document.querySelectorAll("button[data-tool]")];
for (const button of tools) {
  button.onclick = () => {
    for (const other of tools) other.ariaPressed = other === button;
    stage.setTool(button.dataset.tool);
    $("help").textContent = `${button.title}.`;
    $("width").hidden = !stage.paints(button.dataset.tool);
  };
}
for (const action of ["accepted", "no_lesion", "rejected"]) $(action).onclick = (event) => decide(action, event);
$("undo").onclick = () => isRefused() || inTurn(async () => {
  if (trail.length && trail.at(-1) !== current.key) await open(trail.at(-1));
  await change({ action: "undo" });
}, true);
$("confirm").onclick = () => edit({ action: "confirm_scale" });
$("share").onclick = () => onThisCase(() => scaling.offerSharing(current.key, onThisCase));
$("visits").onclick = () => inTurn(() => visits.open(current.key));
$("redo").onclick = () => edit({ action: "redo" });
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("zoom-in").onclick = () => stage.zoomBy(1.5);
$("zoom-out").onclick = () => stage.zoomBy(1 / 1.5);
$("fit").onclick = stage.fit;
$("hide").onclick = () => hideOutline($("hide").ariaPressed !== "true");
$("reviewer").value = sessionStorage.reviewer ?? "";
$("reviewer").oninput = () => (sessionStorage.reviewer = $("reviewer").value);
$("remove").onclick = () => {
  const dialog = $("remove-dialog");
  dialog.querySelector("b").textContent = current.image;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && onThisCase(async () => {
    const { key } = current, next = queue.neighbour(key, 1) ?? queue.neighbour(key, -1);
    await ask(`cases/${key}`, null, "DELETE");
    queue.drop(key);
    trail = [];
    if (next) return open(next);
    location.reload();
  });
  dialog.showModal();
};

document.onkeydown = (event) => {
  const pressed = event.key.toLowerCase(), command = event.ctrlKey || event.metaKey;
  // A closed dialog keeps the focus until the page is next drawn, and must not swallow a key meanwhile.
  const target = event.target.closest("dialog:not([open])") ? document.body : event.target;
  // A held key, Enter on a button among them, must not decide photos unseen.
  if (event.repeat && target.matches("button") && ["enter", " "].includes(pressed)) return event.preventDefault();
  const typing = target.matches("select, input:not([type=range], [type=radio], [type=checkbox])");
  if (typing && ["enter", "escape"].includes(pressed) && !target.form) return target.blur();
  if (typing || (target.matches("input") && pressed.startsWith("arrow")) || document.querySelector("dialog[open]")) return;
  const key = pressed === "z" && event.shiftKey ? "y" : { arrowup: "arrowleft", arrowdown: "arrowright", "=": "+" }[pressed] ?? pressed;
  const button = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!button || event.altKey || (command && !"zy".includes(key))) return;
  event.preventDefault();
  if (!event.repeat) button.click();
};

// New photos, another tab's decisions, and files that cannot be written.
async function catchUp() {
  const news = await ask(`cases?since=${latest}`);
  latest = news.latest;
  queue.put(news.cases);
  exporting.showKept(news.products);
  Object.assign($("failures"), { textContent: news.failures.join(" "), hidden: !news.failures.length });
  if (queue.anyOpen() && $("message").firstChild.textContent.startsWith("Every photo is")) say("");
  if (!current && news.cases.length) await inTurn(() => current || open(queue.nextOpen() ?? news.cases[0].key));
  setTimeout(function again() { catchUp().catch(() => setTimeout(again, 5000)); }, 2000);
  return news;
}

tools[0].click();
show(null);
stage.listen(edit);
queue.listen(choose);
exporting.listen(inTurn, () => current?.key);
busy(catchUp().then((news) => adding.listen(news.max_upload_mb, (item, first) => {
  queue.put([item]);
  return first && inTurn(() => ((trail = []), open(item.key)));
})));
