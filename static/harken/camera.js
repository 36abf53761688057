// A photo is sent as soon as it is taken, so that checking a part is one tap and the shutter.

addEventListener("click", (event) => {
  if (!event.target.matches("[data-camera]")) return;
  if (!event.target.form.elements.machine.reportValidity()) event.preventDefault();
});

addEventListener("change", ({ target: camera }) => {
  if (!camera.matches("[data-camera]") || !camera.files.length) return;
  camera.form.ariaBusy = "true";
  camera.form.submit(); // without the form's checks, which would ask for its other files too
});
