// The pictures of one piece of evidence zoom as one: by dragging, pinching, buttons or keys.
// The first picture that knows the worst place leads. Time is counted from each one's own start.

import { fromAxis, toAxis } from "./axes.js";

const STEP = 2;
const CLOSEST = 1 / 64; // of the whole
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ARROW_STEP = 0.25; // of what is shown
let byMouse = true; // Plotly takes one tap, or the end of a pinch, for a double click

const plotsOf = (group) => [...group.querySelectorAll(".js-plotly-plot")];
const leaderOf = (group) => plotsOf(group).find((plot) => plot.layout.meta?.worst);
const axesOf = ({ layout }) => (layout.yaxis.fixedrange ? ["xaxis"] : ["xaxis", "yaxis"]);
const originOf = (plot, axis) => (axis === "xaxis" ? plot.layout.meta.origin : 0);

// A view is a range for each axis that zooms.
function viewOf(plot) {
  const range = (axis) => plot.layout[axis].range.map((end) => fromAxis(end) - originOf(plot, axis));
  return axesOf(plot).map(range);
}

// Null is all of each picture. A view that comes while another is being drawn takes its place.
async function show(group, view) {
  group.view = view;
  group.classList.toggle("zoomed", Boolean(view));
  if (group.zooming) return;
  group.zooming = true;
  await new Promise(requestAnimationFrame);
  const shown = group.view;
  await Promise.allSettled(plotsOf(group).map((plot) => {
    const ranges = axesOf(plot).map((axis, place) => [
      `${axis}.range`,
      (shown ?? plot.whole)[place].map((end) => toAxis(end + originOf(plot, axis), plot.layout[axis])),
    ]);
    return Plotly.relayout(plot, Object.fromEntries(ranges));
  }));
  group.zooming = false;
  if (group.view !== shown) show(group, group.view);
}

// Scales a view about its middle, or about `middle`, and shifts it by shares of itself.
function move(group, { from, scale = 1, shift = [0, 0], middle = [] }) {
  const { whole } = leaderOf(group);
  const shares = [];
  const view = (from ?? group.view ?? whole).map(([low, high], axis) => {
    const [start, size] = [whole[axis][0], whole[axis][1] - whole[axis][0]];
    const share = (shares[axis] = clamp((scale * (high - low)) / size, CLOSEST, 1));
    const centre = ((middle[axis] ?? (low + high) / 2) - start) / size + shift[axis] * share;
    const edge = clamp(centre - share / 2, 0, 1 - share);
    return [start + edge * size, start + (edge + share) * size];
  });
  show(group, shares.every((share) => share > 0.99) ? null : view);
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

addEventListener("plots:drawn", ({ target: group }) => {
  if (!leaderOf(group)) return;
  for (const plot of plotsOf(group).filter(({ whole }) => !whole)) {
    plot.whole = viewOf(plot);
    plot.on("plotly_relayout", (changes) => {
      const dragged = Object.keys(changes).some((name) => name.includes(".range["));
      if (dragged) show(group, viewOf(plot));
    });
    plot.on("plotly_doubleclick", () => byMouse && show(group, null));
  }
  if (group.view) show(group, group.view);
});

addEventListener("click", ({ target: button }) => {
  const group = button.closest(".evidence");
  const leader = button.dataset.zoom && leaderOf(group);
  if (!leader?.whole) return;
  const worst = axesOf(leader).map((axis, n) => leader.layout.meta.worst[n] - originOf(leader, axis));
  if (button.dataset.zoom === "all") show(group, null);
  else if (button.dataset.zoom === "out") move(group, { scale: STEP });
  else move(group, { scale: 1 / STEP, middle: group.view && group.aimed ? [] : worst });
  group.aimed &&= Boolean(group.view);
});

// Until someone has moved the view themselves, zooming in closes on the worst place.
addEventListener("pointerdown", ({ target, pointerType }) => {
  byMouse = pointerType === "mouse";
  const group = target.closest(".plot")?.closest(".evidence");
  if (group) group.aimed = true;
});

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(key in ARROWS) || event.altKey || target.matches("input, textarea, select, audio")) return;
  const group = target.closest(".evidence") ?? document.querySelector("#evidence .evidence");
  if (!group?.view) return;
  const shift = ARROWS[key].map((way) => way * ARROW_STEP);
  if (shift[1] && group.view.length === 1) return; // readings move only in time
  event.preventDefault();
  group.aimed = true;
  move(group, { shift });
});

// Fingers: the places that they first touched stay beneath them.
let grip = null;

function fingers({ targetTouches, touches }, box) {
  const [first, second = first] = touches.length > 1 ? touches : targetTouches;
  const x = ((first.clientX + second.clientX) / 2 - box.left) / box.width;
  const y = (box.bottom - (first.clientY + second.clientY) / 2) / box.height;
  const apart = Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY);
  return { at: [x - 0.5, y - 0.5], apart };
}

function takeHold(event) {
  const plot = event.target.closest(".evidence .js-plotly-plot");
  grip = null;
  if (!plot?.whole || !event.targetTouches.length) return;
  const box = plot.querySelector(".nsewdrag").getBoundingClientRect();
  grip = { group: plot.closest(".evidence"), from: viewOf(plot), box, ...fingers(event, box) };
}

addEventListener("touchstart", takeHold, { capture: true, passive: true });
addEventListener("touchend", takeHold, { capture: true, passive: true });
addEventListener("touchmove", (event) => {
  if (!grip || !(grip.apart || grip.group.view)) return;
  const { at, apart } = fingers(event, grip.box);
  const scale = grip.apart && apart ? grip.apart / apart : 1;
  const shift = at.map((now, axis) => grip.at[axis] / scale - now);
  move(grip.group, { from: grip.from, scale, shift });
}, { capture: true, passive: true });
