const EXPLAIN_PAUSE_MS = 80;

// Only plain text is highlighted: a pattern is Python's, and may mean something else here.
function highlighted(text, { search, regex, ignoresCase }) {
  const haystack = ignoresCase ? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : text;
  const nodes = [];
  let done = 0;
  for (let at; search && !regex && (at = haystack.indexOf(search, done)) >= 0; done = at + search.length) {
    nodes.push(text.slice(done, at), element("mark", {}, text.slice(at, at + search.length)));
  }
  return [...nodes, text.slice(done)];
}

class Viewer {
  selected = null;
  #jumps = 0;
  #timer = null;

  constructor(model) {
    this.model = model;
    this.request = connect(model);
    this.toolbar = new Toolbar({
      act: (kind, content) => this.act(kind, content),
      stepFinding: (step) => this.stepFinding(step),
      goTo: (line) => this.goTo(line),
    });
    this.list = new VirtualList({
      drawRow: (position, row) => this.drawRow(position, row),
      fetchRows: (start, count) => this.request("rows", { start, count }),
      onDraw: () => this.drawWindow(),
    });
    this.list.node.addEventListener("keydown", (event) => this.onKey(event));
    this.window = element("div", { class: "rw-window" });
    this.strip = element("div", { class: "rw-strip", title: "Findings in the whole log" });
    this.summary = element("span", { class: "rw-summary" });
    this.work = element("span", { class: "rw-work", role: "status" });
    this.problem = element("span", { class: "rw-problem", role: "alert" });
    this.details = element("div", { class: "rw-details" });
    this.node = element(
      "div",
      { class: "rw-frame rw-viewer" },
      this.toolbar.node,
      element("div", { class: "rw-body" }, this.list.node, this.strip),
      element("div", { class: "rw-status" }, this.summary, this.work, this.problem),
      this.details,
    );
    shield(this.node);
  }

  async act(kind, content) {
    const reply = await this.request(kind, content);
    this.problem.textContent = reply.error ?? "";
  }

  showState() {
    const before = this.state;
    const state = (this.state = this.model.get("_state"));
    this.marks = new Map(state.marks.map(([line, kind, title]) => [line, { kind, title }]));
    const isSameList = before?.file === state.file && JSON.stringify(before.filter) === JSON.stringify(state.filter);
    if (!isSameList) {
      this.selected = state.selected;
      const firstMark = !before && state.whole && state.marks.length ? state.marks[0][0] - 1 : 0;
      this.list.top = Math.max(0, (state.selected ?? firstMark) - MOST_VISIBLE / 2);
    }
    this.node.style.setProperty("--digits", String(state.lines).length);
    this.toolbar.show(state);
    this.list.reset(state.version, state.total, state.rows);
    const ticks = state.marks.map(([line, kind, title]) =>
      button("", `Line ${line}: ${title}`, () => this.goTo(line), {
        class: `rw-tick rw-${kind}`,
        style: `top: calc(${(line - 0.5) / state.lines} * (100% - 4px))`,
        tabindex: -1,
      }),
    );
    this.strip.replaceChildren(this.window, ...ticks);
    const matches = state.matches === null ? [] : [`${grouped(state.matches)} ${state.matches === 1 ? "match" : "matches"}`];
    const shown = state.whole ? [] : [`${grouped(state.total)} shown`];
    this.summary.textContent = [state.files[state.file], `${grouped(state.lines)} lines`, ...matches, ...shown].join(" · ");
    if (state.partial) this.summary.append(" so far");
  }

  showCursor() {
    const { line, row, jumps = 0, html, tool } = this.model.get("_cursor");
    if (jumps > this.#jumps) {
      this.selected = row;
      this.list.reveal(row, true);
    }
    this.#jumps = jumps;
    this.details.replaceChildren();
    if (!line) return;
    const mark = this.marks.get(line);
    const body = element("div");
    body.innerHTML = html; // escaped by the kernel's own renderer
    const heading = element("div", { class: "rw-group" }, element("b", {}, `Line ${grouped(line)}`), mark?.title ?? "");
    if (tool) heading.append(button(`Open in the ${tool}`, `Open in the ${tool}`, () => this.act("open")));
    this.details.append(heading, body);
  }

