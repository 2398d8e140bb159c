"use strict";

// Pathways in rows and samples in columns. Only the rows in view are drawn.
class HeatMap {
  static ROW = 16;

  constructor(root, calls) {
    this.calls = calls;
    this.samples = JSON.parse(root.dataset.order);
    [this.menu, this.differing, this.viewport, this.canvas, this.tooltip] =
      ["select", "input", ".viewport", "canvas", ".tooltip"].map((query) => root.querySelector(query));
    const style = getComputedStyle(root);
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    this.pathways = this.collect();
    for (const group of new Set(this.pathways.map((p) => p.group).sort())) this.menu.add(new Option(group));
    this.differing.parentNode.hidden = this.samples.length < 2;
    this.differing.checked = this.pathways.some((p) => p.present < this.samples.length);
    this.menu.onchange = this.differing.onchange = () => this.arrange();
    this.viewport.onscroll = () => this.draw();
    this.canvas.onmousemove = (event) => this.describe(event);
    this.canvas.onmouseleave = () => (this.tooltip.hidden = true);
    this.canvas.onclick = (event) => this.open(event);
    addEventListener("resize", () => this.arrange());
    this.arrange();
  }

  // Each pathway that some sample has, with its row of the table for each sample.
  collect() {
    const { calls, samples } = this;
    const position = new Map(samples.map((sample, i) => [sample, i]));
    const pathways = new Map();
    for (let row = 0; row < calls.rows; row++) {
      const id = calls.value("pathway", row);
      if (!pathways.has(id)) {
        const [name, group] = [calls.value("name", row) ?? id, calls.value("class", row) ?? "Unclassified"];
        pathways.set(id, { id, name, group, present: 0, rows: new Int32Array(samples.length).fill(-1) });
      }
      const pathway = pathways.get(id);
      pathway.rows[position.get(calls.value("sample", row))] = row;
      pathway.present += calls.value("call", row) === "present";
    }
    const called = [...pathways.values()].filter((pathway) => pathway.present);
    const sizes = new Map();
    for (const { group } of called) sizes.set(group, (sizes.get(group) ?? 0) + 1);
    const byClass = (a, b) => sizes.get(b.group) - sizes.get(a.group) || a.group.localeCompare(b.group);
    return called.sort((a, b) => byClass(a, b) || a.name.localeCompare(b.name));
  }

  arrange() {
    const { samples, viewport, canvas } = this;
    this.lines = [];
    for (const pathway of this.pathways) {
      if (this.menu.value && pathway.group !== this.menu.value) continue;
      if (this.differing.checked && pathway.present === samples.length) continue;
      if (pathway.group !== this.lines.at(-1)?.group) this.lines.push({ group: pathway.group });
      this.lines.push(pathway);
    }
    if (!this.lines.length) this.lines.push({ group: "No pathways to show" });
    const width = viewport.offsetWidth - 18;
    this.left = Math.min(380, 0.4 * width);
    this.cell = Math.min(56, (width - this.left - 70) / samples.length);
    const longest = samples.reduce((most, sample) => Math.max(most, sample.length), 0);
    this.top = this.cell < 11 ? 24 : Math.min(150, 20 + 7 * longest);
    const full = this.top + HeatMap.ROW * this.lines.length;
    const height = Math.min(full, 558);
    canvas.parentNode.style.height = `${full}px`;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    this.draw();
  }

  draw() {
    const { canvas, calls, cell, left, top } = this;
    const ROW = HeatMap.ROW;
    const pen = canvas.getContext("2d");
    const colours = Object.fromEntries(["model", "definition", "near", "page"].map((n) => [n, this.colour(n)]));
    const write = (text, x, y, room, weight = "") => {
      Object.assign(pen, { font: `${weight} 12px system-ui, sans-serif`, fillStyle: this.colour("ink") });
      text = text.slice(0, 120);
      while (text.length > 2 && pen.measureText(text).width > room) text = `${text.slice(0, -2)}…`;
      pen.fillText(text, x, y);
    };
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    const scroll = this.viewport.scrollTop;
    const first = Math.floor(scroll / ROW);
    const edge = (i) => Math.round(left + i * cell);
    this.lines.slice(first, first + Math.ceil(canvas.clientHeight / ROW)).forEach((line, i) => {
      const y = top + (first + i) * ROW - scroll;
      if (!line.rows) return write(line.group, 0, y + 12, left, "bold");
      write(line.name, 12, y + 12, left - 20);
      pen.fillStyle = colours.page;
      pen.fillRect(edge(0), y, edge(line.rows.length) - edge(0), ROW - 1);
      line.rows.forEach((row, j) => {
        if (row < 0) return;
        const present = calls.value("call", row) === "present";
        const probability = calls.value("probability", row) ?? 1;
        pen.fillStyle = colours[present ? calls.value("source", row) ?? "model" : "near"];
        pen.globalAlpha = present ? Math.max(0.35, probability) : 0.8 * probability;
        pen.fillRect(edge(j), y, edge(j + 1) - edge(j) - (cell > 6), ROW - 1);
      });
      pen.globalAlpha = 1;
    });
    pen.clearRect(0, 0, canvas.clientWidth, top);
    if (cell < 11) return write(`${this.samples.length} samples; point at a cell for its name`, left, 16, 400);
    this.samples.forEach((sample, j) => {
      pen.save();
      pen.translate(left + (j + 0.5) * cell + 2, top - 4);
      pen.rotate(-Math.PI / 3);
      write(sample, 0, 0, (top - 10) / Math.sin(Math.PI / 3));
      pen.restore();
    });
  }

  // The pathway under the pointer, and its sample unless the pointer is on the name.
  find({ offsetX, offsetY }) {
    const line = this.lines[Math.floor((offsetY - this.top + this.viewport.scrollTop) / HeatMap.ROW)];
    if (offsetY < this.top || !line?.rows) return {};
    const column = Math.floor((offsetX - this.left) / this.cell);
    return { line, sample: this.samples[column], row: line.rows[column] };
  }

  describe(event) {
    const { line, sample, row } = this.find(event);
    this.tooltip.hidden = !line;
    if (!line) return;
    let state = `Present in ${line.present} of ${this.samples.length} samples`;
    if (row < 0) state = `${sample}: not called`;
    if (row >= 0) state = `${sample}: ${this.calls.value("call", row)}, ${this.calls.value("probability", row) ?? ""}`;
    this.tooltip.textContent = `${line.name} (${line.id})\n${state}`;
    this.tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - 360)}px`;
    this.tooltip.style.top = `${event.clientY + 14}px`;
  }

  open(event) {
    const { line, sample, row } = this.find(event);
    if (!line) return;
    this.calls.select({ pathway: line.id, sample: row >= 0 ? sample : null });
    this.calls.root.scrollIntoView({ block: "center" });
  }
}

tables.calls.then((calls) => new HeatMap(document.getElementById("heatmap"), calls));
