// Turns the server's shapes into things to draw. A body's primitives become one draw call.

import * as THREE from "./vendor/three.module.js";
import { readPose } from "./axes.js";

const upright = (geometry) => geometry.rotateX(Math.PI / 2);
const PRIMITIVES = {
  box: ([x, y, z]) => new THREE.BoxGeometry(2 * x, 2 * y, 2 * z),
  sphere: ([radius]) => new THREE.SphereGeometry(radius, 20, 12),
  cylinder: ([radius, , z]) => upright(new THREE.CylinderGeometry(radius, radius, 2 * z, 28)),
  capsule: ([radius, , z]) => upright(new THREE.CapsuleGeometry(radius, 2 * z, 6, 18)),
};
const files = new Map();
let blot;

export const colourOf = ([r, g, b]) => new THREE.Color().setRGB(r, g, b, THREE.SRGBColorSpace);

export function build(shapes) {
  const group = new THREE.Group();
  const primitives = shapes.filter((shape) => !shape.mesh);
  for (const opacity of new Set(primitives.map((shape) => shape.colour[3]))) {
    const geometry = merged(primitives.filter((shape) => shape.colour[3] === opacity));
    group.add(new THREE.Mesh(geometry, material(opacity, { vertexColors: true })));
  }
  for (const shape of shapes.filter((shape) => shape.mesh)) {
    loadMesh(shape).then((mesh) => group.add(mesh), console.error);
  }
  return group;
}

// A soft dark patch on the floor, which costs far less than a shadow map.
export function shadow(radius) {
  if (!blot) {
    const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
    const pen = canvas.getContext("2d");
    pen.fillStyle = pen.createRadialGradient(32, 32, 8, 32, 32, 32);
    pen.fillStyle.addColorStop(0, "#00000066");
    pen.fillStyle.addColorStop(1, "#00000000");
    pen.fillRect(0, 0, 64, 64);
    blot = new THREE.CanvasTexture(canvas);
  }
  const geometry = new THREE.PlaneGeometry(3 * radius, 3 * radius).translate(0, 0, 0.015);
  const paint = new THREE.MeshBasicMaterial({ map: blot, transparent: true, depthWrite: false });
  return new THREE.Mesh(geometry, paint);
}

export function discard(object) {
  object.removeFromParent();
  object.traverse((part) => {
    if (part.isMesh) part.geometry.dispose();
    if (part.material?.map !== blot) part.material?.map?.dispose();
    part.material?.dispose();
  });
}

function material(opacity, options) {
  return new THREE.MeshLambertMaterial({ opacity, transparent: opacity < 1, ...options });
}

function merged(shapes) {
  const [position, normal, color, index] = [[], [], [], []];
  for (const shape of shapes) {
    const place = readPose(new THREE.Object3D(), shape.pose);
    place.updateMatrix();
    const part = PRIMITIVES[shape.kind](shape.half).applyMatrix4(place.matrix);
    const { r, g, b } = colourOf(shape.colour);
    const first = position.length / 3;
    for (const corner of part.index.array) index.push(first + corner);
    position.push(...part.attributes.position.array);
    normal.push(...part.attributes.normal.array);
    for (let n = 0; n < part.attributes.position.count; n++) color.push(r, g, b);
  }
  const geometry = new THREE.BufferGeometry().setIndex(index);
  for (const [name, values] of Object.entries({ position, normal, color })) {
    geometry.setAttribute(name, new THREE.Float32BufferAttribute(values, 3));
  }
  return geometry;
}

async function download(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name}: ${response.statusText}`);
  return response.arrayBuffer();
}

async function loadMesh(shape) {
  if (!files.has(shape.mesh)) files.set(shape.mesh, download(shape.mesh));
  const data = await files.get(shape.mesh);
  const geometry = new THREE.BufferGeometry();
  geometry.setIndex(new THREE.BufferAttribute(new Uint32Array(data, 0, 3 * shape.faces), 1));
  let offset = 12 * shape.faces;
  const take = (name, size, convert = (values) => values) => {
    const values = new Float32Array(data, offset, size * shape.vertices);
    geometry.setAttribute(name, new THREE.BufferAttribute(convert(values), size));
    offset += values.byteLength;
  };
  take("position", 3);
  if (shape.uv) take("uv", 2);
  if (shape.colours) take("color", 3, (values) => values.map((value) => value ** 2.2));
  const options = { color: colourOf(shape.colour), vertexColors: shape.colours };
  if (shape.texture) {
    options.map = await new THREE.TextureLoader().loadAsync(shape.texture);
    options.map.colorSpace = THREE.SRGBColorSpace;
    options.map.wrapS = options.map.wrapT = THREE.RepeatWrapping;
  }
  const paint = material(shape.colour[3], { ...options, flatShading: true, side: THREE.DoubleSide });
  return readPose(new THREE.Mesh(geometry, paint), shape.pose);
}