  showWork() {
    const jobs = ["_reading", "_filtering"].map((name) => this.model.get(name));
    const running = jobs.find((job) => job.label);
    if (!running) this.work.replaceChildren(jobs.map((job) => job.problem ?? "").join(" "));
    else if (this.work.dataset.label === running.label) this.work.querySelector("progress").value = running.fraction;
    else this.work.replaceChildren(running.label, element("progress", { value: 0 }), button("Stop", "Stop", () => this.act("stop")));
    this.work.dataset.label = running?.label ?? "";
  }

  drawRow(position, row) {
    if (!row) return element("div", { class: "rw-row rw-debug" }, element("span", { class: "rw-gutter" }, "…"));
    const [, line, text, level, isMatch, hidden] = row;
    const mark = this.marks.get(line);
    const isContext = this.state.matches !== null && !isMatch;
    const classes = ["rw-row", `rw-${level}`, isContext && "rw-context", isMatch && "rw-match", hidden && "rw-gap"];
    const gutter = element("span", { class: `rw-gutter ${mark ? `rw-flag rw-${mark.kind}` : ""}`, title: mark?.title ?? "" }, String(line));
    const node = element(
      "div",
      {
        class: classes.filter(Boolean).join(" "),
        role: "option",
        "aria-selected": position === this.selected,
        "data-line": line,
        onclick: () => getSelection().isCollapsed && this.select(position),
      },
      gutter,
      element("span", { class: "rw-log-text" }, ...(isMatch ? highlighted(text, this.state.filter) : [text])),
    );
    if (hidden && this.state.filter.fold) gutter.after(element("span", { class: "rw-count" }, `+${grouped(hidden)}`));
    return node;
  }

  drawWindow() {
    const lines = [...this.list.rows.children].map((row) => Number(row.dataset.line)).filter(Boolean);
    const share = (line) => `${(100 * line) / this.state.lines}%`;
    if (lines.length) Object.assign(this.window.style, { top: share(lines[0] - 1), height: share(lines.at(-1) - lines[0] + 1) });
  }

  lineAt(position) {
    return this.state.whole ? position + 1 : this.list.cache.get(position)?.[1];
  }

  select(position, centre = false) {
    if (!this.list.total) return;
    this.selected = Math.max(0, Math.min(position, this.list.total - 1));
    this.list.reveal(this.selected, centre);
    this.list.node.focus({ preventScroll: true });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      const line = this.lineAt(this.selected) ?? (await this.request("rows", { start: this.selected, count: 1 })).rows[0][1];
      this.act("select", { line });
    }, EXPLAIN_PAUSE_MS);
  }

  // Where no filter is on this needs no kernel, which may be busy.
  goTo(typed) {
    const line = Number(String(typed).replaceAll(",", ""));
    if (this.state.whole && Number.isInteger(line) && line >= 1 && line <= this.state.lines) this.select(line - 1, true);
    else this.act("go", { line: typed });
  }

  stepFinding(step) {
    const lines = [...this.marks.keys()];
    const current = this.selected === null ? 0 : (this.lineAt(this.selected) ?? 0);
    if (!lines.length) return;
    this.goTo(step > 0 ? (lines.find((line) => line > current) ?? lines[0]) : (lines.findLast((line) => line < current) ?? lines.at(-1)));
  }

  onKey(event) {
    const move = (step) => () => this.select(this.selected === null ? this.list.top : this.selected + step);
    const action = {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      PageDown: move(this.list.visible),
      PageUp: move(-this.list.visible),
      Home: () => this.select(0),
      End: () => this.select(this.list.total - 1),
      n: () => this.stepFinding(1),
      p: () => this.stepFinding(-1),
      g: () => this.toolbar.line.focus(),
      "/": () => this.toolbar.search.focus(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  close() {
    clearTimeout(this.#timer);
    this.toolbar.close();
    this.list.observer.disconnect();
  }
}

function render({ model, el }) {
  const viewer = new Viewer(model);
  el.append(viewer.node);
  const views = { _state: "showState", _cursor: "showCursor", _reading: "showWork", _filtering: "showWork" };
  for (const [trait, method] of Object.entries(views)) {
    model.on(`change:${trait}`, () => viewer[method]());
    viewer[method]();
  }
  return () => viewer.close();
}

export default { render };
