// The photo with its outline: zooming, panning, and turning drags into edits in photo pixels.
import { $ } from "./talk.js";

const [stage, scene, photo, detail, outline, numbers, marks, sketch, tip, radius] =
  ["stage", "scene", "photo", "detail", "outline", "numbers", "marks", "sketch", "tip", "radius"].map($);
const CLICK_PX = 8; // A press that moves less than this is a click, not a drag.

let size = null, view = { x: 0, y: 0, zoom: 1 }, fitted = true, drag = null, shownWidth = 0;
const touches = new Map();

function place(next) {
  [view, fitted] = [next, false];
  scene.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.zoom})`);
  numbers.style.fontSize = `${20 / view.zoom}px`;
  // The first copy of the photo is reduced. Magnified beyond it, the full one is laid on top.
  if (size && shownWidth < Math.min(size[0], size[0] * view.zoom * devicePixelRatio)) {
    shownWidth = size[0];
    detail.setAttribute("href", `${photo.getAttribute("href")}?side=8192`);
  }
}

const fittingZoom = () => Math.min(stage.clientWidth / size[0], stage.clientHeight / size[1]);

export function fit() {
  if (!size) return;
  const zoom = fittingZoom();
  place({ x: (stage.clientWidth - zoom * size[0]) / 2, y: (stage.clientHeight - zoom * size[1]) / 2, zoom });
  fitted = true;
}

export function zoomBy(factor, [x, y] = [stage.clientWidth / 2, stage.clientHeight / 2]) {
  if (!size) return;
  const zoom = Math.min(Math.max(view.zoom * factor, fittingZoom() / 2), fittingZoom() * 30);
  const ratio = zoom / view.zoom;
  place({ x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio, zoom });
}

export function showPhoto(image, photoSize) {
  [size, shownWidth, drag] = [photoSize, image.naturalWidth, null];
  scene.style.display = size ? "" : "none";
  detail.removeAttribute("href");
  if (!size) return;
  photo.setAttribute("href", image.src);
  for (const layer of [photo, detail]) {
    layer.setAttribute("width", size[0]);
    layer.setAttribute("height", size[1]);
  }
  fit();
}

export function showOutlines(lesions) {
  const path = lesions.flatMap((lesion) => lesion.outline).map((points) => `M${points.join(" ")}Z`).join("");
  for (const line of outline.querySelectorAll("path")) line.setAttribute("d", path);
  numbers.replaceChildren(...lesions.filter((lesion) => lesion.title && lesion.outline.length).map((lesion) => {
    const label = document.createElementNS(stage.namespaceURI, "text");
    label.textContent = lesion.number;
    for (const [name, value] of Object.entries({ x: lesion.outline[0][0], y: lesion.outline[0][1], dy: "-0.3em" })) label.setAttribute(name, value);
    return label;
  }));
}

// Two marks are the ends of a drawn line, and more are the ticks of a ruler.
export function showMarks(points) {
  marks.setAttribute("d", points.length === 2 ? `M${points.flat().join(" ")}` : points.map((point) => `M${point.join(" ")}h0`).join(""));
  marks.style.strokeWidth = points.length === 2 ? 2 : 7;
}

export const hideOutline = (hidden) => (outline.style.display = hidden ? "none" : "");
export const clearSketch = () => drag || sketch.removeAttribute("d");
export const setTool = (tool) => (stage.dataset.tool = tool);
export const paints = (tool) => tool === "brush" || tool === "erase";

const clicks = (tool) => tool === "click" || tool === "take_out";

function onStage(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const onPhoto = ([x, y]) => [(x - view.x) / view.zoom, (y - view.y) / view.zoom];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function drawSketch({ tool, points, radius }) {
  const [x0, y0] = points[0], [x1, y1] = points.at(-1);
  const shapes = { box: `H${x1}V${y1}H${x0}Z`, scale: `L${x1} ${y1}` };
  sketch.setAttribute("d", `M${x0} ${y0}${shapes[tool] ?? `L${points.flat().join(" ")}`}`);
  sketch.setAttribute("class", tool);
  sketch.style.strokeWidth = paints(tool) ? 2 * radius : "";
}

function toEdit({ tool, points, radius }) {
  if (paints(tool)) return { action: tool, points, radius };
  const start = points[0], end = points.at(-1);
  if (clicks(tool)) return { action: tool, point: start };
  if (distance(start, end) * view.zoom < CLICK_PX) return null;
  if (tool === "scale") return { action: tool, start, end };
  const corner = (pick) => [pick(start[0], end[0]), pick(start[1], end[1])];
  return { action: tool, box: [...corner(Math.min), ...corner(Math.max)] };
}

export function listen(onEdit) {
  stage.onpointerdown = (event) => {
    stage.setPointerCapture(event.pointerId);
    touches.set(event.pointerId, onStage(event));
    const draws = size && touches.size === 1 && event.button === 0 && stage.dataset.tool !== "pan";
    const tool = stage.dataset.tool === "click" && event.shiftKey ? "take_out" : stage.dataset.tool;
    drag = draws && { tool, points: [onPhoto(onStage(event))], radius: radius.value / view.zoom };
    drag ? drawSketch(drag) : clearSketch();
  };
  stage.onpointermove = (event) => {
    const here = onStage(event), before = touches.get(event.pointerId), [cx, cy] = onPhoto(here);
    const r = paints(stage.dataset.tool) ? radius.value / view.zoom : 0;
    for (const [name, value] of Object.entries({ cx, cy, r })) tip.setAttribute(name, value);
    if (!before) return;
    touches.set(event.pointerId, here);
    if (drag && clicks(drag.tool)) {
      if (distance(drag.points[0], [cx, cy]) * view.zoom < CLICK_PX) return;
      drag = null; // With these tools a drag moves the photo.
      clearSketch();
    }
    if (drag) {
      drag.points.push([cx, cy]);
      return drawSketch(drag);
    }
    const other = [...touches.values()].find((touch) => touch !== here);
    if (other) zoomBy(distance(here, other) / (distance(before, other) || 1), here);
    const [dx, dy] = [0, 1].map((axis) => (here[axis] - before[axis]) / touches.size);
    place({ ...view, x: view.x + dx, y: view.y + dy });
  };
  stage.onpointerup = stage.onpointercancel = (event) => {
    touches.delete(event.pointerId);
    const edit = drag && event.type === "pointerup" && toEdit(drag);
    drag = null;
    edit ? onEdit(edit) : clearSketch();
  };
  stage.onpointerleave = () => tip.setAttribute("r", 0);
  stage.oncontextmenu = (event) => event.preventDefault();
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 400), onStage(event));
  }, { passive: false });
  new ResizeObserver(() => fitted && fit()).observe(stage);
}
