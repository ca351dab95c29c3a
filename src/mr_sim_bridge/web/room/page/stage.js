// The renderer, the camera, the light and the floor.

import * as THREE from "./vendor/three.module.js";
import { FROM_XR, TO_XR, UP } from "./axes.js";

const SKY = 0xe3eaf2;
const FLOOR = 400; // metres across; it follows the camera by whole tiles, each of a metre

export class Stage {
  scene = new THREE.Scene();
  rig = new THREE.Group(); // the tracked space
  #camera = new THREE.PerspectiveCamera(62, 1, 0.08, 300);
  #sun = new THREE.DirectionalLight(0xfffaf2, 1.25);
  #floor = floor();

  constructor(canvas) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.xr.enabled = true;
    const axes = new THREE.Group();
    axes.quaternion.copy(FROM_XR);
    this.rig.add(axes.add(this.#camera));
    const sky = new THREE.HemisphereLight(0xffffff, 0xdcd9d4, 2.3);
    sky.position.copy(UP);
    const fill = new THREE.DirectionalLight(0xeef4ff, 0.9); // so that no two walls are one shade
    fill.position.set(-1, -0.35, 0);
    this.scene.add(this.rig, sky, fill, this.#sun, this.#floor);
    this.scene.background = new THREE.Color(SKY);
    this.scene.fog = new THREE.Fog(SKY, 0, 110);
    addEventListener("resize", () => this.#resize());
    this.renderer.xr.addEventListener("sessionend", () => this.#resize());
    this.#resize();
  }

  shine(direction) {
    this.#sun.position.fromArray(direction).negate();
  }

  // Puts the tracked space in the room. A headset places the camera within it by itself.
  look(origin, turn, { head, tracked }) {
    this.rig.position.copy(origin);
    this.rig.quaternion.copy(turn);
    this.#floor.position.set(Math.round(origin.x), Math.round(origin.y), -0.005);
    if (tracked) return;
    this.#camera.position.copy(head.position).applyQuaternion(TO_XR);
    this.#camera.quaternion.copy(TO_XR).multiply(head.quaternion).multiply(FROM_XR);
  }

  draw() {
    this.renderer.render(this.scene, this.#camera);
  }

  #resize() {
    if (this.renderer.xr.isPresenting) return;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight, false);
    Object.assign(this.#camera, { fov: 62, aspect: innerWidth / innerHeight });
    this.#camera.updateProjectionMatrix();
  }
}

function floor() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#9ea3aa";
  pen.fillRect(0, 0, 256, 256);
  pen.fillStyle = "#b4b9bf";
  pen.fillRect(1, 1, 254, 254);
  const map = new THREE.CanvasTexture(canvas);
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  map.repeat.set(FLOOR, FLOOR);
  Object.assign(map, { colorSpace: THREE.SRGBColorSpace, anisotropy: 4 });
  const material = new THREE.MeshLambertMaterial({ map });
  // An odd count keeps its corners out of the plane of the eye, where clipping goes wrong.
  return new THREE.Mesh(new THREE.PlaneGeometry(FLOOR, FLOOR, 15, 15), material);
}
