// The two sliders that choose which of an alarm's evidence an answer covers.

const all = (selector) => [...document.querySelectorAll(selector)];
const fieldsOf = (slider) => all(`#record [name=${slider.dataset.sets}]`);

function show() {
  const [bars, sliders] = [all(".course a"), all("[data-sets]")];
  for (const slider of sliders) {
    const bar = bars[slider.value];
    slider.ariaValueText = slider.closest("label").querySelector("output").value = bar.title;
    const whole = slider.value === slider.defaultValue;
    for (const field of fieldsOf(slider)) field.value = whole ? "" : bar.dataset.end;
  }
  const [first, last] = sliders.map((slider) => slider.valueAsNumber);
  bars.forEach((bar, place) => bar.classList.toggle("left-out", place < first || place > last));
}

// An answer that was refused comes back with the span that it had.
function restore() {
  for (const slider of all("[data-sets]")) {
    const chosen = Date.parse(fieldsOf(slider)[0].value);
    const place = all(".course a").findIndex((bar) => Date.parse(bar.dataset.end) >= chosen);
    if (place >= 0) slider.value = place;
  }
  show();
}

addEventListener("input", ({ target: moved }) => {
  if (!moved.dataset.sets) return;
  const [first, last] = all("[data-sets]");
  if (first.valueAsNumber > last.valueAsNumber) first.value = last.value = moved.value;
  show();
});
document.addEventListener("live:replaced", restore);
restore();
