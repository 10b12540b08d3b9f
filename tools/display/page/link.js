// The conversation with the server: one question at a time, and a new connection whenever it breaks.

import { feed, view } from "./state.js";

const ASK_EVERY_MS = 50;
const HIDDEN_EVERY_MS = 2000;
const RETRY_MS = 1000;
const LATE_MS = 6000;
const GIVE_UP_MS = 20_000;

/** "refused" if the server is there but wants another token, and else "lost". */
async function whyLost() {
  const response = await fetch("./", { method: "HEAD", signal: AbortSignal.timeout(LATE_MS) }).catch(() => null);
  return response?.status === 401 ? "refused" : "lost";
}

/** `ask()` returns a question and the function that takes its answer. `onLost(why)` is called while none comes. */
export function converse(ask, onLost) {
  const socket = new WebSocket(new URL("feed", location.href.replace(/^http/, "ws")));
  let timers = [];
  const schedule = (...plans) => {
    timers.forEach(clearTimeout);
    timers = plans.map(([action, ms]) => setTimeout(action, ms));
  };
  const restart = async () => {
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
    schedule();
    onLost(await whyLost());
    schedule([() => converse(ask, onLost), RETRY_MS]);
  };
  const watch = () => schedule([() => onLost("lost"), LATE_MS], [restart, GIVE_UP_MS]);
  const next = () => {
    watch();
    if (socket.readyState !== WebSocket.OPEN) return; // it is closing, and `onclose` has yet to be called
    const asked = performance.now();
    const [question, take] = ask();
    socket.onmessage = (event) => {
      schedule([next, asked + (document.hidden ? HIDDEN_EVERY_MS : ASK_EVERY_MS) - performance.now()]);
      take(JSON.parse(event.data));
    };
    socket.send(JSON.stringify(question));
  };
  socket.onopen = next;
  socket.onclose = restart;
  watch();
}

/** Have something done with the run in view. An error has a message for the reader, and `mayPass` if a retry may do. */
export async function order(path, fields = {}) {
  const body = JSON.stringify({ stream: view.stream, run: feed.run, ...fields });
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body }).catch(() => null);
  if (response?.ok) return response;
  if (response && response.status !== 401) throw new Error(await response.text());
  const cause = response ? "the display wants another token" : "the display's server does not answer";
  throw Object.assign(new Error(cause), { mayPass: true });
}
