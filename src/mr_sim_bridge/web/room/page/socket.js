// The WebSocket to the server, which comes back by itself unless it was refused.

const ENDINGS = {
  4000: "The room refused the request.",
  4001: "You have joined from another tab.",
  4002: "This server needs a token. Open the whole link that you were given.",
};
const RETRY = 1000; // ms

export class Socket {
  #socket;
  #ended = false;

  // `greeting()` gives each connection's first message. `on` has a handler for each type of
  // message, and for `poses`, `lost` and `ended`.
  constructor(greeting, on) {
    this.greeting = greeting;
    this.on = on;
    this.#connect();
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

  #connect() {
    if (this.#ended) return;
    const socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
    let reason;
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.offer(this.greeting());
    socket.onmessage = ({ data }) => {
      if (typeof data !== "string") return this.on.poses(new Float32Array(data));
      const message = JSON.parse(data);
      if (message.type === "refused") reason = message.reason;
      else this.on[message.type]?.(message);
    };
    socket.onclose = ({ code }) => {
      if (this.#ended) return;
      if (code in ENDINGS) return this.on.ended(reason ?? ENDINGS[code]);
      if (code !== 1000) this.on.lost();
      setTimeout(() => this.#connect(), RETRY);
    };
  }
}
