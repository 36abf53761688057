// Keeps a page current. The socket says which topics have changed; the page is then fetched again,
// and each region whose data-live names one of those topics is replaced if it differs.

const SIGNED_OUT = 4401;
const SILENCE_MS = 12000; // the server sends a heartbeat every five seconds
const ROUTINE_MS = 2000; // new scores can wait this long; alarms cannot
const ROUTINE = ["capture", "readings"];
const BREATH_MS = 100;

const regions = () => [...document.querySelectorAll("[data-live]")];
const topicsOf = (region) => region.dataset.live.split(" ");
// A form's token differs at every fetch, so regions that hold forms carry a version instead.
const versionOf = (region) => region.dataset.version ?? region.outerHTML;
const parts = [...document.querySelectorAll("[data-live], [data-list] > *")];
const shown = new Map(parts.map((part) => [part.id, versionOf(part)]));

let number = document.body.dataset.eventNumber;
const changed = new Set();
let timer = null;
let dueAt = Infinity;
let fetching = false;
let pressing = false;

function note(topic) {
  if (!regions().some((region) => topicsOf(region).includes(topic))) return;
  changed.add(topic);
  const routine = ROUTINE.includes(topic) && !document.querySelector("[data-awaits-verdict]");
  refreshIn(routine ? ROUTINE_MS : 0);
}

// A page about one machine need not hear of the others' readings.
function isOurs({ topic, id }) {
  const machine = document.querySelector("[data-machine]")?.dataset.machine;
  return topic !== "readings" || !machine || machine === String(id);
}

function refreshIn(ms) {
  if (performance.now() + ms >= dueAt) return;
  clearTimeout(timer);
  dueAt = performance.now() + ms;
  timer = setTimeout(refresh, ms);
}

async function refresh() {
  dueAt = Infinity;
  if (fetching || pressing) return refreshIn(BREATH_MS);
  const topics = new Set(changed);
  changed.clear();
  fetching = true;
  try {
    const response = await fetch(location.href);
    if (response.redirected) return location.assign(location.pathname + location.search);
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (pressing) throw new Error("a tap is under way");
    document.title = fresh.title;
    for (const region of regions()) {
      const affected = topicsOf(region).some((topic) => topics.has(topic));
      if (affected) update(region, fresh.getElementById(region.id));
    }
    document.dispatchEvent(new Event("live:refreshed"));
  } catch {
    topics.forEach((topic) => changed.add(topic));
    refreshIn(pressing ? BREATH_MS : ROUTINE_MS);
  } finally {
    fetching = false;
  }
}

function update(region, next) {
  // A form keeps still, and so does the evidence that its answer will be about.
  const held = isBeingFilledIn(document.getElementById(region.dataset.heldBy) ?? region);
  if (next && "list" in region.dataset) return updateItems(region, next);
  if (held || (next && versionOf(next) === shown.get(region.id))) return;
  if (!next) return region.remove();
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  const scrolled = region.querySelector(".scrolls")?.scrollTop;
  region.replaceWith(adopt(next));
  if (scrolled) document.querySelector(`#${region.id} .scrolls`)?.scrollTo(0, scrolled);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// The items of a data-list come and go one by one, so that those in use are left alone.
function updateItems(list, next) {
  for (const item of [...list.children]) update(item, next.querySelector(`#${item.id}`));
  for (const item of next.children) if (!document.getElementById(item.id)) list.append(adopt(item));
}

function adopt(element) {
  shown.set(element.id, versionOf(element));
  return document.importNode(element, true);
}

function isBeingFilledIn(region) {
  const typed = "textarea, input:not([type=hidden], [type=radio], [type=checkbox])";
  const fields = [...region.querySelectorAll(typed)];
  return region.querySelector("details[open]") || fields.some((field) => field.value);
}

function connect() {
  const scheme = location.protocol.replace("http", "ws");
  const socket = new WebSocket(`${scheme}//${location.host}/ws/events/?after=${number}`);
  let watchdog = setTimeout(lost, SILENCE_MS);

  function lost(event) {
    clearTimeout(watchdog);
    socket.onclose = socket.onmessage = null;
    socket.close();
    document.getElementById("offline").hidden = false;
    // A refused socket gives no reason. Fetching the page shows whether the login has ended.
    note("workers");
    setTimeout(connect, event?.code === SIGNED_OUT ? 5000 : 1000);
  }

  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    clearTimeout(watchdog);
    watchdog = setTimeout(lost, SILENCE_MS);
    document.getElementById("offline").hidden = true;
    document.body.dataset.connected = "";
    number = message.number;
    message.events.filter(isOurs).forEach((event) => note(event.topic));
    if (message.stopped.length || document.querySelector("#stopped p")) note("workers");
  };
}

addEventListener("pointerdown", () => (pressing = true));
for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(type, () => setTimeout(() => (pressing = false)));
}
if (number !== undefined) connect();
