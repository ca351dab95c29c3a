// Shows the start page, or goes straight back into the room after a reload.

import { chooseRoom } from "./lobby.js";

const given = new URLSearchParams(location.hash.slice(1));
for (const name of ["token", "robot"]) {
  if (given.has(name)) sessionStorage.setItem(name, given.get(name));
}
history.replaceState(null, "", location.pathname); // The token stays off the screen.
addEventListener("hashchange", () => location.reload());

const token = sessionStorage.getItem("token");
const problem = sessionStorage.getItem("problem");
sessionStorage.removeItem("problem");

const visit = JSON.parse(sessionStorage.getItem("visit")) ?? {
  ...(await chooseRoom(token, problem)),
  robot: sessionStorage.getItem("robot"),
};

function remember(key) {
  sessionStorage.setItem("visit", JSON.stringify({ ...visit, key }));
}

function end(reason) {
  sessionStorage.removeItem("visit");
  if (reason) sessionStorage.setItem("problem", reason);
  location.reload();
}

try {
  const { enter } = await import("./visit.js");
  enter({ ...visit, token }, remember, end);
} catch (error) {
  end(`The room cannot be shown. It needs WebGL 2. ${error.message}`);
}
