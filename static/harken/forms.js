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

addEventListener("change", ({ target: input }) => {
  const name = input.closest("label")?.querySelector("[data-file-name]");
  if (name && input.files.length) name.textContent = input.files[0].name;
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

addEventListener("submit", ({ target: form }) => {
  const ids = [...form.querySelectorAll("[data-draft]")].map((field) => field.id);
  sessionStorage.setItem("sent", ids.join(" "));
});

function restoreDrafts() {
  // A draft is dropped once the server has answered it. A refusal sends back what was typed.
  const sent = document.querySelector("main > .message") && sessionStorage.getItem("sent");
  for (const id of [...(sent?.split(" ") ?? []), "sent"]) sessionStorage.removeItem(id);
  for (const field of document.querySelectorAll("[data-draft]")) {
    const draft = sessionStorage.getItem(field.id);
    if (!draft || field.value) continue;
    field.value = draft;
    field.closest("details")?.toggleAttribute("open", true);
  }
}

document.addEventListener("live:replaced", restoreDrafts);
restoreDrafts();
document.querySelector(".who").addEventListener("submit", () => sessionStorage.clear());
