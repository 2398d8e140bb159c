"use strict";

// Strings among the children become text nodes, so data is never parsed as HTML.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function unpack(text) {
  if (text.startsWith("{")) return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function cellContent(column, row) {
  const value = column.values[column.codes[row]];
  if (value === null) return [];
  const text = typeof value === "number" ? value.toFixed(column.digits) : value;
  if (column.kind === "list") {
    return text.split(",").map((item) => element("span", { className: "chip" }, item));
  }
  if (column.kind === "badge") {
    const badge = element("span", { className: "badge" }, text);
    badge.dataset.value = text;
    return [badge];
  }
  if (column.kind === "bar") {
    return [element("span", { className: "bar", style: `--share: ${100 * value}%` }), text];
  }
  return [text];
}

class Table {
  constructor(root, { rows, columns }) {
    Object.assign(this, { root, rows, columns, page: 0, order: null, exact: {} });
    this.pageSize = Number(root.dataset.pageSize);
    this.shown = columns.filter((column) => !column.detail);
    this.details = columns.filter((column) => column.detail);
    this.body = element("tbody");
    this.status = element("span", { role: "status" });
    this.previous = element("button", { onclick: () => this.show(this.page - 1) }, "Previous");
    this.next = element("button", { onclick: () => this.show(this.page + 1) }, "Next");
    this.head = element("tr", {}, ...this.shown.map((column) => this.heading(column)));
    root.replaceChildren(
      this.controls(),
      element("div", { className: "scroll" }, element("table", {}, element("thead", {}, this.head), this.body)),
      element("div", { className: "pager" }, this.status, this.previous, this.next),
    );
    this.update();
  }

  column(name) {
    return this.columns.find((column) => column.name === name);
  }

  value(name, row) {
    const column = this.column(name);
    return column ? column.values[column.codes[row]] : null;
  }

  controls() {
    const placeholder = this.root.dataset.placeholder;
    const oninput = () => this.update();
    this.search = element("input", { type: "search", placeholder, ariaLabel: placeholder, oninput });
    const filters = this.columns.filter((column) => column.filter && column.values.length > 2);
    for (const column of filters) {
      const onchange = () => {
        this.exact[column.name] = column.values[column.menu.selectedIndex];
        this.update();
      };
      column.menu = element("select", { ariaLabel: column.label, onchange });
      for (const value of column.values) column.menu.add(new Option(value ?? `${column.label}: all`));
    }
    this.clear = element("button", { onclick: () => this.select({}) }, "Show all");
    return element("div", { className: "controls" }, this.search, ...filters.map((c) => c.menu), this.clear);
  }

  heading(column) {
    const cell = element("th", { className: `as-${column.kind}`, title: column.help, scope: "col" });
    const onclick = () => {
      const numeric = typeof column.values[1] === "number";
      const descending = cell.ariaSort ? cell.ariaSort === "ascending" : numeric;
      for (const other of this.head.children) other.ariaSort = null;
      cell.ariaSort = descending ? "descending" : "ascending";
      this.order = { codes: column.codes, sign: descending ? -1 : 1 };
      this.update();
    };
    cell.append(element("button", { onclick }, column.label));
    return cell;
  }

  // Show the rows that have these values, by column name.
  select(exact) {
    this.exact = exact;
    this.search.value = "";
    for (const { menu, name, values } of this.columns) {
      if (menu) menu.selectedIndex = Math.max(0, values.indexOf(exact[name]));
    }
    this.update();
  }

  update() {
    let rows = Array.from({ length: this.rows }, (_, row) => row);
    for (const { name, values, codes } of this.columns) {
      if (this.exact[name] != null) rows = rows.filter((row) => values[codes[row]] === this.exact[name]);
    }
    const texts = this.columns.filter((column) => typeof column.values[1] === "string");
    for (const word of this.search.value.toLowerCase().split(/\s+/).filter(Boolean)) {
      // A whole EC number must not find the longer ones that start with it.
      const escaped = word.replace(/[^\w]/g, "\\$&");
      const pattern = new RegExp(/^\d(\.\d+){3}$/.test(word) ? `${escaped}(?!\\d)` : escaped, "i");
      const hits = texts.map(({ values }) => values.map((value) => value !== null && pattern.test(value)));
      rows = rows.filter((row) => texts.some(({ codes }, i) => hits[i][codes[row]]));
    }
    if (this.order) {
      const { codes, sign } = this.order;
      rows.sort((a, b) => !codes[a] - !codes[b] || sign * (codes[a] - codes[b]));
    }
    this.matches = rows;
    this.clear.hidden = rows.length === this.rows;
    this.show(0);
  }

  show(page) {
    this.page = page;
    const total = this.matches.length;
    const start = page * this.pageSize;
    const rows = this.matches.slice(start, start + this.pageSize);
    this.body.replaceChildren(...rows.map((row) => this.line(row)));
    if (total === 1 && this.rows > 1) this.body.firstChild.click();
    const [first, last, all] = [start + 1, start + rows.length, total].map((n) => n.toLocaleString("en"));
    this.status.textContent = total ? `${first}–${last} of ${all}` : "No rows";
    this.previous.disabled = page === 0;
    this.next.disabled = start + rows.length >= total;
    this.previous.hidden = this.next.hidden = total <= this.pageSize;
  }

  line(row) {
    const cell = (tag, column) => element(tag, { className: `as-${column.kind}` }, ...cellContent(column, row));
    const line = element("tr", {}, ...this.shown.map((column) => cell("td", column)));
    const details = this.details.filter((column) => column.codes[row]);
    if (!details.length) return line;
    const onclick = () => {
      line.ariaExpanded = String(line.ariaExpanded !== "true");
      if (line.ariaExpanded === "false") return line.nextSibling.remove();
      const facts = details.flatMap((column) => [element("dt", {}, column.label), cell("dd", column)]);
      const wide = element("td", { colSpan: this.shown.length }, element("dl", {}, ...facts));
      line.after(element("tr", { className: "detail" }, wide));
    };
    const onkeydown = (event) => event.key === "Enter" && onclick();
    return Object.assign(line, { ariaExpanded: "false", tabIndex: 0, onclick, onkeydown });
  }
}

// By id, a promise of each table on the page.
const tables = {};
for (const root of document.querySelectorAll(".table")) {
  tables[root.id] = unpack(root.textContent.trim()).then((data) => new Table(root, data));
}
