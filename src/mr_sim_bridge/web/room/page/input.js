// Reads a headset and its controllers, or a keyboard, a mouse and a touch screen, as one kind of value.

import { Vector3 } from "./vendor/three.module.js";
import { fromXR, restPose } from "./axes.js";
import { Stick } from "./stick.js";

const LEFT = new Vector3(0, 1, 0);
const PER_PIXEL = 0.004; // radians
const STEEPEST = 1.4; // radians
const DEAD_ZONE = 0.12;

export class Input {
  #keys = new Set();
  #stick = new Stick(document.getElementById("stick"));
  #centred = false;
  #dragged = 0;
  #pitch = 0;
  #jumped = true;

  constructor(renderer) {
    this.xr = renderer.xr;
    const canvas = renderer.domElement;
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey || event.altKey)) this.#keys.add(event.code);
    });
    addEventListener("keyup", (event) => this.#keys.delete(event.code));
    // A key that is let go in another window sends no event here.
    for (const name of ["blur", "contextmenu"]) addEventListener(name, () => this.#keys.clear());
    document.getElementById("gaze").addEventListener("click", () => (this.#centred = true));
    let last; // Not every browser gives a finger's movementX.
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      last = event;
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId) || event.pointerId !== last.pointerId) return;
      this.#dragged -= (event.clientX - last.clientX) * PER_PIXEL;
      const pitch = this.#pitch + (event.clientY - last.clientY) * PER_PIXEL;
      last = event;
      this.#pitch = Math.max(-STEEPEST, Math.min(STEEPEST, pitch));
    });
    const jump = () => (this.#jumped = true);
    this.xr.addEventListener("sessionend", jump);
    this.xr.addEventListener("sessionstart", () => {
      jump();
      this.xr.getReferenceSpace().addEventListener("reset", jump);
    });
  }

  // Poses are in the tracked space. `jumped` says that its origin has changed. The sticks `ahead`,
  // `aside` and `turn` go from -1 to 1, and `dragged` is in radians; left is positive.
  read(frame) {
    const state = frame ? this.#headset(frame) : this.#desk();
    if (!state) return null;
    const jumped = this.#jumped;
    this.#jumped = false;
    return { ahead: 0, aside: 0, turn: 0, dragged: 0, tracked: !!frame, jumped, ...state };
  }

  #desk() {
    const held = (...codes) => +codes.some((code) => this.#keys.has(code));
    const dragged = this.#dragged;
    const centre = held("KeyC") || this.#centred;
    this.#centred = false;
    const head = restPose();
    this.#dragged = 0;
    if (centre) this.#pitch = 0;
    head.quaternion.setFromAxisAngle(LEFT, this.#pitch);
    return {
      head,
      dragged,
      centre,
      ahead: held("KeyW", "ArrowUp") - held("KeyS", "ArrowDown") || beyondDeadZone(this.#stick.ahead),
      aside: held("KeyA") - held("KeyD"),
      turn: held("ArrowLeft", "KeyQ") - held("ArrowRight", "KeyE") || beyondDeadZone(this.#stick.turn),
    };
  }

  #headset(frame) {
    const space = this.xr.getReferenceSpace();
    const viewer = frame.getViewerPose(space);
    if (!viewer) return null;
    const state = { head: fromXR(viewer.transform) };
    const attended = frame.session.visibilityState === "visible";
    for (const { handedness, gripSpace, gamepad } of frame.session.inputSources) {
      if (handedness === "none") continue;
      const grip = gripSpace && frame.getPose(gripSpace, space);
      if (grip) state[handedness] = fromXR(grip.transform);
      if (!(gamepad && attended)) continue;
      const [x = 0, y = 0] = gamepad.axes.slice(-2).map(beyondDeadZone);
      Object.assign(state, handedness === "left" ? { aside: -x, ahead: -y } : { turn: -x });
    }
    return state;
  }
}

function beyondDeadZone(value) {
  return Math.sign(value) * Math.max(0, (Math.abs(value) - DEAD_ZONE) / (1 - DEAD_ZONE));
}
