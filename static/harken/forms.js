// A form is sent once, however often its button is tapped.
addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

addEventListener("change", ({ target: { form } }) => {
  if (form && "sendsItself" in form.dataset) form.requestSubmit();
});

// Files that are too large are refused before they are sent.
addEventListener("change", ({ target: input }) => {
  if (!input.dataset.maxBytes) return;
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  input.setCustomValidity(bytes > Number(input.dataset.maxBytes) ? input.dataset.tooLarge : "");
  input.reportValidity();
});

// Sending one form on a page does not wipe what was typed into another.
addEventListener("input", ({ target: field }) => {
  if ("draft" in field.dataset) sessionStorage.setItem(field.id, field.value);
});

for (const field of document.querySelectorAll("[data-draft]")) {
  field.value = sessionStorage.getItem(field.id) ?? "";
}
document.querySelector(".who").addEventListener("submit", () => sessionStorage.clear());
