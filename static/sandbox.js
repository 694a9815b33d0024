// Conveniences for the sandbox's worker site, which also works without them.

// The receipt shows inside the HIT's frame, and tells the page around it to move on.
if (document.querySelector("[data-receipt]")) parent.postMessage("hit-submitted", "*");

const frame = document.querySelector("iframe");
addEventListener("message", (event) => {
  if (event.data === "hit-submitted" && event.source === frame?.contentWindow) location.reload();
});

const timer = document.querySelector("[data-seconds-left]");
if (timer) {
  const deadline = Date.now() + timer.dataset.secondsLeft * 1000;
  setInterval(() => {
    const seconds = Math.round((deadline - Date.now()) / 1000);
    if (seconds >= 7200) return;
    const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    timer.textContent = seconds > 0 ? `${clock} left` : "Time is up";
  }, 1000);
}
