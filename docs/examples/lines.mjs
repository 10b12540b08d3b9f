// Print the tracked lines, and the SBL spectrum's peak, once a second.
// Usage: npm install zeromq @msgpack/msgpack && node lines.mjs [ENDPOINT]
import { decode } from "@msgpack/msgpack";
import { Subscriber } from "zeromq";

const socket = new Subscriber();
socket.subscribe("tonals/", "sbl/");
socket.connect(process.argv[2] ?? "tcp://127.0.0.1:5570");

for await (const [topic, payload] of socket) {
  const [kind, stream] = topic.toString().split("/");
  const message = decode(payload);
  if (message.seq % 20 !== 0) continue;
  if (kind === "tonals") {
    console.log(stream, message.end_s, "lines:", message.lines.map((line) => line.frequency_hz.toFixed(1)).join(" "));
  } else if (message.level_db.dtype === "<f4") {
    // Copied first, since a Float32Array needs aligned bytes.
    const levels = new Float32Array(new Uint8Array(message.level_db.data).buffer);
    const peak = levels.reduce((best, level, point) => (level > levels[best] ? point : best), 0);
    console.log(stream, message.end_s, "peak:", message.first_hz + peak * message.step_hz);
  }
}
