// The address loses its token, and the options by which a link could have viser show other content.
const sharpness = Number(new URLSearchParams(location.search).get("fixedDpr"));
history.replaceState(null, "", location.pathname + (sharpness > 0 ? `?fixedDpr=${sharpness}` : ""));

// viser's HTML takes no events, so a click on the tree types the entity's path into "Find".
addEventListener("pointerdown", choose, true);
addEventListener("click", (event) => event.detail === 0 && choose(event), true);

// The page judges by itself that the server's beats have stopped, since a hung server cannot say so.
const alarm = Object.assign(document.createElement("div"), { id: "mr-alarm", role: "status" });
let heard = null;
function warn(text, stale, lost) {
  if (!alarm.isConnected) document.body.append(alarm);
  if (alarm.textContent !== text) alarm.textContent = text;
  alarm.hidden = !text;
  document.documentElement.classList.toggle("mr-stale", stale);
  document.documentElement.classList.toggle("mr-lost", lost);
  document.title = `${text ? "⚠ " : ""}mr_sim console`;
}
window.mrBeat = (text, live) => { heard = performance.now(); warn(text, !live, false); };
setInterval(() => {
  const seconds = (performance.now() - (heard ?? 8000)) / 1000;
  if (seconds < 1.7) return;
  warn(`The console's server has not answered for ${Math.round(seconds)} s: it has ended, hangs or `
    + "is cut off. Nothing here is live, and no button works.", true, true);
}, 200);

// A tablet gets the layout of a desktop.
if (screen.width >= 576 && screen.width < 1000) addEventListener("DOMContentLoaded", () =>
  document.querySelector("meta[name=viewport]")?.setAttribute("content", "width=1000"));

// viser sends only the last message of any 50 ms, so Enter waits, lest it displace the last key.
let settled = false;
addEventListener("submit", (event) => {
  if (settled) return;
  event.preventDefault();
  event.stopPropagation();
  const form = event.target;
  setTimeout(() => { settled = true; form.requestSubmit(); settled = false; }, 80);
}, true);

function choose(event) {
  const row = event.target.closest?.("[data-path]");
  const labels = row ? [...document.querySelectorAll("label")] : [];
  let near = labels.find((each) => each.textContent === "Find");
  while (near && !near.querySelector("input")) near = near.parentElement;
  const input = near?.querySelector("input");
  if (!input) return;
  const value = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  value.set.call(input, row.dataset.path);
  input.dispatchEvent(new Event("input", { bubbles: true }));
}
