// Draws each [data-figures] group from the server's Plotly figures, and then says "plots:drawn".

import { wallClock, withWallClock } from "./axes.js";

const CONFIG = { responsive: true, displayModeBar: false, showTips: false };
const started = new WeakSet();
const plotsOf = (group) => [...group.querySelectorAll("[data-plot]")];
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
let library = null;
let ahead = {}; // the next alarm's figures. They are in this page alone, so signing out ends them.

// Plotly is large, so it comes only once there is something to draw, and beside the figures.
function loadPlotly() {
  return (library ??= new Promise((done) => {
    const src = new URL("../plotly/plotly.min.js", import.meta.url);
    const [onload, onerror] = [() => done(true), () => done((library = null))];
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  }));
}

async function fetchFigures(url) {
  try {
    const response = await fetch(url);
    return response.ok && !response.redirected ? await response.json() : null;
  } catch {
    return null;
  }
}

function fetchAhead() {
  const path = document.querySelector("[data-next-figures]")?.dataset.nextFigures;
  const url = path && new URL(path, location.href).href;
  if (url && url !== ahead.url) ahead = { url, figures: fetchFigures(url) };
}

async function draw(group) {
  const url = new URL(group.dataset.figures, location.href);
  for (const [end, time] of Object.entries(group.zoom ?? {})) url.searchParams.set(end, time);
  const turn = (group.turn = Symbol());
  const loaded = loadPlotly();
  const figures = (url.href === ahead.url && (await ahead.figures)) || (await fetchFigures(url));
  if (!figures || !(await loaded)) return started.delete(group); // the next refresh tries again
  if (!document.hidden) await painted(); // the words need not wait for the pictures
  for (const plot of plotsOf(group)) {
    if (turn !== group.turn || !group.isConnected) return; // a later zoom or page has overtaken it
    await drawOne(plot, withWallClock(figures[plot.dataset.plot]), group);
  }
  group.dataset.drawn = "";
  group.dispatchEvent(new Event("plots:drawn", { bubbles: true }));
  fetchAhead();
}

async function drawOne(plot, { data, layout }, group) {
  const { color, fontFamily } = getComputedStyle(plot);
  const first = !plot.data;
  const zoomsItself = "zooms" in group.dataset || layout.meta?.origin !== undefined;
  if (layout.meta?.height_px) plot.style.height = `${layout.meta.height_px}px`;
  if (layout.meta?.aspect) plot.style.aspectRatio = layout.meta.aspect;
  const lettered = data.map((trace) => ({ insidetextfont: { color }, ...trace }));
  await Plotly.react(plot, lettered, {
    ...layout,
    font: { color, family: fontFamily, size: 12 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    // On a touch screen a drag should scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  }, { ...CONFIG, doubleClick: zoomsItself ? false : "reset" });
  if (first && "zooms" in group.dataset) followZoom(plot, group);
  if (first && layout.meta?.links) {
    plot.on("plotly_click", ({ points }) => location.assign(points[0].customdata));
  }
}

// A timeline holds only as much detail as it can show, so a closer look asks the server for more.
// The form that data-zooms names, if any, takes the time shown.
function followZoom(plot, group) {
  const form = document.getElementById(group.dataset.zooms);
  const show = async (zoom) => {
    group.zoom = zoom;
    await draw(group);
    const [start, end] = plot.layout.xaxis.range.map((time) => wallClock(time));
    if (form) [form.elements.start.value, form.elements.end.value] = [start, end];
  };
  plot.on("plotly_doubleclick", () => show(null));
  plot.on("plotly_relayout", ({ "xaxis.range[0]": start, "xaxis.range[1]": end }) => {
    if (start && end) show({ start: wallClock(start), end: wallClock(end) });
  });
}

function startNew() {
  if (document.querySelector(".evidence.expected")) loadPlotly();
  for (const group of document.querySelectorAll("[data-figures]")) {
    if (!started.has(group) || ("redraw" in group.dataset && !group.zoom)) draw(group);
    started.add(group);
  }
  if (!document.querySelector("[data-figures]:not([data-drawn])")) fetchAhead();
}

document.addEventListener("live:refreshed", startNew);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  document.querySelectorAll("[data-figures]").forEach(draw);
});
startNew();
