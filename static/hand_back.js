// Spares the worker a click. Only once, so that Back does not send them round again.
const handBack = document.getElementById("hand-back");
if ((location.hash === "#send" || "atOnce" in handBack.dataset) && !history.state?.isHandedBack) {
  history.replaceState({ isHandedBack: true }, "", location.pathname);
  handBack.click();
}
