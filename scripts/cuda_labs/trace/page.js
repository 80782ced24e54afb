// Draws what page.py has put into the page. All text goes in as text, never as markup.
"use strict";

const MOST_ROWS = 34, MOST_COLUMNS = 66, MOST_STEPS = 200, WARP = 32, SECTOR = 32, BANKS = 32, WORD = 4;

const LEGEND = "The numbers are lanes, and + stands for more. A box is a sector of 32 bytes, and a column a bank of shared memory.";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
let launch, grids;
let block;   // whose shared memory is shown
let chosen;  // {grid, index}
let marks;   // for each array, from an index to {reads, staged}
let asked;   // the cells of the requests that are shown, as "array index"

function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
}
const range = (from, to) => Array.from({length: Math.max(to - from, 0)}, (_, i) => from + i);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function label(array, index) {
    if (array.is_scalar && index === 0) return array.name;
    let inner = "";
    for (const side of [...array.sides].reverse()) {
        const outer = Math.floor(index / side);
        inner = `[${index - outer * side}]${inner}`;
        index = outer;
    }
    return `${array.name}[${index}]${inner}`;
}

function stepOf([array, index, line, write, value, member, remark, source]) {
    return {array, index, line, write, value, member, remark, source};
}

// [thread, its first step for that cell, its store]
const writerOf = (array, index) => array.writers[array.is_shared ? `${block} ${index}` : index];

// ---- The grids

class Grid {
    constructor(array, number) {
        Object.assign(this, {array, number, width: array.width, top: -Infinity, left: 0, cursor: Math.max(array.low, 0)});
        this.heading = make("h2");
        this.note = make("p", {className: "hint"});
        this.table = make("table", {className: "cells", tabIndex: 0, role: "grid", ariaLabel: array.name});
        this.table.onclick = ({target}) => target.dataset.index && choose(this, +target.dataset.index);
        this.table.onkeydown = (event) => this.move(event);
        const width = this.field("Row length", this.width, (value) => {
            this.width = Math.max(value, 1);
            this.reveal(this.cursor);
            this.draw();
        });
        const jump = this.field("Go to index", "", (value) => choose(this, clamp(value, array.low, array.high - 1)));
        const fields = array.high - array.low > 1 ? [make("p", {}, width, jump)] : [];
        this.section = make("section", {}, this.heading, ...fields, this.table, this.note);
        this.reveal(this.cursor);
    }

    field(text, value, take) {
        const input = make("input", {type: "number", value});
        input.onchange = () => Number.isSafeInteger(input.valueAsNumber) && take(input.valueAsNumber);
        return make("label", {}, `${text} `, input);
    }

    get firstRow() { return Math.floor(this.array.low / this.width); }
    get endRow() { return Math.ceil(this.array.high / this.width); }

    move(event) {
        const page = this.width * MOST_ROWS, {low, high} = this.array;
        const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.width, ArrowDown: this.width, PageUp: -page, PageDown: page,
                      Home: low - this.cursor, End: high - 1 - this.cursor, Enter: 0, " ": 0}[event.key];
        if (step === undefined || event.altKey) return;
        event.preventDefault();
        const next = this.cursor + step;
        choose(this, event.key.startsWith("Arrow") && (next < low || next >= high) ? this.cursor : clamp(next, low, high - 1));
        this.table.querySelector("[aria-selected=true]").scrollIntoView({block: "nearest", inline: "nearest"});
    }

    // Moves the part that is shown, unless the cell is in it.
    reveal(index) {
        const row = Math.floor(index / this.width), column = index - row * this.width;
        if (row < this.top || row >= this.top + MOST_ROWS) this.top = row - MOST_ROWS / 2;
        if (column < this.left || column >= this.left + MOST_COLUMNS) this.left = column - MOST_COLUMNS / 2;
        this.top = clamp(this.top, this.firstRow, this.endRow - MOST_ROWS);
        this.left = clamp(this.left, 0, this.width - MOST_COLUMNS);
    }

    draw() {
        const {array, width, top, left} = this;
        const bottom = Math.min(top + MOST_ROWS, this.endRow), right = Math.min(left + MOST_COLUMNS, width);
        const cellsOf = (row) => range(row * width + left, Math.min(row * width + right, array.high)).map((i) => this.cell(i));
        this.table.replaceChildren(...range(top, bottom).map((row) => make("tr", {}, ...cellsOf(row))));
        this.table.setAttribute("aria-activedescendant", `cell-${this.number}-${this.cursor}`);
        const shared = array.is_shared ? `, in the shared memory of block ${launch.blocks[block]}` : "";
        this.heading.textContent = `${array.name}: ${count(array.high - array.low, "element")}${shared}`;
        const isWhole = bottom - top === this.endRow - this.firstRow && right - left === width;
        this.note.textContent = isWhole ? "" : `Only a part is shown: rows ${top} to ${bottom - 1} of ` +
            `${this.endRow - this.firstRow}, and columns ${left} to ${right - 1} of ${width}.`;
    }

    cell(index) {
        if (index < this.array.low) return make("td", {style: "visibility: hidden"});
        const cell = make("td", {id: `cell-${this.number}-${index}`, title: label(this.array, index)});
        cell.dataset.index = index;
        const writer = writerOf(this.array, index), mark = marks[this.number].get(index);
        if (writer) cell.style.background = colour(launch.threads[writer[0]], this.array.is_shared);
        if (mark) cell.className = mark.reads ? "read" : "staged";
        if (mark?.reads > 1) cell.textContent = mark.reads > 9 ? "+" : mark.reads;
        if (asked.has(`${this.number} ${index}`)) cell.classList.add("asked");
        if (chosen?.grid === this && chosen.index === index) cell.ariaSelected = "true";
        return cell;
    }
}

