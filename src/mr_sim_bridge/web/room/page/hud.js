// What lies over the picture: who and where you are, whether you are recorded, and what is wrong.

const $ = (id) => document.getElementById(id);

export class Hud {
  #troubles = new Map([["link", "Joining…"]]);

  constructor({ role, name, record }) {
    const operates = role === "operator";
    this.who = name || (operates ? "Operator" : "Visitor");
    this.record = record;
    $("room").hidden = false;
    $("verb").textContent = operates ? "drive" : "walk";
    $("centre").hidden = !operates;
    $("gaze").toggleAttribute("hidden", !operates);
    this.#badge(true);
    this.warn("world", null);
  }

  welcome({ title }) {
    $("title").textContent = title;
    document.title = `${title} · mr_sim`;
    this.warn("link", null);
  }

  count(people) {
    $("who").textContent = `${this.who} · ${people} ${people === 1 ? "person" : "people"} here`;
  }

  status({ world, log }) {
    this.warn("world", world ? null : "The world has stopped answering. Waiting for it…");
    this.#badge(log);
  }

  lost() {
    this.warn("link", "No connection to the room. Trying again…");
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
    $("notice").textContent = first ?? "";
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

  #badge(working) {
    const recorded = working ? "Recording" : "Recording has failed";
    $("recording").textContent = this.record ? recorded : "Not recorded";
    $("recording").classList.toggle("on", this.record && working);
  }
}
