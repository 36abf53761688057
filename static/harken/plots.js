// Draws each [data-figures] group from the server's Plotly figures, and feeds the players.

const CONFIG = { responsive: true, displayModeBar: false, showTips: false };
const started = new WeakSet();
const plotsOf = (group) => [...group.querySelectorAll("[data-plot]")];

async function draw(group) {
  const url = new URL(group.dataset.figures, location.href);
  for (const [end, time] of Object.entries(group.zoom ?? {})) url.searchParams.set(end, time);
  const turn = (group.turn = Symbol());
  const response = await fetch(url);
  if (!response.ok || response.redirected) return;
  const figures = await response.json();
  if (turn !== group.turn) return; // a later zoom has overtaken this one
  for (const plot of plotsOf(group)) {
    const { data, layout } = figures[plot.dataset.plot];
    const { color, fontFamily } = getComputedStyle(plot);
    const first = !plot.data;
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
    }, { ...CONFIG, doubleClick: "zooms" in group.dataset ? false : "reset" });
    if (first && "zooms" in group.dataset) followZoom(plot, group);
    if (first && layout.meta?.links) {
      plot.on("plotly_click", ({ points }) => location.assign(points[0].customdata));
    }
    if (first && layout.meta?.origin !== undefined) {
      plot.on("plotly_relayout", () => zoomAlike(plot, group));
    }
  }
}

// A timeline holds only as much detail as it can show, so a closer look asks the server for more.
// The form that data-zooms names, if any, takes the time shown.
function followZoom(plot, group) {
  const form = document.getElementById(group.dataset.zooms);
  const show = async (zoom) => {
    group.zoom = zoom;
    await draw(group);
    const [start, end] = plot.layout.xaxis.range.map(wallClock);
    if (form) [form.elements.start.value, form.elements.end.value] = [start, end];
  };
  plot.on("plotly_doubleclick", () => show(null));
  plot.on("plotly_relayout", ({ "xaxis.range[0]": start, "xaxis.range[1]": end }) => {
    if (start && end) show({ start: wallClock(start), end: wallClock(end) });
  });
}

// Plotly gives a time as milliseconds, or as text that is cut after its last digit other than zero.
function wallClock(time) {
  if (typeof time === "number") return new Date(time).toISOString().slice(0, 19);
  return (time + "0000-01-01 00:00:00".slice(time.length)).slice(0, 19).replace(" ", "T");
}

// Zooming one picture zooms those beside it. Time is counted from each picture's own start.
function zoomAlike(source, group) {
  if (group.zooming) return;
  const [left, right] = source.layout.xaxis.range;
  group.querySelector("[data-close-up]")?.setAttribute("aria-pressed", right - left < 0.99);
  group.zooming = true;
  const start = (plot) => plot.layout.meta.origin;
  const zooms = plotsOf(group).filter((plot) => plot !== source).map((plot) =>
    Plotly.relayout(plot, {
      "xaxis.range": source.layout.xaxis.range.map((s) => s - start(source) + start(plot)),
      "yaxis.range": [...source.layout.yaxis.range],
    }));
  Promise.allSettled(zooms).then(() => (group.zooming = false));
}

// A finger cannot drag out a box, so a button zooms to the worst place on a photo, and back.
addEventListener("click", ({ target: button }) => {
  if (!button.matches("[data-close-up]")) return;
  const plot = button.closest("[data-figures]").querySelector("[data-plot=signal]");
  if (!plot.layout) return;
  const [x, y] = button.ariaPressed === "true" ? [[0, 1], [1, 0]] : plot.layout.meta.close_up;
  Plotly.relayout(plot, { "xaxis.range": [...x], "yaxis.range": [...y] });
});

// A blob can be played from any point, without the server having to answer range requests.
async function feed(audio) {
  audio.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
  });
  const response = await fetch(audio.dataset.sound);
  if (response.ok) audio.src = URL.createObjectURL(await response.blob());
}

function startNew() {
  for (const group of document.querySelectorAll("[data-figures]")) {
    if (!started.has(group) || ("redraw" in group.dataset && !group.zoom)) draw(group);
    started.add(group);
  }
  for (const audio of document.querySelectorAll("[data-sound]")) {
    if (!started.has(audio)) feed(audio);
    started.add(audio);
  }
}

document.addEventListener("live:refreshed", startNew);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  document.querySelectorAll("[data-figures]").forEach(draw);
});
startNew();
