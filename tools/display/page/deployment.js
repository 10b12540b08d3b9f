// The long-term charts of the whole deployment. A click on one shows that time.

import { find, fromTemplate, setText } from "./dom.js";
import { order } from "./link.js";
import { change, clamp, enterRun, feed } from "./state.js";
import { showSpan } from "./time.js";

const SHOWN_SHARE = 1 / 50; // of a run, around the time that was clicked

const dialog = find("#deployment");
const [status, charts] = [dialog.querySelector("output"), dialog.querySelector(".scroller")];

function goTo(runs, share) {
  const apart = ({ across }) => Math.abs(clamp(share, ...across) - share);
  const [{ run, across, span_s: spanS }] = runs.toSorted((a, b) => apart(a) - apart(b));
  const lengthS = spanS[1] - spanS[0];
  const timeS = spanS[0] + (lengthS * (clamp(share, ...across) - across[0])) / (across[1] - across[0]);
  if (run === feed.run) showSpan(timeS - (SHOWN_SHARE * lengthS) / 2, timeS + (SHOWN_SHARE * lengthS) / 2);
  else {
    enterRun(null, run);
    change({ endS: timeS });
  }
  dialog.close();
}

function makeChart({ title, caption, image, runs }) {
  const figure = fromTemplate("#chart-template");
  const picture = Object.assign(figure.querySelector("img"), { src: image, alt: title });
  setText(figure.querySelector("h3"), title);
  setText(figure.querySelector("figcaption"), runs.length ? `${caption} Click to go there.` : caption);
  if (runs.length) {
    picture.className = "timed";
    picture.onclick = (event) => goTo(runs, event.offsetX / picture.clientWidth);
  }
  return figure;
}

find("#show-deployment").onclick = async () => {
  charts.replaceChildren();
  setText(status, "Drawing…");
  dialog.showModal();
  try {
    charts.replaceChildren(...(await (await order("deployment")).json()).map(makeChart));
    setText(status, "The command “hydrotone report” writes these to a file, with every passage.");
  } catch (error) {
    setText(status, `No charts: ${error.message}.`);
  }
};
dialog.querySelector("button").onclick = () => dialog.close();
