// The room is in ROS's axes: x forward, y left, z up. WebXR and cameras have y up and z backward.

import { Matrix4, Quaternion, Vector3 } from "./vendor/three.module.js";

export const UP = new Vector3(0, 0, 1);
export const FROM_XR = new Quaternion().setFromRotationMatrix(
  new Matrix4().makeBasis(new Vector3(0, -1, 0), UP, new Vector3(-1, 0, 0)),
);
export const TO_XR = FROM_XR.clone().invert();
const SMOOTHING = 0.04; // seconds

export const restPose = () => ({ position: new Vector3(), quaternion: new Quaternion() });
export const turnBy = (yaw) => new Quaternion().setFromAxisAngle(UP, yaw);
export const wrap = (angle) => Math.atan2(Math.sin(angle), Math.cos(angle));
export const headingOf = ({ z, w }) => 2 * Math.atan2(z, w);

export function fromXR({ position, orientation: { x, y, z, w } }) {
  return {
    position: new Vector3().copy(position).applyQuaternion(FROM_XR),
    quaternion: new Quaternion(x, y, z, w).premultiply(FROM_XR).multiply(TO_XR).normalize(),
  };
}

export function readPose(pose, numbers, at = 0) {
  pose.position.fromArray(numbers, at);
  pose.quaternion.fromArray(numbers, at + 3);
  return pose;
}

// Moves an object towards a pose, to hide the steps between updates. Endless time puts it there.
export function glide(object, pose, seconds) {
  const share = 1 - Math.exp(-seconds / SMOOTHING);
  object.position.lerp(pose.position, share);
  object.quaternion.slerp(pose.quaternion, share);
}
