// Conveniences for the members' pages, asked for by data attributes.

for (const nav of document.querySelectorAll("[data-mark-current]")) {
  const matching = [...nav.querySelectorAll("a")].filter((a) => location.pathname.startsWith(a.pathname));
  matching.sort((a, b) => b.pathname.length - a.pathname.length)[0]?.setAttribute("aria-current", "page");
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-confirm], [data-copy]");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button?.dataset.copy) {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
  if (target.matches("[data-check-all]")) {
    for (const box of target.form.querySelectorAll(`[name="${target.dataset.checkAll}"]`)) box.checked = target.checked;
  }
});

async function follow(panel, waitMs) {
  try {
    const job = await (await fetch(panel.dataset.job)).json();
    if (!["queued", "running"].includes(job.status)) return location.reload();
    if (job.n_total) Object.assign(panel.querySelector("progress"), { max: job.n_total, value: job.n_done });
    if (job.message) panel.querySelector("[role=status]").textContent = job.message;
  } catch {
    // The server may be restarting; the job outlives that.
  }
  setTimeout(follow, waitMs, panel, Math.min(waitMs * 1.3, 1500));
}
for (const panel of document.querySelectorAll("[data-job]")) follow(panel, 150);
