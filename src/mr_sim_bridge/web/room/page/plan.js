// Draws a room from above, for the start page.

const MARGIN = 20; // pixels
const NEAREST = 2; // pixels for a centimetre
let shown;

// `plan` has x0 y0 x1 y1 of each edge, in centimetres.
export function showPlan(canvas, plan) {
  if (plan === shown) return;
  shown = plan;
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.clearRect(0, 0, canvas.width, canvas.height);
  if (!plan) return;
  const numbers = plan.split(" ").map(Number);
  const [across, along] = [0, 1].map((axis) => extent(numbers.filter((_, n) => n % 2 === axis)));
  const scale = Math.min(
    (canvas.width - 2 * MARGIN) / across.size,
    (canvas.height - 2 * MARGIN) / along.size,
    NEAREST,
  );
  const point = (at) => [
    canvas.width / 2 + (numbers[at] - across.middle) * scale,
    canvas.height / 2 - (numbers[at + 1] - along.middle) * scale,
  ];
  Object.assign(pen, { strokeStyle: "#8fc0f7", lineWidth: scale > 0.3 ? 3 : 1, lineCap: "square" });
  for (let at = 0; at < numbers.length; at += 4) {
    pen.beginPath(); // One path of a whole map's edges would take many seconds to stroke.
    pen.moveTo(...point(at));
    pen.lineTo(...point(at + 2));
    pen.stroke();
  }
}

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  return { middle: (low + high) / 2, size: high - low };
}
