// Draws each [data-figures] group from the server's Plotly figures, and feeds the players.

const CONFIG = { responsive: true, displayModeBar: false, doubleClick: "reset", showTips: false };
const started = new WeakSet();
const plotsOf = (group) => [...group.querySelectorAll("[data-plot]")];

async function draw(group) {
  const response = await fetch(group.dataset.figures);
  if (!response.ok || response.redirected) return;
  const figures = await response.json();
  for (const plot of plotsOf(group)) {
    const { data, layout } = figures[plot.dataset.plot];
    const { color, fontFamily } = getComputedStyle(plot);
    const first = !plot.data;
    await Plotly.react(plot, data, {
      ...layout,
      font: { color, family: fontFamily, size: 12 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      // On a touch screen a drag should scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    }, CONFIG);
    if (first) plot.on("plotly_relayout", () => zoomAlike(plot, group));
  }
}

// Zooming one picture zooms those beside it. Time is counted from each picture's own start.
function zoomAlike(source, group) {
  if (group.zooming) return;
  group.zooming = true;
  const start = (plot) => plot.layout.meta.start_s;
  const zooms = plotsOf(group).filter((plot) => plot !== source).map((plot) =>
    Plotly.relayout(plot, {
      "xaxis.range": source.layout.xaxis.range.map((s) => s - start(source) + start(plot)),
      "yaxis.range": [...source.layout.yaxis.range],
    }));
  Promise.allSettled(zooms).then(() => (group.zooming = false));
}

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
    if (!started.has(group) || "redraw" in group.dataset) draw(group);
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
