// Show only the chosen model's settings.
for (const select of document.querySelectorAll("select[name=model]")) {
  const show = () => {
    for (const group of select.form.querySelectorAll("[data-models]")) {
      group.hidden = !group.dataset.models.split(" ").includes(select.value);
    }
  };
  select.addEventListener("change", show);
  show();
}
