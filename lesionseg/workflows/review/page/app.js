// Joins the queue, the stage and the server.
import * as queue from "./queue.js";
import * as stage from "./stage.js";

const $ = (id) => document.getElementById(id);
let current = null, maxUploadMb = 0, work = Promise.resolve(), waiting = 0;
let trail = []; // The cases changed since the reviewer last chose one, so that undo can go back.

async function ask(address, body) {
  const json = body && !(body instanceof Blob);
  const options = body && {
    method: "POST",
    body: json ? JSON.stringify(body) : body,
    headers: json ? { "Content-Type": "application/json" } : {},
  };
  const response = await fetch(address, options).catch(() => {
    throw new Error("Not saved: lesionseg review has stopped. Start it again and open its new address.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

function say(text) {
  $("message").textContent = text;
  $("message").hidden = !text;
}

// Tasks run one after another, so that each edit is made to the state that the last one left.
function inTurn(task) {
  document.body.ariaBusy = ++waiting > 0;
  work = work.then(() => (say(""), task())).catch((error) => say(error.message)).finally(() => {
    document.body.ariaBusy = --waiting > 0;
    if (!waiting) stage.clearSketch();
  });
}

function show(view) {
  current = view;
  queue.put([view], choose);
  queue.mark(view.key);
  stage.showOutline(view.outline);
  $("name").textContent = view.image;
  Object.assign($("label"), { textContent: view.label, className: view.status });
  $("reason").textContent = view.reason;
  $("warnings").textContent = view.warnings.join(" ");
  const confidence = view.confidence ? [["Confidence in the outline", view.confidence.toFixed(2)]] : [];
  $("measurements").replaceChildren(...[...view.measurements, ...view.colours, ...confidence].flatMap((row) => {
    const [term, value] = ["dt", "dd"].map((tag, i) => Object.assign(document.createElement(tag), { textContent: row[i] }));
    if (view.colours.includes(row)) value.style.cssText = `border-left: 28px solid ${row[1]}; padding-left: 6px`;
    return [term, value];
  }));
  $("undo").disabled = !view.can_undo && !trail.length;
}

let ahead = {};
function loadPhoto(key) {
  if (ahead.key === key) return ahead.image;
  return Object.assign(new Image(), { src: `cases/${key}/photo` });
}

async function open(key) {
  if (!key) return;
  const image = loadPhoto(key);
  // An outline must never lie over the previous patient's photo, so both appear together.
  const [view] = await Promise.all([ask(`cases/${key}`), image.decode().catch(() => {})]);
  stage.showPhoto(image.src, view.size);
  show(view);
  const next = queue.nextOpen(key);
  if (next) ahead = { key: next, image: loadPhoto(next) };
}

const choose = (key) => inTurn(() => ((trail = []), open(key)));
const step = (by) => inTurn(() => ((trail = []), open(queue.neighbour(current?.key, by))));

async function change(edit) {
  try {
    const view = await ask(`cases/${current.key}`, { revision: current.revision, edit });
    edit.action === "undo" ? trail.pop() : trail.push(view.key);
    show(view);
  } catch (error) {
    if (error.status === 409) await open(current.key);
    throw error;
  }
}

// What was drawn or pressed while another photo was loading was not meant for that one.
function onThisCase(task) {
  const key = current?.key;
  inTurn(() => key && current.key === key && task());
}

const decide = (action) => onThisCase(async () => {
  await change({ action });
  const next = queue.nextOpen(current.key);
  next ? await open(next) : say("Every photo is reviewed, and saved.");
});

function edit(drawn) {
  if (drawn.action !== "scale") return onThisCase(() => change(drawn));
  const dialog = $("scale-dialog");
  dialog.returnValue = $("length").value = "";
  dialog.onclose = () => {
    const length_mm = Number($("length").value.replace(",", "."));
    if (dialog.returnValue && length_mm > 0) onThisCase(() => change({ ...drawn, length_mm }));
    else stage.clearSketch();
  };
  dialog.showModal();
}

const upload = (files) => inTurn(async () => {
  const added = [], problems = [];
  for (const file of files) {
    say(`Outlining ${file.name}`);
    try {
      if (file.size > maxUploadMb * 1e6) throw new Error(`${file.name} is over the limit of ${maxUploadMb} MB.`);
      added.push(await ask(`uploads?name=${encodeURIComponent(file.name)}`, file));
    } catch (error) {
      problems.push(error.message);
    }
  }
  queue.put(added, choose);
  trail = [];
  await open(added[0]?.key);
  say(problems.join("\n"));
});

async function writeFiles() {
  const products = [...$("export-dialog").querySelectorAll(":checked")].map((box) => box.value);
  const [text, link] = $("exported").children;
  $("exported").hidden = false;
  $("write").disabled = link.hidden = true;
  text.textContent = "Writing…";
  try {
    const { folder, failures } = await ask("export", { products });
    text.textContent = [`The files are in the folder ${folder}.`, ...failures].join(" ");
    link.hidden = false;
  } catch (error) {
    text.textContent = error.message;
  }
  $("write").disabled = false;
}

const tools = [...document.querySelectorAll("button[data-tool]")];
for (const button of tools) {
  button.onclick = () => {
    for (const other of tools) other.ariaPressed = other === button;
    stage.setTool(button.dataset.tool);
    $("help").textContent = `${button.title}. Scroll or pinch to zoom.`;
    $("width").hidden = !stage.paints(button.dataset.tool);
  };
}
for (const action of ["accepted", "no_lesion", "rejected"]) $(action).onclick = () => decide(action);
$("undo").onclick = () => inTurn(async () => {
  if (trail.length && trail.at(-1) !== current.key) await open(trail.at(-1));
  await change({ action: "undo" });
});
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("zoom-in").onclick = () => stage.zoomBy(1.5);
$("zoom-out").onclick = () => stage.zoomBy(1 / 1.5);
$("fit").onclick = stage.fit;
$("hide").onclick = () => stage.hideOutline(($("hide").ariaPressed = $("hide").ariaPressed !== "true"));
$("add").onclick = () => $("files").click();
$("files").onchange = () => { upload([...$("files").files]); $("files").value = ""; };
$("export").onclick = () => { $("exported").hidden = true; $("export-dialog").showModal(); };
$("write").onclick = () => inTurn(writeFiles);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => { event.preventDefault(); upload([...event.dataTransfer.files]); };
document.onkeydown = (event) => {
  const pressed = event.key.toLowerCase();
  const key = { arrowup: "arrowleft", arrowdown: "arrowright", "=": "+" }[pressed] ?? pressed;
  const button = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const shortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  if (!button || shortcut || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (!event.repeat) button.click(); // A held key must not accept photos unseen.
};

tools[0].click();
stage.listen(edit);
inTurn(async () => {
  const { cases, max_upload_mb } = await ask("cases");
  maxUploadMb = max_upload_mb;
  $("add").title = `Or drop photos on the page, up to ${maxUploadMb} MB each`;
  queue.put(cases, choose);
  await open(queue.nextOpen() ?? cases[0]?.key);
});
