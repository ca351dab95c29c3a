// The WebSocket to the server, which comes back by itself unless it was refused.

const ENDINGS = {
  4000: "The room refused the request.",
  4001: "You have joined from another tab.",
  4002: "This server needs a token, and draws a new one when it restarts. Open its whole, latest link.",
};
const RETRY = 1000; // ms
const QUIET = 1700; // ms without a message, after which the page says so
const DEAD = 10000; // ms, after which it gives the connection up and makes another

export class Socket {
  #socket;
  #ended = false;
  #heard = performance.now();
  #watched = performance.now();

  // `greeting()` gives each connection's first message. `on` has a handler for each type of
  // message, and for `poses`, `lost`, `ended` and `quiet`, which gets the seconds of silence or 0.
  constructor(greeting, on) {
    this.greeting = greeting;
    this.on = on;
    this.#connect();
    setInterval(() => this.#watch(), 200);
  }

  // What cannot go at once is dropped: a pose or a command is no use later.
  offer(message) {
    if (this.#socket.readyState === WebSocket.OPEN && this.#socket.bufferedAmount < 2048) {
      this.#socket.send(JSON.stringify(message));
    }
  }

  close() {
    this.#ended = true;
    this.#socket.close();
  }

  // A server that hangs, or a network that fails, closes nothing.
  #watch() {
    const now = performance.now();
    const stalled = now - this.#watched > 1000; // Then messages may be waiting for this page.
    this.#watched = now;
    if (this.#ended || stalled) return;
    this.on.quiet?.(now - this.#heard > QUIET ? Math.round((now - this.#heard) / 1000) : 0);
    if (now - Math.max(this.#heard, this.began) < DEAD) return;
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.on.lost();
    this.#connect();
  }

  #connect() {
    if (this.#ended) return;
    const socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
    let reason;
    this.began = performance.now();
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.offer(this.greeting());
    socket.onmessage = ({ data }) => {
      this.#heard = performance.now();
      if (typeof data !== "string") return this.on.poses(new Float32Array(data));
      const message = JSON.parse(data);
      if (message.type === "refused") reason = message.reason;
      else this.on[message.type]?.(message);
    };
    socket.onclose = ({ code }) => {
      if (this.#ended) return;
      if (code in ENDINGS) {
        this.#ended = true;
        return this.on.ended(reason ?? ENDINGS[code]);
      }
      if (code !== 1000) this.on.lost(code === 1013);
      setTimeout(() => this.#connect(), RETRY);
    };
  }
}
