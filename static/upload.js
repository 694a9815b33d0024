// The upload page: dropping files, and sending a folder as one tarball, which keeps its paths.

const form = document.getElementById("upload");
const [files, folder, sending] = ["files", "folder", "sending"].map((id) => document.getElementById(id));
const encode = (text) => new TextEncoder().encode(text);

function tarEntry(type, name, content) {
  const header = new Uint8Array(512);
  const put = (offset, text) => header.set(encode(text), offset);
  put(0, name);
  put(124, content.size.toString(8).padStart(11, "0"));
  put(148, " ".repeat(8));
  put(156, type);
  put(257, "ustar\x0000");
  put(148, header.reduce((sum, byte) => sum + byte).toString(8).padStart(6, "0") + "\0");
  return [header, content, new Uint8Array(-content.size & 511)];
}

// A header's own name field is short, so each file follows an "x" entry with its path.
function tarFile(path, file) {
  const record = ` path=${path}\n`;
  const rest = encode(record).length;
  const length = rest + String(rest + String(rest).length).length;
  return [...tarEntry("x", "path", new Blob([length + record])), ...tarEntry("0", "file", file)];
}

function choose(chosen) {
  files.files = chosen;
  files.dispatchEvent(new Event("change"));
}

folder.addEventListener("change", () => {
  if (!folder.files.length) return;
  const name = folder.files[0].webkitRelativePath.split("/")[0];
  const parts = [...folder.files].flatMap((file) => tarFile(file.webkitRelativePath.slice(name.length + 1), file));
  const chosen = new DataTransfer();
  chosen.items.add(new File([...parts, new Uint8Array(1024)], name));
  choose(chosen.files);
});
document.getElementById("choose-folder").addEventListener("click", () => folder.click());
document.getElementById("more-ways").hidden = false;

files.addEventListener("change", () => {
  const nBytes = [...files.files].reduce((sum, file) => sum + file.size, 0);
  files.setCustomValidity(nBytes > form.dataset.maxBytes ? "This is too large for one upload." : "");
  form.elements.name.placeholder = files.files[0]?.name.replace(/(\.[a-z][a-z0-9]{1,5}){1,2}$/i, "") ?? "";
  nameTheAction();
});

// Nobody should add to a corpus by accident, because a file happens to share its name.
function nameTheAction() {
  const { value, placeholder, list } = form.elements.name;
  const name = value.trim() || placeholder;
  const isKnown = [...list.options].some((option) => option.value === name);
  form.querySelector("button.primary").textContent = isKnown ? `Import into the existing “${name}”` : "Import";
}
form.elements.name.addEventListener("input", nameTheAction);
nameTheAction();

const drop = form.querySelector(".drop");
for (const type of ["dragover", "dragleave", "drop"]) {
  drop.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    choose(event.dataTransfer.files);
    if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      files.setCustomValidity("For a folder, use “choose a folder” below.");
      files.reportValidity();
    }
  });
}

function showSending(isSending) {
  sending.hidden = !isSending;
  form.querySelector("button.primary").disabled = isSending;
}
form.addEventListener("submit", () => showSending(true));
addEventListener("pageshow", () => showSending(false));
