// Choosing what an answer covers: a span of an alarm's evidence, or some of its photos.

const all = (selector) => [...document.querySelectorAll(selector)];
const fields = (name) => all(`#record [name=${name}]`);
const fill = (name, value) => fields(name).forEach((field) => (field.value = value));
const KEY = "cover"; // of the choice that is kept, so that a look at one photo or clip loses none

function show() {
  const [bars, sliders] = [all(".course a"), all("[data-sets]")];
  for (const slider of sliders) {
    const bar = bars[slider.value];
    slider.ariaValueText = slider.closest("label").querySelector("output").value = bar.title;
    fill(slider.dataset.sets, slider.value === slider.defaultValue ? "" : bar.dataset.end);
  }
  const [first, last] = sliders.map((slider) => slider.valueAsNumber);
  bars.forEach((bar, place) => bar.classList.toggle("left-out", place < first || place > last));
  fill("photos", all("[data-photo]:checked").map((tick) => tick.dataset.photo).join(" "));
}

function keep() {
  const chosen = ["start", "end", "photos"].map((name) => [name, fields(name)[0]?.value]);
  sessionStorage.setItem(KEY, JSON.stringify({ ...Object.fromEntries(chosen), path: location.pathname }));
  hold();
}

// New evidence must not push a ticked photo off the list.
const hold = () => (document.getElementById("record").dataset.live = "");

function restore() {
  const kept = JSON.parse(sessionStorage.getItem(KEY));
  const ours = kept?.path === location.pathname && all("[data-sets], [data-photo]").length;
  for (const slider of all("[data-sets]")) {
    const end = slider.dataset.sets;
    const chosen = Date.parse(ours ? kept[end] : fields(end)[0].value);
    const times = all(".course a").map((bar) => Date.parse(bar.dataset.end));
    // If the alarm has grown and its bars have moved, the span narrows; it never widens.
    const place = end === "start" ? times.findIndex((t) => t >= chosen) : times.findLastIndex((t) => t <= chosen);
    if (place >= 0) slider.value = place;
  }
  if (ours && "photos" in kept) {
    const ticked = kept.photos.split(" ");
    for (const tick of all("[data-photo]")) tick.checked = ticked.includes(tick.dataset.photo);
  }
  if (ours) hold();
  show();
}

addEventListener("input", ({ target: moved }) => {
  if (!moved.matches("[data-sets], [data-photo]")) return;
  const [first, last] = all("[data-sets]");
  if (first?.valueAsNumber > last?.valueAsNumber) first.value = last.value = moved.value;
  show();
  keep();
});
// What was ticked when an answer was sent is a choice too, though the alarm may show another by now.
addEventListener("submit", ({ target: form }) => {
  if (form.matches("#confirm, #override") && all("[data-photo]").length) keep();
});
document.addEventListener("live:refreshed", restore);
restore();
