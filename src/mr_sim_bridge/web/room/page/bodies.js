// Everything in the world but the participants: walls, furniture and robots, known only by row.

import { glide, readPose, restPose } from "./axes.js";
import { build, discard, shadow } from "./shapes.js";

export class Bodies {
  #rows = [];

  constructor(scene) {
    this.scene = scene;
  }

  replace(described) {
    for (const row of this.#rows) [row.object, row.shadow].filter(Boolean).forEach(discard);
    this.#rows = described.map((body) => {
      const object = build(body.shapes);
      object.visible = !!body.pose;
      if (body.pose) readPose(object, body.pose);
      const row = { object, shadow: body.shadow ? shadow(body.shadow) : null, target: null };
      this.scene.add(...[object, row.shadow].filter(Boolean));
      return row;
    });
  }

  // The body in a row, if it is anywhere.
  placed(row) {
    const object = this.#rows[row]?.object;
    return object?.visible ? object : null;
  }

  // Takes the bodies' part of a frame, and returns where that ends.
  read(numbers) {
    const end = 1 + 8 * numbers[0];
    for (let at = 1; at < end; at += 8) {
      const row = this.#rows[numbers[at]];
      const appears = !row.target;
      row.object.visible = !Number.isNaN(numbers[at + 1]);
      row.target = row.object.visible ? readPose(row.target ?? restPose(), numbers, at + 1) : null;
      if (appears && row.target) readPose(row.object, numbers, at + 1);
    }
    return end;
  }

  glide(seconds) {
    for (const { object, shadow, target } of this.#rows) {
      if (target) glide(object, target, seconds);
      if (!shadow) continue;
      shadow.visible = object.visible;
      shadow.position.copy(object.position).setZ(0);
    }
  }
}
