// Goes from alarm to alarm without loading the page anew, which would start Plotly anew too.
// A form that cannot be sent stays as it was typed.

import { forgetAim, settle } from "./aim.js";

async function go(url, options) {
  let response, fresh;
  try {
    response = await fetch(url, options);
    fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // told below
  }
  document.getElementById("unsent").hidden = Boolean(fresh?.querySelector("main.flows"));
  if (fresh?.querySelector("main.flows")) show(fresh, response.url);
  else if (response?.redirected) location.assign(url); // signed out; it will lead back here
  for (const form of document.forms) form.ariaBusy = null;
}

function show(fresh, url) {
  const onward = url !== location.href.split("#")[0];
  const main = document.importNode(fresh.querySelector("main"), true);
  for (const plot of document.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  document.querySelector("main").replaceWith(main);
  document.getElementById("nav").replaceWith(fresh.getElementById("nav"));
  document.title = fresh.title;
  document.body.dataset.eventNumber = fresh.body.dataset.eventNumber;
  if (onward) history.pushState(null, "", url);
  // The second half of a double tap must not answer an alarm that no one has looked at.
  if (onward) settle([...main.querySelectorAll("button")]);
  scrollTo(0, 0);
  main.querySelector("h1").focus({ preventScroll: true });
  forgetAim();
  document.dispatchEvent(new Event("live:replaced"));
  document.dispatchEvent(new Event("live:refreshed"));
}

addEventListener("submit", (event) => {
  if (event.defaultPrevented || !event.target.closest("main")) return;
  event.preventDefault();
  const data = new FormData(event.target, event.submitter);
  go(location.href, { method: "POST", body: data });
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-flows]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});

let path = location.pathname;
document.addEventListener("live:replaced", () => (path = location.pathname));
addEventListener("popstate", () => location.pathname !== path && location.reload());
