// The words and figures beside the photo.
import { $, make } from "./talk.js";

function lesionPart(lesion, selected, { onSelect, onRemove }) {
  const rows = [
    ...lesion.figures.map(([term, value]) => [term, value]),
    ...lesion.colours.map(([term, colour]) => [term, make("i", { style: `background: ${colour}` })]),
  ];
  const choice = make("input", { type: "radio", name: "lesion", checked: selected, onchange: () => onSelect(lesion.number) });
  const heading = make("h3", {}, make("label", {}, choice, `${lesion.title}: ${lesion.verdict[1]}`),
    make("button", { textContent: "Remove", onclick: () => onRemove(lesion.number) }));
  return [
    ...(lesion.title ? [heading] : []),
    ...(lesion.warning ? [make("p", { className: "problem" }, lesion.warning)] : []),
    make("dl", {}, ...rows.flatMap(([term, value]) => [make("dt", {}, term), make("dd", {}, value)])),
  ];
}

export function show(view, selected, actions) {
  document.querySelector("aside").classList.toggle("empty", !view);
  if (!view) return;
  $("name").textContent = view.image;
  Object.assign($("label"), { textContent: view.label, className: view.status });
  $("reason").textContent = view.reason;
  $("warnings").textContent = view.warnings.join(" ");
  $("measurements").replaceChildren(...view.lesions.flatMap((lesion) => lesionPart(lesion, lesion.number === selected, actions)));
  $("scale").textContent = view.scale && `Scale: ${view.scale}.`;
  $("accepted").disabled = $("no_lesion").disabled = !view.size;
  $("rejected").disabled = view.status === "error";
  $("border").disabled = !view.size || !view.lesions.length;
  $("confirm").hidden = !view.can_confirm;
  $("share").hidden = !view.can_share;
  $("redo").disabled = !view.can_redo;
}
