// What happens when: one request runs at a time, and any change withdraws the report.
const PAUSE_IN_TYPING = 300;
const COLUMNS = ["y_true", "y_pred", "y_score", "y_confidence", "challenger"];
const SOURCES = ["challenger_file", "truth_file", "sheet", "truth_sheet"];
let running = null, reading = Promise.resolve(), shownRequest = null, needsEncoding = false, typing;
let lastRead = null, headerChosenFor = null;
// The file that each input held when it was last read, and the settings that an example's file awaits.
const filesRead = new Map(), awaitedSettings = new WeakMap();

function showWork(words, share) {
  const bar = form.querySelector("progress");
  byId("status").textContent = words;
  byId("cancel").hidden = bar.hidden = !running;
  if (share < 1) bar.value = share;
  else bar.removeAttribute("value");
}

function stop(words = "") {
  running?.controller.abort();
  running = null;
  showWork(words);
}

// Runs a task that may call the service. Its later steps are skipped once something else has begun.
async function work(words, task, isReading = false) {
  stop();
  hideProblem();
  const own = (running = { controller: new AbortController(), isReading }), { signal } = own.controller;
  const checked = async (promise) => {
    const result = await promise;
    signal.throwIfAborted();
    return result;
  };
  const send = (path, body) => checked(post(path, body, signal, (share) => showWork(share < 1 ? "Uploading…" : words, share)));
  showWork(words);
  try {
    await task(send, checked);
  } catch (problem) {
    if (signal.aborted) return;
    needsEncoding ||= problem.field === "encoding";
    arrange();
    showProblem(problem instanceof Problem ? problem : new Problem(String(problem)));
  }
  if (running === own) stop();
}

function withdrawReport() {
  const isOutdated = shownRequest !== null || (running && !running.isReading);
  shownRequest = null;
  byId("report").replaceChildren();
  byId("report").hidden = byId("saving").hidden = true;
  document.title = "fourfold";
  hideProblem();
  if (isOutdated) stop("Something has changed. Evaluate again.");
}

// Choices are kept if the table has the columns of the last one.
function inspect(isNewFile = false) {
  const described = async (file, fields, send, checked) => {
    const body = new FormData();
    for (const [name, value] of Object.entries({ file, ...fields })) body.append(name, value);
    return JSON.parse(await checked((await send("/v1/inspect", body)).text()));
  };
  const aboutTruth = (problem) => {
    throw problem instanceof Problem ? new Problem(`truth_file cannot be used. ${problem.message}`, "truth_file", problem.code) : problem;
  };
  for (const input of form.querySelectorAll("[type=file]")) filesRead.set(input, input.files[0]);
  tables.truth = null;
  arrange();
  if (way() === "counts" || !mainFile()) return stop();
  return (reading = work("Reading…", async (...tools) => {
    tables.main ??= await described(mainFile(), { sheet: chosen("sheet"), encoding: chosen("encoding"), header: chosen("header") }, ...tools);
    const isAlike = lastRead !== null && String(namesIn(lastRead)) === String(namesIn(tables.main));
    const wasRead = lastRead !== null;
    lastRead = tables.main;
    if (!isAlike) clearChoices();
    offerSheets("sheet", tables.main);
    try {
      const file = fileOf("truth_file");
      if (file) tables.truth = await described(file, { sheet: valueOf("truth_sheet") }, ...tools).catch(aboutTruth);
      offerSheets("truth_sheet", tables.truth);
    } finally {
      if (tables.main) offerColumns(isAlike);
    }
    awaitedSettings.get(mainFile())?.();
    awaitedSettings.delete(mainFile());
    arrange();
    if (isNewFile && wasRead && way() === "file") sayWhatWasKept();
  }, true));
}

function clearChoices() {
  for (const id of handMade) if (byId("table").contains(byId(id))) handMade.delete(id);
  for (const control of byId("table").querySelectorAll("select")) control.selectedIndex = 0;
  for (const control of byId("table").querySelectorAll("input:not([type=file])")) {
    if (control.type === "checkbox") control.checked = false;
    else control.value = "";
  }
}

function readAgain(isNewFile = false) {
  tables.main = null;
  return inspect(isNewFile);
}

function startAfresh() {
  clearTimeout(typing);
  typing = null;
  undoRemedies();
  byId("sheet").replaceChildren();
  byId("encoding").value = byId("header").value = "";
  byId("kept").hidden = true;
  needsEncoding = false;
  withdrawReport();
  return readAgain(true);
}

async function evaluate() {
  if (typing) startAfresh();
  else if (way() !== "counts" && !tables.main && !running) inspect();
  await reading;
  if (way() !== "counts" && mainFile() && !tables.main) return;
  withdrawReport();
  await work("Evaluating…", async (send, checked) => {
    const sent = request(), html = await checked((await send(`${sent.path}?format=html`, sent.body)).text());
    byId("report").replaceChildren(...new DOMParser().parseFromString(html, "text/html").querySelector("main").childNodes);
    for (const finding of byId("report").querySelectorAll("[data-remedies]")) {
      finding.after(element("div", { className: "remedies" }, ...remedyButtons(JSON.parse(finding.dataset.remedies))));
    }
    const charts = new Map([...byId("report").querySelectorAll("[data-chart]")].map(({ dataset }) => [dataset.chart, dataset.title]));
    byId("chart").replaceChildren(...[...charts].map(([key, title]) => new Option(title, key)));
    byId("drawing").hidden = !charts.size;
    byId("report").hidden = byId("saving").hidden = false;
    shownRequest = { ...sent, html, name: `${sent.name}-${sent.compares ? "comparison" : "report"}` };
    document.title = shownRequest.name;
    byId("report").focus({ preventScroll: true });
    byId("saving").scrollIntoView();
  });
}

