// A letter taps whatever names it in data-key. J and K move through a list of alarms.

const STEPS = { j: 1, k: -1 };

addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key in STEPS) {
    const rows = [...document.querySelectorAll(".alarms a")];
    return rows[Math.max(rows.indexOf(document.activeElement) + STEPS[key], 0)]?.focus();
  }
  const target = [...document.querySelectorAll("[data-key]")].find((t) => t.dataset.key === key);
  if (!target || event.repeat) return;
  event.preventDefault();
  target.click();
  target.closest("details[open]")?.querySelector("input:not([type=hidden]), textarea")?.focus();
});
