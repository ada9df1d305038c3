// The tables that were given, as the service describes them, and the lists of their columns.
const tables = { main: null, truth: null };
const LONG_LIST = 12, MOST_GROUPS = 12, MOST_PREVIEWED = 40;
const ROLES = { y_true: "actual", y_pred: "predicted", y_confidence: "confidence", challenger: "second model" };

const allColumns = () => {
  const columns = [...(tables.truth?.columns ?? []), ...(tables.main?.columns ?? [])];
  return columns.filter((column, at) => columns.findIndex(({ name }) => name === column.name) === at);
};
const columnNamed = (name) => allColumns().find((column) => column.name === name);
const outputNamed = (name) => tables.main.columns.find((column) => column.name === name);

const linesOf = (text) => text.split(/\r\n?|\n/).filter((line) => line.trim());
const masked = (line) => line.replace(/"[^"]*"/g, (quoted) => "_".repeat(quoted.length));
const separatorOf = (line) => ["\t", ";", ",", "|"].find((mark) => masked(line).includes(mark)) ?? ",";

function cellsOf(line) {
  let end = -1;
  return masked(line).split(separatorOf(line))
    .map(({ length }) => line.slice(end + 1, (end += length + 1)).trim().replace(/^"(.*)"$/, "$1"));
}

// Only a suggestion, in plain sight: names of columns do not come back as labels.
function seemsToHaveHeader(text) {
  const [first = [], ...rest] = linesOf(text).slice(0, 1000).map(cellsOf), later = new Set(rest.flat());
  return rest.length > 0 && new Set(first).size > 1 && first.every((cell) => (!cell || isNaN(cell)) && !later.has(cell));
}

function pastedFile() {
  const text = valueOf("pasted"), [first] = linesOf(text);
  if (!first) return null;
  const { length } = cellsOf(first);
  const names = length === 2 ? ["Actual", "Predicted"] : Array.from({ length }, (_, at) => `Column ${at + 1}`);
  return new File(isTicked("header") ? [text] : [names.join(separatorOf(first)), "\n", text], "pasted.csv");
}

const mainFile = () => (way() === "paste" ? pastedFile() : fileOf("file"));

function offer(id, names, chosen = "") {
  const select = byId(id);
  select.replaceChildren(new Option(select.dataset.none, ""), ...names.map((name) => new Option(name, name)));
  select.value = names.includes(chosen) ? chosen : "";
}

function offerSeveral(id, names, chosen = []) {
  const labelled = (name) => element("label", {}, element("input", { type: "checkbox", value: name }), ` ${name}`);
  byId(id).querySelector(".list").replaceChildren(...names.map(labelled));
  byId(id).querySelector(".finder").hidden = names.length <= LONG_LIST;
  byId(id).querySelector(".finder input").value = "";
  tick(id, chosen);
}

// A new file starts from its likely columns. A truth file changes only what it has a say in.
function offerColumns(keepsChoices) {
  const { likely } = tables.main, own = tables.main.columns.map(({ name }) => name);
  const all = allColumns().map(({ name }) => name), truth = tables.truth ?? tables.main;
  const kept = (id) => (keepsChoices ? valueOf(id) : likely[id]);
  const searchable = allColumns().filter(({ name, kind }) => !["ids", "lists", "other"].includes(kind) && !likely.outputs.includes(name));

  offer("y_true", truth.columns.map(({ name }) => name), truth.likely.y_true);
  for (const id of ["y_pred", "y_confidence", "challenger"]) offer(id, own, kept(id));
  for (const id of ["count", "sample_weight", "cluster"]) offer(id, all, kept(id));
  const shared = own.filter((name) => truth.columns.some((column) => column.name === name));
  offer("id", shared, [kept("id"), likely.id, truth.likely.id].find((name) => shared.includes(name)));
  offerSeveral("y_score", own, keepsChoices ? ticked("y_score") : likely.y_score);
  offerSeveral("slices", all, keepsChoices ? ticked("slices") : []);
  offerSeveral("features", all, searchable.map(({ name }) => name));
  if (!keepsChoices) byId("separator").value = columnNamed(valueOf("y_true"))?.kind === "lists" ? "[" : "";
  offerClasses();
}

