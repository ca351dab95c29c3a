// A person's own movement. The page goes where it likes, and the server's offset holds it back.

import { Vector3 } from "./vendor/three.module.js";
import { UP, headingOf, turnBy } from "./axes.js";

const PACE = 1.4; // m/s
const TURN_RATE = 2.0; // rad/s, by key
const SNAP = Math.PI / 6; // A smooth turn in a headset makes people ill.

export class Walker {
  offset = new Vector3();
  #place = new Vector3(); // of the head, on the floor, as if there were no walls
  #yaw = 0; // of the tracked space
  #heading = 0; // of the head
  #tracked = null; // where the head last was in the tracked space
  #snapped = false;

  constructor(stage, people) {
    this.stage = stage;
    this.people = people;
  }

  begin({ start: [x, y, heading], eyes }) {
    this.#place.set(x, y, 0);
    this.offset.set(0, 0, 0);
    this.#heading = heading;
    this.#tracked = null;
    this.eyes = eyes;
  }

  // Places the camera, and returns the message for the server.
  update(input, seconds) {
    if (!input) return null;
    if (!input.tracked) input.head.position.z = this.eyes;
    const tracked = input.head.position.clone().setZ(0);
    if (input.jumped || !this.#tracked) {
      this.#tracked = tracked;
      this.#yaw = this.#heading - headingOf(input.head.quaternion);
    }
    this.#place.add(tracked.clone().sub(this.#tracked).applyAxisAngle(UP, this.#yaw));
    this.#tracked = tracked;
    this.#yaw += input.dragged + this.#turn(input, seconds);
    this.#heading = this.#yaw + headingOf(input.head.quaternion);
    const step = new Vector3(input.ahead, input.aside, 0).clampLength(0, 1);
    this.#place.addScaledVector(step.applyAxisAngle(UP, this.#heading), PACE * seconds);

    const turn = turnBy(this.#yaw);
    const origin = this.#place.clone().sub(tracked.clone().applyQuaternion(turn));
    this.stage.look(origin.clone().add(this.offset), turn, input);
    this.people.showOwnHands(this.stage.rig, input);
    const inRoom = (pose) =>
      pose && [
        ...pose.position.clone().applyQuaternion(turn).add(origin),
        ...turn.clone().multiply(pose.quaternion),
      ];
    const [head, left, right] = [input.head, input.left, input.right].map(inRoom);
    return { type: "move", head, left, right };
  }

  #turn({ tracked, turn }, seconds) {
    if (!tracked) return turn * TURN_RATE * seconds;
    const before = this.#snapped;
    this.#snapped = Math.abs(turn) > (before ? 0.3 : 0.6);
    return this.#snapped && !before ? Math.sign(turn) * SNAP : 0;
  }
}