// Shared memory belongs to one block, so there it always tells the warp.
function colour(thread, isShared) {
    const byWarp = isShared || byId("colouring").value === "warp";
    const number = byWarp ? thread.block * launch.warps + Math.floor(thread.number / WARP) : thread.block;
    return `hsl(${(number * 137.5 + 200) % 360} 65% ${number % 3 * 7 + 64}%)`;
}

const drawGrids = () => grids.forEach((grid) => grid.draw());

// ---- A cell, and its thread

function choose(grid, index) {
    chosen = {grid, index};
    grid.cursor = index;
    const writer = writerOf(grid.array, index), name = label(grid.array, index);
    if (writer) {
        showThread(launch.threads[writer[0]], writer[1], writer[2], `${name} was last written by thread`);
    } else {
        showThread(null);
        const isSure = launch.has_all_stores && (!grid.array.is_shared || launch.threads.every((one) => one.has_loads));
        byId("thread").textContent = `No thread ${isSure ? "" : "on this page "}wrote ${name}.`;
    }
    grid.reveal(index);
    drawGrids();
}

// Its steps from `first` to `last` are those that led to the chosen cell.
function showThread(thread, first, last, lead) {
    marks = launch.arrays.map(() => new Map());
    byId("steps").replaceChildren();
    if (!thread) return;
    block = thread.block;
    const steps = thread.steps.slice(first, last + 1).map(stepOf);
    for (const step of steps.filter((one) => !one.write)) {
        markOf(step.array, step.index).reads++;
        if (step.source) markOf(...step.source);
    }
    grids.forEach((grid) => marks[grid.number].size && grid.reveal(marks[grid.number].keys().next().value));

    const others = thread.steps.length - steps.length;
    byId("thread").textContent = `${lead} ${thread.name} of block ${launch.blocks[block]}, in warp ${Math.floor(thread.number / WARP)}.` +
        (!thread.has_loads ? " Its loads did not fit into this page: `cuda-labs trace --element` lists them."
                           : others ? ` These are ${steps.length} of its ${thread.steps.length} loads and stores.` : "");
    const rowOf = (step) => make("tr", {className: step.write ? "store" : ""}, ...[
        launch.lines[step.line].name, step.write ? "writes" : "reads", label(launch.arrays[step.array], step.index) + (step.member ?? ""),
        step.value && `= ${step.value}`, launch.remarks[step.remark ?? 0]].map((text) => make("td", {}, text)));
    const fold = make("tr", {}, make("td", {colSpan: 5}, `... ${steps.length - MOST_STEPS} folded`));
    const rows = steps.length <= MOST_STEPS ? steps.map(rowOf)
        : [...steps.slice(0, MOST_STEPS / 2).map(rowOf), fold, ...steps.slice(-MOST_STEPS / 2).map(rowOf)];
    byId("steps").append(make("table", {}, ...rows));
}

function markOf(array, index) {
    if (!marks[array].has(index)) marks[array].set(index, {reads: 0});
    return marks[array].get(index);
}

