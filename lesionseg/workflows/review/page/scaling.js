// Asking how long a line along the ruler is, and giving a scale to similar photos.
import { $, ask, counted, say } from "./talk.js";

const dialog = $("scale-dialog"), problem = dialog.querySelector(".problem");
const UNITS = { mm: 1, cm: 10, in: 25.4, inch: 25.4, inches: 25.4 };

function millimetres(text) {
  const [, number, unit = "mm"] = text.trim().toLowerCase().match(/^(\d*[.,]?\d+)\s*(mm|cm|in|inch|inches)?\.?$/) ?? [];
  return number ? Number(number.replace(",", ".")) * UNITS[unit] : 0;
}

// `save` takes the length. If it is refused, the dialog stays open and says why.
export function askLength(save, onClose) {
  $("length").value = problem.textContent = "";
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    const length = millimetres($("length").value);
    problem.textContent = length ? await save(length) : "Type a length above 0, such as 10 mm or 1 cm.";
    if (!problem.textContent) dialog.close();
  };
  dialog.querySelector(".close").onclick = () => dialog.close();
  dialog.onclose = onClose;
  dialog.showModal();
}

export async function offerSharing(key, inTurn) {
  const alike = await ask(`cases/${key}/alike`), offer = $("share-dialog");
  if (!alike.length) return say("No other photo of this camera and size is without a scale.");
  offer.querySelector("p").textContent = `A scale is missing from ${counted(alike.length, "photo")} of the same camera and size, such as ${alike[0]}. `
    + "This scale is right only for photos taken at the same distance and zoom, as with a contact dermatoscope.";
  offer.returnValue = "";
  offer.onclose = () => offer.returnValue && inTurn(async () => {
    const count = await ask(`cases/${key}/alike`, { reviewer: $("reviewer").value });
    say(`This scale was copied to ${counted(count, "photo")}.`);
  });
  offer.showModal();
}
