// Comforts for the worker's page, which also works without them: number keys, and kept replies.
(() => {
  const rating = document.querySelector(".rating");
  if (!rating) return;
  const questions = [...rating.querySelectorAll(".question")];
  const fields = [...rating.querySelectorAll("input, textarea")];
  const submit = rating.querySelector("[type=submit]");
  const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
  const isOpen = (question) =>
    ![...question.elements].some((field) => (isChoice(field) ? field.checked : field.value));

  // The history entry keeps replies through Reload and Back, even with cookies and storage off.
  // Storage adds the case of a marketplace's frame, which starts afresh when its page is reloaded.
  const key = `draft-${rating.dataset.draft}`;
  function stored(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }
  function keep() {
    const replies = fields.map((field) => (isChoice(field) ? field.checked : field.value));
    stored((storage) => storage.setItem(key, JSON.stringify(replies)));
    history.replaceState({ [key]: replies }, "");
  }
  function restore() {
    const draft = history.state?.[key] ?? stored((storage) => JSON.parse(storage.getItem(key)));
    // An answer that can no longer change must show as it was saved.
    const isFinal = submit.disabled && fields.some((field) => field.defaultChecked);
    const replies = isFinal ? null : draft;
    fields.forEach((field, index) => {
      // Without a draft, undo what the browser may have carried over from the item before.
      if (isChoice(field)) field.checked = replies ? replies[index] : field.defaultChecked;
      else field.value = replies ? replies[index] : field.defaultValue;
    });
    point(questions.find(isOpen));
  }

  // The question that a number key answers.
  let current;
  function point(question) {
    current = question;
    for (const other of questions) other.classList.toggle("current", other === question);
  }
  function moveOn(from) {
    const next = questions[questions.indexOf(from) + 1] ?? questions.find(isOpen);
    point(next);
    return next;
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return;
    // By position too, since some layouts need Shift for their digits.
    const digit = /^\d$/.test(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
    const question = current ?? questions.at(-1);
    const option = digit && question.querySelector(`[aria-keyshortcuts="${digit}"]`);
    if (!option) return;
    event.preventDefault();
    option.focus();
    option.click();
    if (option.type !== "radio") return;
    const next = moveOn(question);
    (next ? (next.querySelector(":checked") ?? next.elements[0]) : submit).focus();
  });
  rating.addEventListener("focusin", (event) => {
    const question = event.target.closest(".question");
    if (question) point(question);
  });
  rating.addEventListener("click", (event) => {
    // Arrow keys click too, with no count of clicks, and should stay on their question.
    if (event.detail && event.target.type === "radio") moveOn(event.target.closest(".question"));
  });
  rating.addEventListener("input", keep);
  submit.form?.addEventListener("submit", () => stored((storage) => storage.removeItem(key)));

  // Hints for the requester's review. They never block a worker.
  const signs = new Set(navigator.webdriver ? ["driven", "untouched"] : ["untouched"]);
  const report = Object.assign(document.createElement("input"), { type: "hidden", name: "_signs" });
  const tell = () => (report.value = [...signs].join(" "));
  for (const type of ["pointerdown", "keydown", "click"]) {
    const touch = (event) => event.isTrusted && signs.delete("untouched") && tell();
    document.addEventListener(type, touch, true);
  }
  for (const question of questions) question.addEventListener("paste", () => signs.add("pasted") && tell());
  tell();
  submit.form?.append(report);

  restore();
  rating.querySelector(".keys").hidden = false;
  rating.querySelector(".invalid :is(input, textarea)")?.focus();
  const judged = rating.querySelector(".judged");
  const pane = rating.querySelector(".transcript");
  if (judged) pane.scrollTop = judged.offsetTop - pane.clientHeight / 2;
})();
