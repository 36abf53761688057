// The players beneath the pictures of sound: a cursor that follows them, seeking, and the band alone.

const SLIP_PX = 6; // a press that moves further is a drag, not a tap
const started = new WeakSet();
const playersOf = (group) => [...group.querySelectorAll("audio")];
const isHealthy = (element) => (element.dataset.of ?? element.dataset.plot) === "healthy";
const blobs = new Map(); // by player

// A blob can be played from any point, without the server having to answer range requests.
async function feed(audio, query = "") {
  started.add(audio);
  const turn = (audio.turn = Symbol());
  const response = await fetch(audio.dataset.sound + query).catch(() => null);
  const sound = response?.ok && !response.redirected && (await response.blob());
  if (turn !== audio.turn || !sound) return Boolean(sound);
  const { currentTime, paused, ended } = audio;
  URL.revokeObjectURL(blobs.get(audio));
  blobs.set(audio, (audio.src = URL.createObjectURL(sound)));
  audio.currentTime = ended ? 0 : currentTime;
  if (!paused) play(audio);
  return true;
}

// A browser may refuse, or another sound may come first. The player then shows that it is paused.
const play = (audio) => audio.play().catch(() => {});

function feedNew(selector) {
  for (const [audio, blob] of blobs) {
    if (!audio.isConnected && blobs.delete(audio)) URL.revokeObjectURL(blob);
  }
  for (const audio of document.querySelectorAll(selector)) if (!started.has(audio)) feed(audio);
}

// The healthy clip has its own picture. Every other one is of this clip.
function point(audio) {
  for (const plot of audio.closest(".evidence").querySelectorAll(".js-plotly-plot")) {
    if (isHealthy(plot) !== isHealthy(audio)) continue;
    const { xaxis: { range: [left, right] }, margin, meta } = plot.layout;
    const share = (meta.origin + audio.currentTime - left) / (right - left);
    plot.cursor ??= plot.appendChild(Object.assign(document.createElement("i"), { className: "cursor" }));
    plot.cursor.hidden = !audio.currentTime || audio.ended || share < 0 || share > 1;
    Object.assign(plot.cursor.style, {
      left: `calc(${margin.l}px + ${share} * (100% - ${margin.l + margin.r}px))`,
      top: `${margin.t}px`,
      bottom: `${margin.b}px`,
    });
  }
}

function follow(audio) {
  if (!audio.isConnected) return;
  point(audio);
  if (!audio.paused) requestAnimationFrame(() => follow(audio));
}

addEventListener("play", ({ target: audio }) => {
  for (const other of playersOf(document)) if (other !== audio) other.pause();
  follow(audio);
}, { capture: true });
addEventListener("seeking", ({ target: audio }) => point(audio), { capture: true });

// Plotly covers the page while a button is down, so the press says which picture was tapped.
let press = null;
addEventListener("pointerdown", (event) => (press = event), { capture: true });
addEventListener("pointerup", ({ clientX: x, clientY: y }) => {
  const plot = press?.target.closest(".evidence .js-plotly-plot");
  if (!plot || press.button || Math.hypot(x - press.clientX, y - press.clientY) > SLIP_PX) return;
  const audio = playersOf(plot.closest(".evidence")).find((a) => isHealthy(a) === isHealthy(plot));
  const { xaxis: { range: [left, right] }, meta } = plot.layout;
  const box = plot.querySelector(".nsewdrag").getBoundingClientRect();
  if (!audio || x < box.left || x > box.right) return;
  audio.currentTime = left + ((right - left) * (x - box.left)) / box.width - meta.origin;
}, { capture: true });

// A key taps a player, where a finger would tap its controls.
addEventListener("click", ({ target: audio, isTrusted }) => {
  if (!audio.matches("audio") || isTrusted) return;
  if (audio.paused) play(audio);
  else audio.pause();
});

addEventListener("click", async ({ target: button }) => {
  if (!button.matches("[data-band]")) return;
  const players = playersOf(button.closest(".evidence"));
  const alone = button.ariaPressed !== "true";
  button.ariaPressed = alone;
  const fed = await Promise.all(players.map((audio) => feed(audio, alone ? "?band" : "")));
  if (!fed.every(Boolean)) button.ariaPressed = !alone;
  else if (alone && players.every(({ paused }) => paused)) play(players[0]);
});

// The pictures come first, so their players wait for them.
addEventListener("plots:drawn", ({ target: group }) => {
  for (const audio of playersOf(group).filter((audio) => !started.has(audio))) {
    feed(audio);
    audio.closest("figure").querySelector(".plot").on("plotly_relayout", () => point(audio));
  }
});
document.addEventListener("live:refreshed", () => feedNew(".pending audio"));
feedNew(".pending audio");
