// Never moves what someone is about to tap. A change that would is taken back, to be tried later.

const TAPPABLE = "a[href], button, summary, input, select, textarea";
const SLACK_PX = 6; // a smaller move misleads no finger
const NEAR_PX = 40;
const MOVING_MS = 1000; // a mouse that has just moved may be going anywhere
const RESTING_MS = 8000; // after that, it has only been left there
const TOUCHING_MS = 3000;
const REACTION_MS = 500; // a tap this soon after a move was meant for what was there before

let last = null; // the latest pointer event
let unsettled = { elements: [], until: 0 };

// Makes a change and says so, or undoes it.
export function steadily(change, undo) {
  const before = places();
  change();
  const after = places();
  const moved = (from, to) => [...from].filter(([key, was]) => hasMoved(was, to.get(key)));
  if (moved(before, after).some(([, { box }]) => isAimedAt(box))) {
    undo();
    return false;
  }
  // No one can see a finger coming, so for a moment those that have moved take no tap.
  const elements = moved(after, before).map(([, { element }]) => element);
  if (elements.length && matchMedia("(any-pointer: coarse)").matches) settle(elements);
  return true;
}

export function settle(elements) {
  unsettled = { elements, until: performance.now() + REACTION_MS };
}

export function forgetAim() {
  last = null;
}

function places() {
  const found = new Map();
  for (const element of document.querySelectorAll(`main :is(${TAPPABLE})`)) {
    const box = element.getBoundingClientRect();
    if (!box.width || box.bottom < 0 || box.top > innerHeight) continue;
    let key = element.id || element.href || element.name + element.textContent;
    while (found.has(key)) key += "'";
    found.set(key, { element, box });
  }
  return found;
}

function hasMoved({ box }, now) {
  return !now || Math.hypot(box.x - now.box.x, box.y - now.box.y) > SLACK_PX;
}

function isAimedAt(box) {
  if (!last) return false;
  const { timeStamp, pointerType, clientX: x, clientY: y } = last;
  const age = performance.now() - timeStamp;
  if (pointerType !== "mouse") return age < TOUCHING_MS;
  const distance = Math.max(box.left - x, x - box.right, box.top - y, y - box.bottom);
  return age < (distance < NEAR_PX ? RESTING_MS : MOVING_MS);
}

for (const type of ["pointermove", "pointerdown", "pointerup"]) {
  addEventListener(type, (event) => (last = event), { passive: true });
}

addEventListener("click", (event) => {
  const { elements, until } = unsettled;
  if (performance.now() < until && elements.some((element) => element.contains(event.target))) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });
