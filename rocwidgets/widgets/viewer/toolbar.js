const TYPING_PAUSE_MS = 250;
const LEVEL_CHOICES = [["", "All levels"], ["error", "Errors"], ["warning", "Warnings and up"], ["info", "Info and up"]];
const CONTEXT_CHOICES = [["0", "No context"], ["2", "± 2 lines"], ["5", "± 5 lines"], ["20", "± 20 lines"], ["all", "All lines"]];

function setChoices(select, choices, value) {
  const all = choices.some(([key]) => key === value) ? choices : [...choices, [value, `± ${value} lines`]];
  select.replaceChildren(...all.map(([key, label]) => element("option", { value: key }, label)));
  select.value = value;
}

class Toolbar {
  #timer = null;

  constructor({ act, stepFinding, goTo }) {
    const filter = (settings) => act("filter", { settings });
    const choice = (label, onchange) =>
      element("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) });
    const toggle = (label, title, name) => {
      const node = button(label, title, () => filter({ [name]: node.ariaPressed !== "true", search: this.search.value }));
      return node;
    };
    const searchNow = () => {
      clearTimeout(this.#timer);
      this.#timer = null;
      return filter({ search: this.search.value });
    };
    this.search = element("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the log",
      oninput: () => {
        clearTimeout(this.#timer);
        this.#timer = setTimeout(searchNow, TYPING_PAUSE_MS);
      },
      onkeydown: async (event) => {
        if (event.key !== "Enter") return;
        if (this.#timer) await searchNow();
        act("match", { step: event.shiftKey ? -1 : 1 });
      },
    });
    this.line = element("input", {
      class: "rw-short",
      placeholder: "Go to line",
      "aria-label": "Go to line",
      onkeydown: (event) => event.key === "Enter" && goTo(this.line.value),
    });
    this.rankList = element("datalist", { id: `rw-ranks-${Math.random().toString(36).slice(2)}` });
    this.rank = element("input", {
      class: "rw-tiny",
      placeholder: "Rank",
      "aria-label": "Rank",
      list: this.rankList.id,
      onchange: () => filter({ rank: this.rank.value.trim() }),
    });
    this.file = choice("File", (index) => act("file", { index: Number(index) }));
    this.level = choice("Level", (level) => filter({ level }));
    this.dialect = choice("Dialect", (dialect) => filter({ dialect }));
    this.context = choice("Context lines", (lines) => filter({ context: lines === "all" ? null : Number(lines) }));
    this.regex = toggle(".*", "Regular expression", "regex");
    this.fold = toggle("Fold", "Fold repeated lines", "fold");
    this.findings = [button("▲", "Previous finding (p)", () => stepFinding(-1)), button("▼", "Next finding (n)", () => stepFinding(1))];
    const group = (...nodes) => element("div", { class: "rw-group" }, ...nodes);
    const search = group(this.search, this.regex, this.context);
    search.classList.add("rw-grow");
    this.node = element(
      "div",
      { class: "rw-toolbar" },
      this.file,
      search,
      group(this.level, this.dialect, this.rank, this.rankList, this.fold),
      group(element("span", {}, "Findings"), ...this.findings, this.line, button("↻", "Read the file again", () => act("refresh"))),
    );
  }

  show({ files, file, filter, dialects, ranks, marks }) {
    setChoices(this.file, files.map((name, index) => [String(index), name]), String(file));
    this.file.hidden = files.length < 2;
    setChoices(this.level, LEVEL_CHOICES, filter.level === "debug" ? "" : filter.level);
    setChoices(this.dialect, [["", "All dialects"], ...dialects.map((name) => [name, name])], filter.dialect);
    setChoices(this.context, CONTEXT_CHOICES, String(filter.context ?? "all"));
    this.rankList.replaceChildren(...ranks.map((value) => element("option", { value })));
    for (const name of ["search", "rank"]) {
      if (document.activeElement !== this[name]) this[name].value = filter[name];
    }
    for (const name of ["regex", "fold"]) this[name].ariaPressed = String(filter[name]);
    for (const node of this.findings) node.disabled = !marks.length;
  }

  close() {
    clearTimeout(this.#timer);
  }
}
