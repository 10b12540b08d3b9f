// The conversation with the server: one question at a time, and a new connection whenever it breaks.

const ASK_EVERY_MS = 50;
const HIDDEN_EVERY_MS = 2000;
const RETRY_MS = 1000;
const LATE_MS = 6000;
const GIVE_UP_MS = 20_000;

/** `ask()` returns a question and the function that takes its answer. `onLost()` is called while none comes. */
export function converse(ask, onLost) {
  const socket = new WebSocket(new URL("feed", location.href.replace(/^http/, "ws")));
  let timers = [];
  const schedule = (...plans) => {
    timers.forEach(clearTimeout);
    timers = plans.map(([action, ms]) => setTimeout(action, ms));
  };
  const restart = () => {
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
    onLost();
    schedule([() => converse(ask, onLost), RETRY_MS]);
  };
  const watch = () => schedule([onLost, LATE_MS], [restart, GIVE_UP_MS]);
  const next = () => {
    const asked = performance.now();
    const [question, take] = ask();
    socket.onmessage = (event) => {
      schedule([next, asked + (document.hidden ? HIDDEN_EVERY_MS : ASK_EVERY_MS) - performance.now()]);
      take(JSON.parse(event.data));
    };
    watch();
    socket.send(JSON.stringify(question));
  };
  socket.onopen = next;
  socket.onclose = restart;
  watch();
}
