// Children that are strings become text nodes, so a log's text can never be markup.
function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

function button(label, title, onclick, attributes = {}) {
  return element("button", { type: "button", title, "aria-label": title, onclick, ...attributes }, label);
}

const grouped = (number) => number.toLocaleString("en-US");

// Replies reach every view of a widget, so each request carries its view and its number.
function connect(model) {
  const view = Math.random().toString(36).slice(2);
  const waiting = new Map();
  let count = 0;
  const onReply = (reply) => {
    if (reply.view !== view) return;
    waiting.get(reply.number)?.(reply);
    waiting.delete(reply.number);
  };
  model.on("msg:custom", onReply);
  return (kind, content = {}, buffers = []) =>
    new Promise((resolve) => {
      waiting.set(++count, resolve);
      model.send({ ...content, kind, view, number: count }, undefined, buffers);
    });
}

// JupyterLab would take these keys for its own commands, and typeset a log's dollar signs.
function shield(root) {
  root.dataset.lmSuppressShortcuts = "true";
  root.classList.add("tex2jax_ignore", "mathjax_ignore");
}
