// Keeps a page current. The socket says which topics have changed; the page is then fetched again,
// and each region whose data-live names one of those topics is replaced if it differs.

import { forgetAim, steadily } from "./aim.js";

const SIGNED_OUT = 4401;
const SILENCE_MS = 12000; // the server sends a heartbeat every five seconds
const ROUTINE_MS = 2000; // new scores can wait this long; alarms cannot
const ROUTINE = ["capture", "readings"];
const UNSEEN_MS = 30000; // for new scores, in a tab that no one is looking at
const BREATH_MS = 100;
const REST = 3; // times as long as a fetch took, so that a busy server is asked less often
const MOST_REST_MS = 1000;
const RETRY_MS = 400;

const regions = () => [...document.querySelectorAll("[data-live]")];
const topicsOf = (region) => region.dataset.live.split(" ");
// A form's token differs at every fetch, so regions that hold forms carry a version instead.
const versionOf = (region) => region.dataset.version ?? region.outerHTML;
const shown = new Map();
const heldBack = new Map(); // by id: what would have moved something that is aimed at

let number = Number(document.body.dataset.eventNumber); // every event up to it has been heard of
let newest = number; // and so have some up to this
let restUntil = 0;
const changed = new Set();
let timer = null;
let dueAt = Infinity;
let fetching = false;
let pressing = false;
let [connected, answering] = [true, true];

function note(topic) {
  if (!regions().some((region) => topicsOf(region).includes(topic))) return;
  changed.add(topic);
  const routine = ROUTINE.includes(topic) && !document.querySelector("[data-awaits-verdict]");
  const patience = document.hidden ? UNSEEN_MS : ROUTINE_MS;
  refreshIn(routine ? patience : 0);
}

const noteAll = () => regions().flatMap(topicsOf).forEach(note);

function begin() {
  heldBack.clear();
  const parts = document.querySelectorAll("[data-live], [data-list] > *");
  for (const part of parts) shown.set(part.id, versionOf(part));
  if (newest > Number(document.body.dataset.eventNumber)) noteAll();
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
  const main = document.querySelector("main");
  if (fetching || pressing || main.querySelector("form[aria-busy]")) return refreshIn(BREATH_MS);
  if (performance.now() < restUntil) return refreshIn(restUntil - performance.now());
  const [topics, began] = [new Set(changed), performance.now()];
  changed.clear();
  fetching = true;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(SILENCE_MS) });
    if (response.redirected) return location.assign(location.pathname + location.search);
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    answering = true;
    if (pressing || !main.isConnected) return again(topics, BREATH_MS);
    document.title = fresh.title;
    for (const region of regions()) {
      const affected = topicsOf(region).some((topic) => topics.has(topic));
      if (affected) update(region, fresh.getElementById(region.id));
    }
    document.dispatchEvent(new Event("live:refreshed"));
  } catch {
    answering = false;
    again(topics, ROUTINE_MS);
  } finally {
    fetching = false;
    restUntil = performance.now() + Math.min(REST * (performance.now() - began), MOST_REST_MS);
    sayIfStale();
  }
}

function again(topics, ms) {
  topics.forEach((topic) => changed.add(topic));
  refreshIn(ms);
}

function sayIfStale() {
  const [notice, current] = [document.getElementById("offline"), connected && answering];
  const { timeZone } = notice.dataset;
  const now = new Date().toLocaleTimeString("en-GB", { timeZone });
  if (notice.hidden) notice.querySelector("time").textContent = now;
  notice.hidden = current;
}

function update(region, next) {
  // A form keeps still, and so does the evidence that its answer will be about.
  const holder = document.getElementById(region.dataset.heldBy);
  if (next && "list" in region.dataset) return updateItems(region, next);
  heldBack.delete(region.id);
  if (isBeingFilledIn(region) || (holder && isBeingFilledIn(holder))) return;
  if (next && versionOf(next) === shown.get(region.id)) return;
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  const scrolled = region.querySelector(".scrolls")?.scrollTop;
  const fresh = next ? document.importNode(next, true) : document.createTextNode("");
  if (!steadily(() => region.replaceWith(fresh), () => fresh.replaceWith(region))) {
    heldBack.set(region.id, next);
  } else if (next) {
    shown.set(next.id, versionOf(next));
  }
  if (scrolled) document.querySelector(`#${region.id} .scrolls`)?.scrollTo(0, scrolled);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function retry() {
  const waiting = [...heldBack];
  for (const [id, next] of pressing ? [] : waiting) {
    const region = document.getElementById(id);
    if (region) update(region, next);
    else heldBack.delete(id);
  }
  document.getElementById("news").hidden = !heldBack.size;
  if (heldBack.size < waiting.length) document.dispatchEvent(new Event("live:refreshed"));
}

// The items of a data-list come and go one by one, so that those in use are left alone.
function updateItems(list, next) {
  for (const item of [...list.children]) update(item, next.querySelector(`#${item.id}`));
  for (const item of [...next.children].filter(({ id }) => !document.getElementById(id))) {
    shown.set(item.id, versionOf(item));
    list.append(document.importNode(item, true));
  }
}

function isBeingFilledIn(region) {
  const typed = "textarea, input:not([type=hidden], [type=radio], [type=checkbox])";
  const fields = [...region.querySelectorAll(typed)];
  const chosen = "details[open], select:focus, option:checked:not([selected], :first-child)";
  return region.querySelector(chosen) || fields.some(holdsTyping);
}

// What the page came with is not typing, unless it is a draft that was refused and sent back.
function holdsTyping(field) {
  return field.value !== field.defaultValue || (field.value && field.matches("textarea, [data-draft]"));
}

function connect() {
  const scheme = location.protocol.replace("http", "ws");
  const socket = new WebSocket(`${scheme}//${location.host}/ws/events/?after=${number}`);
  let watchdog = setTimeout(lost, SILENCE_MS);

  function lost(event) {
    clearTimeout(watchdog);
    socket.onclose = socket.onmessage = null;
    socket.close();
    connected = false;
    sayIfStale();
    // A refused socket gives no reason. Fetching the page shows whether the login has ended.
    note("workers");
    setTimeout(connect, event?.code === SIGNED_OUT ? 5000 : 1000);
  }

  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    clearTimeout(watchdog);
    watchdog = setTimeout(lost, SILENCE_MS);
    // Events are kept for a day, and the page may have slept longer.
    if (!connected || message.incomplete) noteAll();
    connected = true;
    sayIfStale();
    document.body.dataset.connected = "";
    number = message.number;
    newest = Math.max(newest, number, ...message.events.map((event) => event.number));
    new Set(message.events.filter(isOurs).map((event) => event.topic)).forEach(note);
    const warned = message.stopped.length || document.querySelector("#stopped p");
    if (warned && !message.events.length) note("workers");
  };
}

addEventListener("pointerdown", () => (pressing = true));
for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(type, () => setTimeout(() => (pressing = false)));
}
document.getElementById("news").addEventListener("click", () => {
  forgetAim();
  pressing = false;
  retry();
});
document.addEventListener("live:replaced", begin);
document.addEventListener("visibilitychange", () => changed.size && refreshIn(0));
setInterval(retry, RETRY_MS);
begin();
if (!Number.isNaN(number)) connect();
