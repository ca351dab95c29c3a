// An operator, who rides at the robot's camera and looks round as through a 360° lens.

import { Vector3 } from "./vendor/three.module.js";
import { headingOf, turnBy, wrap } from "./axes.js";

const clamp = (value) => Math.max(-1, Math.min(1, value));

export class Pilot {
  #mount = { row: null };
  #yaw = 0; // of the tracked space, from the camera's axis
  #blind = false;

  constructor(stage, bodies, hud) {
    Object.assign(this, { stage, bodies, hud });
  }

  begin() {
    this.#yaw = 0;
  }

  mount(mount) {
    this.#mount = mount;
  }

  // Places the camera, and returns the message for the server.
  update(input) {
    const robot = this.bodies.placed(this.#mount.row);
    if (this.#blind !== !robot) {
      this.#blind = !robot;
      this.hud.warn("robot", robot ? null : "Waiting for your robot…");
    }
    if (!(input && robot)) return null;
    const [x, y, z, axis] = this.#mount.eye;
    const glance = headingOf(input.head.quaternion);
    this.#yaw = input.jumped || input.centre ? -glance : this.#yaw + input.dragged;

    const turn = turnBy(headingOf(robot.quaternion) + axis + this.#yaw);
    const eye = new Vector3(x, y, z).applyQuaternion(robot.quaternion).add(robot.position);
    this.stage.look(eye.sub(input.head.position.clone().applyQuaternion(turn)), turn, input);
    const look = wrap(axis + this.#yaw + glance);
    this.hud.gaze(look);
    return { type: "drive", ahead: clamp(input.ahead), turn: clamp(input.turn + input.aside), look };
  }
}
