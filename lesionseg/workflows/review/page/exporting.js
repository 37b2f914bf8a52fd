// The Export dialog.
import { $, ask, counted, make } from "./talk.js";
import * as queue from "./queue.js";

const dialog = $("export-dialog"), boxes = [...dialog.querySelectorAll("[type=checkbox]")];

export function showKept(products) {
  for (const box of boxes) if (products.includes(box.value)) box.checked = box.disabled = true;
}

export function listen(inTurn, currentKey) {
  const run = (task) => () => inTurn(async () => {
    const buttons = dialog.querySelectorAll("[type=button]");
    buttons.forEach((button) => (button.disabled = true));
    $("exported").textContent = "Writing…";
    $("exported").textContent = await task().catch((error) => error.message);
    buttons.forEach((button) => (button.disabled = false));
  });
  const scopes = { all: () => null, listed: queue.listed, ticked: queue.ticked, current: () => [currentKey()].filter(Boolean) };

  for (const button of dialog.querySelectorAll("[data-download]")) {
    button.onclick = run(async () => {
      const { address, count, left_out } = await ask("downloads", { kind: button.dataset.download, keys: scopes[$("scope").value]() });
      if (address) make("a", { href: address, download: "" }).click();
      const done = address ? `The download holds ${counted(count, "photo")}.` : "There is nothing to download.";
      return [done, ...left_out].join("\n");
    });
  }
  $("write").onclick = run(async () => {
    const products = boxes.filter((box) => box.checked).map((box) => box.value);
    const { folder, failures } = await ask("export", { products });
    showKept(products);
    return failures.length ? ["Not every file was written.", ...failures].join("\n") : `The files are in the folder ${folder}.`;
  });
  $("export").onclick = () => {
    $("exported").textContent = "";
    if (queue.ticked().length) $("scope").value = "ticked";
    dialog.showModal();
  };
}
