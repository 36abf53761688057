// A form is sent once, however often its button is tapped, and not at all if its files are too large.

addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

addEventListener("change", ({ target: input }) => {
  if (!input.dataset.maxBytes) return;
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  input.setCustomValidity(bytes > Number(input.dataset.maxBytes) ? input.dataset.tooLarge : "");
  input.reportValidity();
});
