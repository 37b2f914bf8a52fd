// The dialog of a lesion's visits, and aligning two of them by hand.
import { $, ask, make } from "./talk.js";

const dialog = $("visits-dialog"), body = $("visits-body");
const fresh = (address) => `${address}?${Date.now()}`;

function show({ lesion, caption, chart, pairs, problems }) {
  if (!pairs) {
    const advice = "This photo has no other visit. Keep each lesion's photos in a folder of its own, or use lesionseg track --metadata.";
    return body.replaceChildren(...[advice, ...problems].map((text) => make("p", {}, text)));
  }
  body.replaceChildren(make("h2", {}, `Visits of ${lesion}`), make("p", { className: "soft" }, caption), ...pairs.flatMap((pair) => [
    make("p", {}, pair.heading, make("br"), make("b", {}, `${pair.label}. `), pair.reason, " ",
      make("button", { type: "button", textContent: "Align by hand", onclick: () => alignByHand(pair) })),
    make("img", { src: fresh(pair.picture), alt: "The two visits side by side", onerror() { this.hidden = true; } }),
  ]), make("img", { src: fresh(chart), alt: "The area at each visit" }));
}

function alignByHand({ photos }) {
  const spots = [[], []], problem = make("p", { className: "problem", role: "alert" });
  const save = make("button", { type: "button", textContent: "Align", disabled: true });
  const sides = photos.map(({ key, size }, side) => {
    const image = make("img", { src: `cases/${key}/photo`, alt: side ? "The later photo" : "The earlier photo" }), frame = make("div", {}, image);
    image.onclick = (event) => {
      if (spots[side].length === 2) (spots[side] = []), frame.replaceChildren(image);
      const { left, top, width, height } = image.getBoundingClientRect(), x = (event.clientX - left) / width, y = (event.clientY - top) / height;
      frame.append(make("i", { style: `left: ${100 * x}%; top: ${100 * y}%` }, make("b", {}, spots[side].push([x * size[0], y * size[1]]))));
      save.disabled = spots.some((chosen) => chosen.length < 2);
    };
    return frame;
  });
  save.onclick = () => ask(`cases/${photos[1].key}/alignment`, { earlier: spots[0], later: spots[1] })
    .then(show, (error) => (problem.textContent = error.message));
  const advice = "Click two spots of skin that lie far apart, such as freckles or pores, in the earlier photo on the left. Then click the same two, in the same order, in the later photo. A third click starts again.";
  body.replaceChildren(make("p", {}, advice), make("div", { id: "sides" }, ...sides), problem, save);
}

export async function open(key) {
  body.replaceChildren(make("p", {}, "Comparing the visits…"));
  dialog.showModal();
  await ask(`cases/${key}/visits`, {}).then(show, (error) => body.replaceChildren(make("p", {}, error.message)));
}
