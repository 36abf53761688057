// Fetches an alarm's similar past cases, once its own pictures are drawn.

addEventListener("plots:drawn", async () => {
  const section = document.getElementById("cases");
  if (!section) return;
  const response = await fetch(section.dataset.url).catch(() => null);
  if (!response?.ok || response.redirected) return;
  section.innerHTML = await response.text();
  section.hidden = false;
});