function mend(remedy) {
  follow(remedy);
  arrange();
  // Without its header, a file has other columns to choose from.
  if (remedy.set.header === false) readAgain();
  else evaluate();
}

function download(format) {
  const { path, body, html, name } = shownRequest, chart = format === "svg" ? valueOf("chart") : "";
  work("Preparing the download…", async (send) => {
    const content = format === "html" ? new Blob([html], { type: "text/html" }) : await send(`${path}?format=${format}&chart=${chart}`, body);
    const link = element("a", { href: URL.createObjectURL(content), download: `${name}${chart && `-${chart}`}.${format.replace("markdown", "md")}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

function pick(files) {
  form.elements.way.value = "file";
  byId("file").files = files;
  return startAfresh();
}

async function tryExample(name) {
  const transfer = new DataTransfer();
  transfer.items.add(generated(name));
  // It may not be read until the API key is typed.
  awaitedSettings.set(transfer.files[0], EXAMPLES[name]);
  lastRead = null;
  byId("truth_file").value = byId("challenger_file").value = "";
  await pick(transfer.files);
  if (tables.main && fileOf("file") === transfer.files[0]) evaluate();
}

function noteChoice(id) {
  if (SOURCES.includes(id)) undoRemedies();
  else if (COLUMNS.includes(id)) undoRemedies([...COLUMNS, "header"]);
  remedied.delete(id);
  if (id && !["file", "key", "pasted", "has_names", ...SOURCES].includes(id)) handMade.add(id);
}

function tickShown(list, isOn) {
  for (const box of boxesOf(list.id)) if (!isOn || !box.parentElement.hidden) box.checked = isOn;
  noteChoice(list.id);
  withdrawReport();
  arrange();
}

form.oninput = ({ target }) => {
  const { id, value } = target;
  if (id === "chart") return;
  if (target.type === "search") {
    const wanted = value.toLowerCase().replace(/\*$/, "");
    for (const box of boxesOf(target.closest("fieldset").id)) box.parentElement.hidden = !box.value.toLowerCase().includes(wanted);
    return;
  }
  withdrawReport();
  if (id === "pasted") {
    if (linesOf(value)[0] !== headerChosenFor) byId("has_names").checked = seemsToHaveHeader(value);
    clearTimeout(typing);
    typing = setTimeout(startAfresh, PAUSE_IN_TYPING);
  }
  if (id === "has_names") [headerChosenFor] = linesOf(valueOf("pasted"));
  noteChoice(id || target.closest("fieldset").id);
  if (id === "y_true") offerClasses();
  if (id === "y_pred") offerClasses(valueOf("positive_label"));
  if (["y_true", "y_pred"].includes(id) && !valueOf("separator")) suggestSeparator();
  if (["challenger", "challenger_file"].includes(id) || (id === "score_kind" && !applies("challenger_holds"))) suggestWhatSecondHolds();
  // A model flags by its predicted labels or by a rule on its scores, and never by both.
  const other = { rule: "y_pred", y_pred: "rule" }[id];
  if (other && value) byId(other).value = "";
  arrange();
};

form.onchange = ({ target }) => {
  if (["file", "has_names"].includes(target.id) || target.name === "way") startAfresh();
  if (["sheet", "encoding", "header"].includes(target.id) || (target.id === "key" && !tables.main)) readAgain();
  if (target.type === "file") filesRead.set(target, target.files[0]);
  if (target.id === "truth_file") byId("truth_sheet").replaceChildren();
  if (["truth_file", "truth_sheet"].includes(target.id)) inspect();
};

function announceChange(input) {
  for (const kind of ["input", "change"]) input.dispatchEvent(new Event(kind, { bubbles: true }));
}

// If a file is picked again under the same name, Chromium takes it but fires `cancel`, not `change`.
form.oncancel = ({ target }) => {
  if (target.files[0] !== filesRead.get(target)) announceChange(target);
};

form.onclick = ({ target }) => {
  const { example, format, ticks, removes } = target.dataset;
  if (example) tryExample(example);
  if (format) download(format);
  if (ticks) tickShown(target.closest("fieldset"), ticks === "all");
  if (removes) {
    byId(removes).value = "";
    announceChange(byId(removes));
  }
  if (target.id === "cancel") stop("Cancelled.");
  if (target.id === "print") print();
};

form.onsubmit = (event) => {
  event.preventDefault();
  evaluate();
};

document.ondragover = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    event.preventDefault();
    return showProblem(new Problem("That is a folder. Open it, and pick or drop its files together."));
  }
  if (event.target.type === "file" || !event.dataTransfer.files.length) return;
  event.preventDefault();
  pick(event.dataTransfer.files);
};

// After Back or a reload, a browser brings back what was filled in, but only once this script has run.
window.onpageshow = ({ persisted }) => {
  if (!persisted) startAfresh();
};
