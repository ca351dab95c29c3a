// The other participants' avatars, and your own hands.

import * as THREE from "./vendor/three.module.js";
import { UP, glide, readPose, restPose } from "./axes.js";
import { build, colourOf, discard, shadow } from "./shapes.js";

const [HEAD, LEFT_HAND, RIGHT_HAND, TORSO] = [0, 1, 2, 3];

export class People {
  #avatars = new Map();
  #hands = {};

  constructor(scene) {
    this.scene = scene;
  }

  begin({ number, avatar }) {
    this.replace([]);
    this.own = number;
    this.parts = avatar;
  }

  replace(people) {
    for (const [number, avatar] of this.#avatars) {
      if (people.some((person) => person.number === number)) continue;
      discard(avatar.body);
      this.#avatars.delete(number);
    }
    for (const person of people) {
      if (person.number === this.own || this.#avatars.has(person.number)) continue;
      const avatar = new Avatar(this.parts, person);
      this.#avatars.set(person.number, avatar);
      this.scene.add(avatar.body);
    }
  }

  read(numbers, start) {
    for (let at = start; at < numbers.length; at += 8 + 7 * this.parts.length) {
      this.#avatars.get(numbers[at])?.read(numbers, at + 1);
    }
  }

  glide(seconds) {
    for (const avatar of this.#avatars.values()) avatar.glide(seconds);
  }

  showOwnHands(rig, input) {
    for (const side of ["left", "right"]) {
      if (!this.#hands[side]) rig.add((this.#hands[side] = build(this.parts[LEFT_HAND])));
      this.#hands[side].visible = !!input[side];
      if (input[side]) glide(this.#hands[side], input[side], Infinity);
    }
  }
}

class Avatar {
  body = new THREE.Group();

  constructor(parts, { name, colour }) {
    const white = (shape) => shape.colour.every((value) => value === 1);
    const dressed = (shape) => (white(shape) ? { ...shape, colour: [...colour, 1] } : shape);
    this.parts = parts.map((shapes) => build(shapes.map(dressed)));
    this.targets = [this.body, ...this.parts].map(restPose);
    this.arms = [arm(colour), arm(colour)];
    this.label = name ? label(name) : new THREE.Group();
    this.body.add(...this.parts, ...this.arms, this.label, shadow(0.28));
    this.body.visible = false;
  }

  read(numbers, at) {
    this.targets.forEach((target, n) => readPose(target, numbers, at + 7 * n));
    if (!this.body.visible) this.glide(Infinity);
    this.body.visible = true;
  }

  glide(seconds) {
    [this.body, ...this.parts].forEach((part, n) => glide(part, this.targets[n], seconds));
    this.label.position.copy(this.parts[HEAD].position).addScaledVector(UP, 0.3);
    [LEFT_HAND, RIGHT_HAND].forEach((hand, n) => {
      const shoulder = new THREE.Vector3(0, n ? -0.18 : 0.18, -0.1).add(this.parts[TORSO].position);
      const reach = this.parts[hand].position.clone().sub(shoulder);
      this.arms[n].position.copy(shoulder);
      this.arms[n].scale.z = Math.max(reach.length(), 0.01) / 0.6;
      this.arms[n].quaternion.setFromUnitVectors(UP, reach.normalize());
    });
  }
}

// From its origin, 0.6 m along z.
function arm(colour) {
  const geometry = new THREE.CapsuleGeometry(0.046, 0.52, 4, 12);
  geometry.rotateX(Math.PI / 2).translate(0, 0, 0.27);
  return new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ color: colourOf(colour) }));
}

function label(name) {
  const canvas = document.createElement("canvas");
  const pen = canvas.getContext("2d");
  const font = "600 40px Inter, system-ui, sans-serif";
  pen.font = font;
  const width = Math.min(Math.ceil(pen.measureText(name).width), 560) + 52;
  Object.assign(canvas, { width, height: 68 });
  pen.fillStyle = "#16202ee0";
  pen.roundRect(0, 0, width, 68, 34);
  pen.fill();
  Object.assign(pen, { font, fillStyle: "white", textAlign: "center", textBaseline: "middle" });
  pen.fillText(name, width / 2, 36, 560);
  const map = new THREE.CanvasTexture(canvas);
  map.colorSpace = THREE.SRGBColorSpace;
  const sprite = new THREE.Sprite(new THREE.SpriteMaterial({ map }));
  sprite.scale.set((0.15 * width) / 68, 0.15, 1);
  return sprite;
}
