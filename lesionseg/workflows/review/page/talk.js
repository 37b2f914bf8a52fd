// Talking to the server and to the reviewer, and keeping the work in order.
export const $ = (id) => document.getElementById(id);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const make = (tag, properties, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};

export async function ask(address, body, method = body ? "POST" : "GET") {
  const json = body && !(body instanceof Blob);
  const options = { method, body: json ? JSON.stringify(body) : body, headers: json ? { "Content-Type": "application/json" } : {} };
  const response = await fetch(address, options).catch(() => {
    throw new Error("Not saved: lesionseg review has stopped. Start it again and open its new address.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

let refused = false;
// After a refusal nothing more is saved until the reviewer has dismissed it, and so has seen it.
export const isRefused = () => refused;
export function say(text, refusal = false) {
  if (refused && !refusal) return;
  refused = refusal;
  $("message").firstChild.textContent = text;
  $("message").hidden = !text;
}
$("dismiss").onclick = () => { refused = false; say(""); };

let waiting = 0, saving = 0;
export async function busy(promise, saves) {
  const count = (by) => {
    document.body.ariaBusy = (waiting += by) > 0;
    if (saves) $("saving").textContent = (saving += by) ? "Saving…" : refused ? "Not saved" : "Saved";
  };
  count(1);
  await promise.finally(() => count(-1));
}
addEventListener("beforeunload", (event) => saving && event.preventDefault());

// The tasks of a lane run one after another, so each starts from the state that the last one left.
export function lane() {
  let work = Promise.resolve(), failures = 0;
  return (task, saves = false) => {
    const before = failures;
    // What was waiting behind a task that failed was meant for a state that never came.
    work = work.then(() => before === failures && task()).catch((error) => {
      failures++;
      say(error.message, saves && error.status !== 400);
      if (saves) setTimeout(() => ($("saving").textContent = "Not saved"));
    });
    return busy(work, saves);
  };
}
