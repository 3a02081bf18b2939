// What the Rust side asks of the browser. Workers load this too, so nothing here touches the page until it is called.

const MOST_WORKERS = 4;
// Browsers limit how often a page may change its address.
const LINK_INTERVAL_MS = 250;

// Those that the user has given the page, by path.
const files = new Map();
let wasm;
let wake = () => {};
let dropped;
let link;
let nextLink;
let linkTimer;
let isUnsaved = false;

export function listen(module, handOver) {
  wasm = { module, handOver };
  link = location.hash.slice(1);
  addEventListener("hashchange", () => {
    [link, nextLink] = [location.hash.slice(1), undefined];
    wake();
  });
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", drop, { capture: true });
}

export const isServed = () => "served" in document.body.dataset;
export const onNews = (callback) => void (wake = callback);

export function takeDropped() {
  const taken = dropped;
  dropped = undefined;
  return taken;
}

export function takeLink() {
  const taken = link;
  link = undefined;
  return taken;
}

function flushLink() {
  clearTimeout(linkTimer);
  if (nextLink !== undefined) history.replaceState(null, "", `#${nextLink}`);
  [nextLink, linkTimer] = [];
}

export function setLink(fragment, name) {
  document.title = name ? `${name} - brickyard` : "brickyard";
  nextLink = fragment;
  linkTimer ??= setTimeout(flushLink, LINK_INTERVAL_MS);
}

// Screen readers, and scripts that drive the page, cannot see into its canvas.
export function setState(isIdle, unsaved, error) {
  isUnsaved = unsaved;
  document.body.ariaBusy = String(!isIdle);
  document.body.dataset.error = error;
}

export function showFailure(failure) {
  if (!globalThis.document) return postMessage({ failure });
  Object.assign(document.querySelector("#message"), { textContent: failure, hidden: false });
}

// Unlike a timer, a message is not delayed.
export function nextTurn() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

export function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Takes [path, file] pairs, and gives the one path that stands for them all.
function keep(given) {
  const tops = new Set(given.map(([path]) => path.split("/")[0]));
  const folder = tops.size > 1 ? `${tops.size} files/` : "";
  // Nothing may be left of an earlier folder of the same name, so each gift has a place of its own.
  const place = `${files.size}/`;
  for (const [path, file] of given) {
    files.set(place + folder + path, file);
    wasm.handOver(place + folder + path, file);
  }
  const mesh = given.find(([path]) => !path.includes("/") && /\.gltf$/i.test(path));
  return given.length ? place + (mesh ? folder + mesh[0] : folder.slice(0, -1) || [...tops][0]) : undefined;
}

async function below(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) found.push(...batch);
  return (await Promise.all(found.map(below))).flat();
}

async function drop(event) {
  event.preventDefault();
  event.stopPropagation();
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const address = event.dataTransfer.getData("text/uri-list");
  const entries = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const given = await Promise.all(entries.map(([entry, file]) => (entry?.isDirectory ? below(entry) : [[file.name, file]])));
  dropped = keep(given.flat()) ?? (address || undefined);
  wake();
}

export function chooseFiles(folder) {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true, webkitdirectory: folder });
  return new Promise((resolve) => {
    input.onchange = () => resolve(keep([...input.files].map((file) => [file.webkitRelativePath || file.name, file])));
    input.oncancel = () => resolve();
    input.click();
  });
}

// Workers that each open the same input. They start when they are first needed.
export class Pool {
  #opening;
  #workers = Array.from({ length: Math.max(1, Math.min(MOST_WORKERS, navigator.hardwareConcurrency - 1)) });
  #waiting = new Map();
  #sent = 0;
  #failure;

  constructor(input, scene) {
    this.#opening = { module: wasm.module, files, input, scene };
  }

  #start() {
    const worker = new Worker("worker.js", { type: "module" });
    const fail = (failure) => {
      this.#failure ??= failure;
      this.#waiting.forEach(({ reject }) => reject(this.#failure));
    };
    worker.onmessage = ({ data }) => (data.failure ? fail(data.failure) : this.#waiting.get(data.id)?.resolve(data.answer));
    worker.onerror = ({ message }) => fail(`a worker stopped: ${message ?? "it did not load"}`);
    worker.postMessage(this.#opening);
    return worker;
  }

  send(request, affinity) {
    const [id, worker] = [++this.#sent, (this.#workers[affinity % this.#workers.length] ??= this.#start())];
    this.#waiting.set(id, { worker, ...Promise.withResolvers() });
    // The request is a view of all the module's memory, which must not go along.
    worker.postMessage({ id, request: request.slice() });
    return id;
  }

  receive(id) {
    return this.#failure ? Promise.reject(this.#failure) : this.#waiting.get(id).promise;
  }

  forget(id) {
    const { worker, resolve } = this.#waiting.get(id);
    this.#waiting.delete(id);
    worker.postMessage({ id });
    resolve();
  }

  close() {
    this.#workers.forEach((worker) => worker?.terminate());
  }
}
