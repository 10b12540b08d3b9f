// Small helpers for the document. Text only ever goes in as text.

export const find = (selector) => document.querySelector(selector);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const make = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);

/**
 * Give `parent` one child for each item, in order. A child stays with its key, so that a click or the focus
 * survives an update.
 */
export function keepChildren(parent, items, keyOf, create, update) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const children = items.map((item) => {
    const key = String(keyOf(item));
    const child = old.get(key) ?? create(item);
    old.delete(key);
    child.dataset.key = key;
    update(child, item);
    return child;
  });
  const focused = document.activeElement;
  for (const child of old.values()) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
  if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // a child that is moved loses it
}

export function setValue(control, value) {
  if (control.value !== String(value)) control.value = value;
}

export const fromTemplate = (selector) => find(selector).content.firstElementChild.cloneNode(true);

/** Fill a `dl` from pairs of a name and a text. */
export function fillList(list, pairs) {
  const create = () => {
    const pair = make("div");
    pair.append(make("dt"), make("dd"));
    return pair;
  };
  const fill = (pair, [name, text]) => {
    setText(pair.firstChild, name);
    setText(pair.lastChild, text);
  };
  keepChildren(list, pairs, ([name]) => name, create, fill);
}

/** Scroll only the list that holds `element`. `scrollIntoView` would move the whole page too. */
export function reveal(element, headingPx = 0) {
  const scroller = element.closest(".scroller");
  const [inner, outer] = [element, scroller].map((each) => each.getBoundingClientRect());
  scroller.scrollTop += Math.min(inner.top - outer.top - headingPx, 0) || Math.max(inner.bottom - outer.bottom, 0);
}

/** Make a long list one stop for Tab, in which the arrow keys move. Call the result after each update of it. */
export function oneTabStop(list, selector, headingPx = 0) {
  let current = null;
  const settle = () => {
    const items = [...list.querySelectorAll(selector)];
    if (!current?.isConnected) current = items[0];
    for (const item of items) item.tabIndex = item === current ? 0 : -1;
  };
  list.addEventListener("focusin", (event) => {
    current = event.target;
    settle();
  });
  list.addEventListener("keydown", (event) => {
    const items = [...list.querySelectorAll(selector)];
    const at = items.indexOf(event.target);
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: items.length - 1 }[event.key];
    if (to === undefined || event.shiftKey) return;
    event.preventDefault();
    items[to]?.focus({ preventScroll: true });
    reveal(current, headingPx);
  });
  return settle;
}

let noticeTimer = null;

/** A few words on what was just done, or could not be. */
export function notify(text) {
  const notice = find("#notice");
  setText(notice, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setText(notice, ""), 4000 + 60 * text.length);
}
