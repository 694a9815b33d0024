// Spares the worker a click. Only once, so that Back does not send them round again.
if (location.hash === "#send") {
  history.replaceState(null, "", location.pathname);
  document.getElementById("hand-back").submit();
}
