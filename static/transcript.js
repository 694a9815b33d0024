// A transcript's players: a turn's time seeks in the call's recording, and one plays at a time.

const call = document.getElementById("call");

for (const button of document.querySelectorAll("[data-seek]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    call.currentTime = Number(button.dataset.seek);
    call.play();
  });
}

document.addEventListener("play", (event) => {
  for (const player of document.querySelectorAll("audio")) if (player !== event.target) player.pause();
}, true);
