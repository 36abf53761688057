// Browsers lend their clipboard only over HTTPS or on localhost. Elsewhere a tap selects the text.
for (const button of document.querySelectorAll("[data-copied]")) {
  const label = button.textContent;
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = button.dataset.copied;
    setTimeout(() => (button.textContent = label), 2000);
  });
}

document.querySelector("[data-ticks-all]")?.addEventListener("change", ({ target }) => {
  for (const box of target.form.querySelectorAll("[name=machines]")) box.checked = target.checked;
});

// What is ticked stays in sight, whatever is sought.
const sieve = document.querySelector("[data-sieves]");
sieve?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
sieve?.addEventListener("input", () => {
  const words = sieve.value.toLowerCase().split(/\s+/);
  for (const label of document.getElementById(sieve.dataset.sieves).children) {
    const text = label.textContent.toLowerCase();
    label.hidden = !label.control.checked && !words.every((word) => text.includes(word));
  }
});
