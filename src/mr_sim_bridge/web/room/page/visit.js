// A visit to a room: joins the server's messages, the scene and the participant's controls.

import { Bodies } from "./bodies.js";
import { Hud } from "./hud.js";
import { Input } from "./input.js";
import { People } from "./people.js";
import { Pilot } from "./pilot.js";
import { Socket } from "./socket.js";
import { Stage } from "./stage.js";
import { Walker } from "./walker.js";

const UPDATE = 1000 / 30; // ms
const LONGEST_FRAME = 0.25; // seconds of movement, after a stall

export function enter(visit, remember, end) {
  const hud = new Hud(visit);
  const stage = new Stage(document.getElementById("view"));
  const bodies = new Bodies(stage.scene);
  const people = new People(stage.scene);
  const input = new Input(stage.renderer);
  const self = visit.role === "person" ? new Walker(stage, people) : new Pilot(stage, bodies, hud);
  let seated = false;

  const socket = new Socket(() => ({ type: "join", ...visit }), {
    welcome(welcome) {
      remember((visit.key = welcome.key));
      people.begin(welcome);
      self.begin(welcome);
      hud.welcome(welcome);
      seated = true;
    },
    scene({ bodies: described, light }) {
      bodies.replace(described);
      stage.shine(light);
    },
    people(message) {
      people.replace(message.people);
      hud.count(message.people.length);
    },
    poses(numbers) {
      people.read(numbers, bodies.read(numbers));
    },
    offset: ({ offset }) => self.offset.set(...offset, 0),
    mount: (mount) => self.mount(mount),
    status: (status) => hud.status(status),
    halt: ({ cause }) => hud.halt(cause),
    quiet: (seconds) => hud.quiet(seconds),
    lost(starting) {
      seated = false;
      hud.lost(starting);
    },
    ended: end,
  });

  hud.onLeave(() => {
    socket.offer({ type: "leave" });
    socket.close();
    end();
  });
  hud.offerHeadset(stage.renderer);

  // Commands go only while frames are drawn, so an operator whose picture stops stops the robot.
  let before = performance.now();
  let due = 0;
  stage.renderer.setAnimationLoop((_, frame) => {
    const now = performance.now();
    const seconds = Math.min((now - before) / 1000, LONGEST_FRAME);
    before = now;
    bodies.glide(seconds);
    if (seated) {
      const message = self.update(input.read(frame), seconds);
      if (message && now >= due) {
        due = Math.max(due + UPDATE, now);
        socket.offer(message);
      }
    }
    people.glide(seconds);
    stage.draw();
  });
}