function offerClasses() {
  const classes = columnNamed(valueOf("y_true"))?.values ?? [];
  const isPair = (...pair) => classes.length && classes.every((label) => pair.includes(label.toLowerCase()));
  const byConvention = isPair("0", "1") || isPair("-1", "1") || isPair("false", "true");
  offer("positive_label", classes, byConvention ? classes.find((label) => /^(1|true)$/i.test(label)) : "");
}

function roleOf(name) {
  const roles = Object.keys(ROLES).filter((id) => valueOf(id) === name).map((id) => ROLES[id]);
  const lists = Object.entries({ y_score: "score", slices: "group" }).filter(([id]) => ticked(id).includes(name));
  return [...roles, ...lists.map(([, role]) => role)].join(", ");
}

function drawPreview() {
  const { columns, rows } = tables.main, shown = columns.slice(0, MOST_PREVIEWED), name = mainFile()?.name ?? "";
  const head = shown.map((column) => element("th", {}, column.name, element("small", {}, roleOf(column.name))));
  const body = shown[0].first.map((_, row) => element("tr", {}, ...shown.map(({ first }) => element("td", {}, first[row] ?? ""))));
  byId("preview").replaceChildren(element("tr", {}, ...head), ...body);
  const madeUp = name.startsWith("generated-") ? " This is generated data, about no real model." : "";
  const cut = columns.length > shown.length ? ` (the first ${shown.length} are shown)` : "";
  byId("about").textContent = `${name}: ${rows.toLocaleString("en")} rows, ${columns.length} columns${cut}.${madeUp}`;
}

// Shows the controls that apply. What is hidden is never sent.
function arrange() {
  const hasTable = way() !== "counts" && tables.main !== null;
  for (const each of ["file", "paste", "counts"]) byId(`way-${each}`).hidden = way() !== each;
  byId("table").hidden = !hasTable;
  byId("shared").hidden = !hasTable && way() !== "counts";
  byId("reading").hidden = way() !== "file";
  showControl("sheet", byId("sheet").length > 1);
  const shown = JSON.stringify(tables.main?.columns.slice(0, MOST_PREVIEWED) ?? "");
  showControl("encoding", needsEncoding || valueOf("encoding") !== "" || (!tables.main?.sheets && /[^\x00-\x7f…]/.test(shown)));
  if (!hasTable) return;

  const scores = ticked("y_score").length, hasTags = valueOf("separator") !== "";
  const flags = scores > 0 && (scores <= 2 || hasTags), joins = Boolean(fileOf("truth_file") || fileOf("challenger_file"));
  showControl("positive_label", !hasTags);
  showControl("rule", flags);
  showControl("threshold", flags && valueOf("rule") === "at");
  showControl("budget", flags && valueOf("rule") === "budget");
  showControl("score_kind", scores > 0);
  showControl("period", ticked("slices").some((name) => columnNamed(name).kind === "dates"));
  showControl("features", isTicked("spots"));
  // A column that makes up the labels would only find itself.
  const used = [...Object.keys(ROLES), "count"].map(valueOf).concat(ticked("y_score"));
  for (const box of boxesOf("features")) box.disabled = used.includes(box.value);
  showControl("id", (joins && !isTicked("by_position")) || (!joins && isTicked("mistakes")));
  showControl("by_position", joins);
  byId("rule").options[0].text = valueOf("y_pred") ? "As the predicted labels say" : "At even odds";
  for (const button of form.querySelectorAll("[data-removes]")) button.hidden = !fileOf(button.dataset.removes);
  for (const id of ["y_score", "slices", "features"]) {
    byId(id).querySelector(".ticked").textContent = ticked(id).length > 2 ? `${ticked(id).length} chosen. ` : "";
  }
  drawPreview();
}

