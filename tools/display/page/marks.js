// Marking a vessel or a track as right or wrong, with a label and a note. Each change is saved as it is made.

import { find, fromTemplate, setText, setValue } from "./dom.js";
import { order } from "./link.js";
import { change, feed, view } from "./state.js";

const TYPING_MS = 500;
const RETRY_MS = 3000;
const UNMARKED = { mark: null, label: "", note: "" };

const drafts = new Map(); // what the server does not have yet
let timer = null;
let saving = Promise.resolve();

const keyOf = (subject, number) => `${feed.run} ${subject} ${number}`;

export const markOf = (subject, number) =>
  drafts.get(keyOf(subject, number))?.fields ?? feed.marks[`${subject} ${number}`] ?? UNMARKED;

async function saveDrafts() {
  for (const [key, draft] of [...drafts]) {
    try {
      const marks = await (await order("mark", draft.fields)).json();
      if (draft.fields.run === feed.run) feed.marks = marks;
      if (drafts.get(key) === draft) drafts.delete(key);
    } catch (error) {
      draft.fault = `Not saved${error.mayPass ? " yet" : ""}: ${error.message}.`;
      if (error.mayPass) saveIn(RETRY_MS);
    }
  }
  feed.detailsVersion += 1;
  change();
}

function saveIn(ms) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    saving = saving.then(saveDrafts);
  }, ms);
}

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

class MarkForm {
  #number = null;

  constructor(subject, place) {
    const element = fromTemplate("#mark-template");
    const [label, note] = element.querySelectorAll("input, textarea");
    Object.assign(this, { subject, element, label, note, buttons: element.querySelectorAll("button") });
    find(place).replaceWith(element);
    for (const button of this.buttons) button.onclick = () => this.toggle(button.value);
    label.oninput = () => this.#edit({ label: label.value }, TYPING_MS);
    note.oninput = () => this.#edit({ note: note.value }, TYPING_MS);
  }

  toggle(verdict) {
    this.#edit({ mark: markOf(this.subject, this.#number).mark === verdict ? null : verdict }, 0);
  }

  #edit(changed, delayMs) {
    const [subject, number] = [this.subject, this.#number];
    if (number === null || !feed.is_stored) return;
    const fields = { ...markOf(subject, number), ...changed, stream: view.stream, run: feed.run, subject, number };
    drafts.set(keyOf(subject, number), { fields, fault: null });
    saveIn(delayMs);
    change();
  }

  /** `number` is null for none. */
  show(number) {
    const isNew = number !== this.#number;
    this.#number = number;
    this.element.hidden = number === null;
    this.element.disabled = !feed.is_stored;
    const [marked, draft] = [markOf(this.subject, number), drafts.get(keyOf(this.subject, number))];
    setText(this.element.querySelector("b"), this.subject === "track" ? `Track ${number}` : "Mark");
    this.element.ariaLabel = `Mark ${this.subject} ${number}`;
    for (const button of this.buttons) button.ariaPressed = button.value === marked.mark;
    for (const name of ["label", "note"]) {
      if (isNew || document.activeElement !== this[name]) setValue(this[name], marked[name]);
    }
    const status = this.element.querySelector("output");
    const saved = marked === UNMARKED ? "" : "Saved";
    status.className = draft?.fault ? "bad" : "";
    setText(status, !feed.is_stored ? "Marks need a run with --out." : draft ? (draft.fault ?? "Saving…") : saved);
  }
}

export const trackForm = new MarkForm("track", "#track-mark");
export const vesselForm = new MarkForm("vessel", "#vessel-mark");

/** Marks the picked track, else the vessel on the card. */
export function judge(verdict) {
  const [form, number] = view.selected === null ? [vesselForm, view.vessel] : [trackForm, view.selected];
  form.show(number); // the key may come before the page has been drawn again
  form.toggle(verdict);
}