// ---- A line, and its requests

function showLine(line, button) {
    for (const other of byId("source").querySelectorAll("button")) other.ariaPressed = other === button;
    const requests = line.requests.map((number) => launch.requests[number]);
    asked = new Set(requests.flatMap((request) => request.lanes.map(([, , index]) => `${request.array} ${index}`)));
    byId("requests").replaceChildren(make("h2", {}, `One warp at ${line.name}`), make("p", {className: "hint"}, LEGEND), ...requests.flatMap((request) =>
        [make("p", {}, request.text), request.is_shared ? drawBanks(request) : drawSectors(request)]));
    for (const {array, lanes} of requests) grids.find((grid) => grid.number === array)?.reveal(lanes[0][2]);
    drawGrids();
}

// From each piece of `size` bytes that lanes want to those lanes, in the order of addresses.
function piecesOf(request, size) {
    const pieces = new Map();
    for (const [lane, offset] of [...request.lanes].sort((one, other) => one[1] - other[1])) {
        for (const piece of range(Math.floor(offset / size), Math.ceil((offset + request.size) / size)))
            pieces.set(piece, [...pieces.get(piece) ?? [], lane]);
    }
    return pieces;
}

const drawLanes = (lanes) => make("span", {className: "used", title: `lane ${lanes.join(", ")}`}, lanes[0] + (lanes[1] === undefined ? "" : "+"));

function drawSectors(request) {
    const pieces = piecesOf(request, request.size), each = SECTOR / request.size;
    const sectors = [...piecesOf(request, SECTOR).keys()];
    const drawPiece = (piece) => pieces.has(piece) ? drawLanes(pieces.get(piece)) : make("span", {style: `width: ${2 * request.size}px`});
    return make("div", {className: "request"}, ...sectors.flatMap((sector, i) => [
        ...(i > 0 && sector > sectors[i - 1] + 1 ? [make("b", {}, "...")] : []),
        make("div", {className: "sector", title: `bytes ${sector * SECTOR} to ${sector * SECTOR + SECTOR - 1}`},
             ...range(sector * each, (sector + 1) * each).map(drawPiece))]));
}

function drawBanks(request) {
    const banks = range(0, BANKS).map((bank) => make("div", {className: "bank"}, make("b", {}, bank)));
    for (const [word, lanes] of piecesOf(request, WORD)) banks[word % BANKS].append(drawLanes(lanes));
    return make("div", {className: "request banks"}, ...banks);
}

// ---- A launch

function showLaunch() {
    launch = data.launches[byId("launch").selectedIndex];
    [block, chosen, asked] = [0, null, new Set()];
    document.title = byId("title").textContent = launch.title;
    showNotes([...data.notes, ...launch.notes]);
    byId("colouring").value = launch.blocks.length > 1 ? "block" : "warp";
    grids = launch.arrays.flatMap((array, number) => array.is_drawn ? [new Grid(array, number)] : []);
    byId("arrays").replaceChildren(...grids.map((grid) => grid.section));
    byId("source").replaceChildren(...launch.lines.map((line) => {
        const text = `${line.number ? String(line.number).padStart(4) : "    "}  ${line.text}`;
        if (!line.requests.length) return make("div", {}, text);
        return make("button", {ariaPressed: "false", onclick: ({target}) => showLine(line, target)}, text);
    }));
    byId("requests").replaceChildren(make("p", {className: "hint"}, launch.requests.length ? "Click a shaded line to see one warp's request." : ""));
    byId("thread").textContent = "Choose a cell.";
    showThread(null);

    const {thread, cell} = launch.start, grid = grids.find((one) => one.number === cell?.[0]);
    if (thread !== null) block = launch.threads[thread].block;
    if (grid && cell[1] >= grid.array.low && cell[1] < grid.array.high) return choose(grid, cell[1]);
    if (thread !== null) showThread(launch.threads[thread], 0, Infinity, "Thread");
    drawGrids();
}

function showNotes(notes) {
    byId("notes").replaceChildren(...notes.map((note) => make("p", {className: "warning"}, note)));
}

showNotes(data.notes);
if (data.launches.length) {
    byId("launch-view").hidden = false;
    byId("launch-label").hidden = data.launches.length === 1;
    byId("launch").append(...data.launches.map((one) => make("option", {}, one.title)));
    byId("launch").onchange = showLaunch;
    byId("colouring").onchange = drawGrids;
    showLaunch();
}
