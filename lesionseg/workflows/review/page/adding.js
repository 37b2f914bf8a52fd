// Adding photos and whole folders, by button or by dropping them.
import { $, ask, lane, say } from "./talk.js";

const inTurn = lane(); // Of its own, so that reviewing goes on meanwhile.
const isLitter = (name) => name.split("/").some((part) => /^\.|^(__MACOSX|@eaDir|Thumbs\.db|desktop\.ini)$/i.test(part));

async function* filesBelow(entry) {
  if (entry.isFile) return yield [await new Promise((done, fail) => entry.file(done, fail)), entry.fullPath.slice(1)];
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length;) {
    for (const child of batch) yield* filesBelow(child);
  }
}

export function listen(limitMb, onAdded) {
  const add = (sources) => inTurn(async () => {
    const files = [], remarks = [];
    for (const source of sources) for await (const found of source) if (!isLitter(found[1])) files.push(found);
    files.sort((a, b) => a[1].localeCompare(b[1], undefined, { numeric: true }));
    let first = true;
    for (const [index, [file, name]] of files.entries()) {
      say(`Outlining ${name} (${index + 1} of ${files.length})`);
      try {
        if (file.size > limitMb * 1e6) throw new Error(`${name} is over the limit of ${limitMb} MB.`);
        await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Error(`${name} cannot be read.`)));
        const item = await ask(`uploads?name=${encodeURIComponent(name)}`, file);
        if (item.remark) remarks.push(item.remark);
        await onAdded(item, first);
        first = false;
      } catch (error) {
        remarks.push(error.message);
      }
    }
    say(files.length ? [...new Set(remarks)].join("\n") : "There is no photo in that folder.");
  }, true);

  for (const [button, input] of [["add", "files"], ["add-folder", "folder"]]) {
    $(button).title = `Or drop them on the page, up to ${limitMb} MB a photo`;
    $(button).onclick = () => $(input).click();
    $(input).onchange = () => {
      add([[...$(input).files].map((file) => [file, file.webkitRelativePath || file.name])]);
      $(input).value = "";
    };
  }
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (dropped.length) add(dropped.map((item) => {
      const entry = item.webkitGetAsEntry(), file = item.getAsFile();
      return entry?.isDirectory ? filesBelow(entry) : [[file, file.name]];
    }));
  };
}
