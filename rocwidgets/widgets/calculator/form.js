// Draws a calculator's form and panels. All parsing and arithmetic happen in the kernel.

const PAUSE_BEFORE_PLOTS_MS = 40;
// Jupyter's websocket closes on a message of 10 MiB. A larger file is only named, and the kernel says why.
const MAX_UPLOAD_BYTES = 8 * 2 ** 20;

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function control({ kind, hint }) {
  if (kind === "choice") return element("select");
  if (kind === "file") return element("input", { type: "file" });
  const typing = { placeholder: hint, spellcheck: "false", autocomplete: "off" };
  return kind === "lines" ? element("textarea", { ...typing, rows: 2 }) : element("input", typing);
}

/** A labelled control with its error under it. */
class Field {
  constructor(description, id, send) {
    this.kind = description.kind;
    this.input = control(description);
    this.input.id = id;
    this.input.setAttribute("aria-describedby", `${id}-error`);
    this.error = element("div", { id: `${id}-error`, class: "rw-field-error", role: "alert" });
    const label = element("label", { for: id }, description.label);
    this.node = element("div", { class: `rw-field rw-${description.width}` }, label, this.input, this.error);
    if (this.kind === "file") this.input.addEventListener("change", () => this.upload(send));
    else this.input.addEventListener("input", () => send({ text: this.input.value }));
  }

  async upload(send) {
    const [file] = this.input.files;
    if (!file) return;
    const buffers = file.size <= MAX_UPLOAD_BYTES ? [await file.arrayBuffer()] : [];
    send({ text: file.name, size: file.size }, buffers);
    this.input.value = ""; // so that a rebuilt file of the same name can be chosen again
  }

  showText(text, choices) {
    if (this.kind === "file") return;
    if (this.kind === "choice") {
      const offered = choices.some(([value]) => value === text) ? choices : [[text, text], ...choices];
      const signature = JSON.stringify(offered);
      if (signature !== this.offered) {
        this.input.replaceChildren(...offered.map(([value, label]) => new Option(label, value)));
      }
      this.offered = signature;
    }
    if (this.input.value !== text) this.input.value = text;
  }

  showError(message = "") {
    if (this.error.textContent !== message) this.error.textContent = message;
    this.input.setAttribute("aria-invalid", Boolean(message));
    if (message) this.node.closest("details")?.setAttribute("open", "");
  }
}

/** Replaces a panel's content, and leaves open the folds that its reader opened. */
function fill(panel, html) {
  if (panel.html === html) return;
  const named = (fold) => fold.firstChild.textContent.replace(/[\d,]+/g, "");
  const open = new Set([...panel.querySelectorAll("details[open]")].map(named));
  panel.innerHTML = panel.html = html; // escaped by the kernel's HTML face
  for (const fold of panel.querySelectorAll("details")) fold.open = open.has(named(fold));
}

function picture({ png, width, caption }) {
  return element("img", { src: `data:image/png;base64,${png}`, width, alt: caption, title: caption });
}

function render({ model, el }) {
  const view = `rw-${Math.random().toString(36).slice(2)}`;
  const fields = new Map();
  const panels = new Map();
  // One edit is with the kernel at a time. Of those that wait, only a field's latest is kept.
  const waiting = new Map();
  let sent = null;
  let count = 0;
  let timer;

  function sendNext() {
    if (sent || !waiting.size) return;
    const [[field, [content, buffers]]] = waiting;
    waiting.delete(field);
    sent = { kind: "edit", id: `${view}-${count++}`, field, ...content };
    model.send(sent, undefined, buffers);
  }

  function buildField(description) {
    const field = new Field(description, `${view}-${description.name}`, (content, buffers = []) => {
      clearTimeout(timer);
      waiting.delete(description.name);
      waiting.set(description.name, [content, buffers]);
      sendNext();
    });
    fields.set(description.name, field);
    return description.starts_row ? [element("div", { class: "rw-break" }), field.node] : [field.node];
  }

  function buildPanel(name) {
    const live = name === "verdict" ? { role: "status" } : {};
    panels.set(name, element("div", { class: `rw-panel rw-panel-${name}`, ...live }));
    return panels.get(name);
  }

  function buildSection(section) {
    const body = [
      element("div", { class: "rw-fields" }, ...section.fields.flatMap(buildField)),
      element("div", { class: "rw-panels" }, ...section.panels.map(buildPanel)),
    ];
    if (!section.title) return element("div", { class: "rw-section" }, ...body);
    const state = section.folded ? {} : { open: "" };
    return element("details", { class: "rw-section", ...state }, element("summary", {}, section.title), ...body);
  }

  const sections = model.get("_form").map(buildSection);
  const root = element("div", { class: "rw-calculator", "data-lm-suppress-shortcuts": "true" }, ...sections);

  function showScreen() {
    const screen = model.get("_screen");
    if (screen.answered === sent?.id) sent = null;
    for (const [name, field] of fields) {
      if (!waiting.has(name) && sent?.field !== name) field.showText(screen.texts[name], screen.choices[name]);
      field.showError(screen.errors[name]);
    }
    for (const [name, html] of Object.entries(screen.panels)) fill(panels.get(name), html);
    root.classList.toggle("rw-stale", Object.keys(screen.errors).length > 0);
    sendNext();
    clearTimeout(timer);
    if (!sent && model.get("_plots").revision !== screen.revision) {
      timer = setTimeout(() => model.send({ kind: "draw" }), PAUSE_BEFORE_PLOTS_MS);
    }
  }

  function showPlots() {
    panels.get("plots").replaceChildren(...(model.get("_plots").pictures ?? []).map(picture));
  }

  model.on("change:_screen", showScreen);
  model.on("change:_plots", showPlots);
  showScreen();
  showPlots();
  el.append(root);
  return () => {
    clearTimeout(timer);
    model.off("change:_screen", showScreen);
    model.off("change:_plots", showPlots);
  };
}

export default { render };
