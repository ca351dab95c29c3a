// The start page: a room, a role, a name, and consent.

import { showPlan } from "./plan.js";
import { Socket } from "./socket.js";

const $ = (id) => document.getElementById(id);
const form = $("join");
const LOST = "The server does not answer. Trying again…";
const plans = new Map();
let rooms = [];

export function chooseRoom(token, problem) {
  $("lobby").hidden = false;
  complain(problem);
  const lacking = () => !rooms.length || rooms.some((room) => !plans.has(room.name));
  const socket = new Socket(() => ({ type: "browse", token, plans: lacking() }), {
    rooms: list,
    lost: () => complain(LOST),
    ended: complain,
  });
  form.addEventListener("change", preview);
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      socket.close();
      $("lobby").hidden = true;
      const { room, role, name, record } = Object.fromEntries(new FormData(form));
      resolve({ room, role, name: name.toWellFormed?.() ?? name, record: record === "yes" });
    });
  });
}

function complain(text) {
  $("problem").hidden = !text;
  $("problem").textContent = text ?? "";
}

function list(listing) {
  if ($("problem").textContent === LOST) complain(null);
  const names = (all) => all.map((room) => room.name).join();
  if (names(rooms) !== names(listing.rooms)) {
    $("rooms").replaceChildren(...listing.rooms.map(choice));
  }
  rooms = listing.rooms;
  rooms.forEach((room, number) => {
    if (room.plan !== null) plans.set(room.name, room.plan);
    const label = $("rooms").children[number];
    const twin = rooms.some((other) => other !== room && other.title === room.title);
    label.querySelector("strong").textContent = twin ? `${room.title} (${room.name})` : room.title;
    label.querySelector("small").textContent = room.open ? occupancy(room.people) : "Starting…";
  });
  $("rate").textContent = often(listing.rate);
  preview();
}

function choice(room, number) {
  const label = $("room-choice").content.firstElementChild.cloneNode(true);
  Object.assign(label.querySelector("input"), { value: room.name, checked: number === 0 });
  return label;
}

function occupancy(people) {
  return people ? `${people} ${people === 1 ? "person" : "people"} inside` : "Open";
}

function often(rate) {
  if (rate < 1) return `every ${+(1 / rate).toFixed(1)} seconds`;
  return `${{ 1: "once", 2: "twice" }[rate] ?? `${rate} times`} a second`;
}

function preview() {
  const room = rooms.find((each) => each.name === new FormData(form).get("room"));
  $("enter").disabled = !room;
  if (!room) return;
  $("plan-title").textContent = room.title;
  showPlan($("plan"), plans.get(room.name) ?? "");
}
