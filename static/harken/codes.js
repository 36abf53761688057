// Finds, ticks and names many of a log's codes at once.

const section = document.getElementById("codes");
const rows = [...(section?.querySelectorAll("tbody tr") ?? [])].map((row) => {
  const [tick, name] = row.querySelectorAll("input");
  return { row, tick, name };
});

function count() {
  section.querySelector("output").value = rows.filter(({ tick }) => tick.checked).length;
}

section?.addEventListener("input", ({ target }) => {
  if ("finds" in target.dataset) {
    const wanted = target.value.trim().toLowerCase();
    for (const { row, name } of rows) {
      row.hidden = !`${row.cells[0].textContent} ${name.value}`.toLowerCase().includes(wanted);
    }
  }
  const named = rows.find(({ name }) => name === target);
  if (named) named.tick.checked = true;
  count();
});

section?.addEventListener("click", ({ target: { dataset } }) => {
  if (!("ticks" in dataset)) return;
  const shared = section.querySelector("[data-names]");
  for (const { tick, name } of rows.filter(({ row }) => !row.hidden)) {
    tick.checked = Boolean(dataset.ticks);
    if (tick.checked && shared.value) name.value = shared.value;
  }
  shared.value = "";
  count();
});

// Enter would press the page's first button, which makes the labels.
section?.closest("form").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  if (event.target.name) event.currentTarget.querySelector("[value=preview]").click();
});

if (section) count();
