// The mapping page: ask who the speakers are for the column that is said to hold them.

const form = document.getElementById("mapping");

function showSpeakers() {
  for (const section of form.querySelectorAll("[data-speakers-of]")) {
    section.hidden = form.elements[section.dataset.speakersOf].value !== "speaker";
  }
}
form.addEventListener("change", showSpeakers);
addEventListener("pageshow", showSpeakers);
