// What lies over the picture: who and where you are, whether you are recorded, and what is wrong.

const $ = (id) => document.getElementById(id);

const HALTS = {
  waiting: "The session has not started. Your robot can move once it does.",
  paused: "Whoever runs the session has paused it. Your robot can move once they resume it.",
  held: "Whoever runs the session is holding the robots. Yours can move once they let go.",
  stuck:
    "Your robot is not moving: something is in its way, or its safety stop holds it. " +
    "Try backing or turning. If that fails, ask whoever runs the session to let it go.",
};

export class Hud {
  #troubles = new Map([["link", "Joining…"], ["quiet", null], ["world", null]]);
  #logging = true;

  constructor({ role, name, record }) {
    const operates = role === "operator";
    this.who = name || (operates ? "Operator" : "Visitor");
    this.record = record;
    $("room").hidden = false;
    $("verb").textContent = operates ? "drive" : "walk";
    $("centre").hidden = !operates;
    $("gaze").toggleAttribute("hidden", !operates);
    this.warn("world", null);
  }

  welcome({ title }) {
    $("title").textContent = title;
    document.title = `${title} · mr_sim`;
    this.warn("link", null);
    this.halt("");
  }

  count(people) {
    $("who").textContent = `${this.who} · ${people} ${people === 1 ? "person" : "people"} here`;
  }

  status({ world, log }) {
    this.#logging = log;
    this.warn("world", world ? null : "The world has stopped answering. Waiting for it…");
  }

  halt(cause) {
    this.warn("halt", HALTS[cause] ?? null);
  }

  quiet(seconds) {
    const text = `The room's server has been silent for ${seconds} s. Nothing here is live.`;
    this.warn("quiet", seconds ? text : null);
  }

  lost(starting) {
    const what = starting ? "The room is starting." : "No connection to the room.";
    this.warn("link", `${what} Nothing here is live. You will rejoin by yourself…`);
  }

  // `look` is in radians, left of the robot's heading.
  gaze(look) {
    const turn = `rotate(${Math.round((-look * 180) / Math.PI)})`;
    if ($("cone").getAttribute("transform") !== turn) $("cone").setAttribute("transform", turn);
  }

  warn(cause, text) {
    this.#troubles.set(cause, text);
    const first = [...this.#troubles.values()].find(Boolean);
    $("notice").hidden = !first;
    if ($("notice").textContent !== (first ?? "")) $("notice").textContent = first ?? "";
    const linked = !(this.#troubles.get("link") || this.#troubles.get("quiet"));
    $("room").classList.toggle("stale", !linked || !!this.#troubles.get("world"));
    this.#badge(linked);
  }

  onLeave(leave) {
    $("leave").onclick = leave;
  }

  async offerHeadset(renderer) {
    if (!(await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false))) return;
    const button = $("headset");
    button.hidden = false;
    renderer.xr.addEventListener("sessionstart", () => (button.textContent = "Leave VR"));
    renderer.xr.addEventListener("sessionend", () => (button.textContent = "Enter VR"));
    button.onclick = async () => {
      if (renderer.xr.isPresenting) return renderer.xr.getSession().end();
      try {
        const wanted = { requiredFeatures: ["local-floor"], optionalFeatures: ["hand-tracking"] };
        await renderer.xr.setSession(await navigator.xr.requestSession("immersive-vr", wanted));
      } catch (error) {
        this.warn("headset", `The headset did not start: ${error.message}`);
        setTimeout(() => this.warn("headset", null), 6000);
      }
    };
  }

  #badge(linked) {
    const recorded = this.#logging ? "Recording" : "Recording has failed";
    const text = !this.record ? "Not recorded" : linked ? recorded : "Recording is interrupted";
    if ($("recording").textContent !== text) $("recording").textContent = text;
    $("recording").classList.toggle("on", text === "Recording");
  }
}
