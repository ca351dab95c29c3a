// A stick on the screen, for a thumb. Up is ahead, and sideways turns.

const clamp = (value) => Math.max(-1, Math.min(1, value));

export class Stick {
  ahead = 0;
  turn = 0;

  constructor(pad) {
    const set = (ahead, turn) => {
      Object.assign(this, { ahead, turn });
      pad.firstElementChild.style.translate = `${-turn * 60}% ${-ahead * 60}%`;
    };
    const follow = (event) => {
      if (!pad.hasPointerCapture(event.pointerId)) return;
      const { x, y, width } = pad.getBoundingClientRect();
      const from = (corner, at) => clamp((corner + width / 2 - at) / (0.4 * width));
      set(from(y, event.clientY), from(x, event.clientX));
    };
    pad.addEventListener("pointerdown", (event) => {
      pad.setPointerCapture(event.pointerId);
      follow(event);
    });
    pad.addEventListener("pointermove", follow);
    for (const name of ["pointerup", "pointercancel"]) pad.addEventListener(name, () => set(0, 0));
    addEventListener("blur", () => set(0, 0));
  }
}
