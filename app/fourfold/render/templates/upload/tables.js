// The tables that were given, as the service describes them, and the lists of their columns.
const tables = { main: null, truth: null };
const LONG_LIST = 12, MOST_GROUPS = 12, MOST_CODES = 50, MOST_PREVIEWED = 40;
// Seconds or milliseconds, from 2001 to 2033.
const EPOCH = /^1\d{9}(\d{3})?(\.\d+)?$/;
const ROLES = { y_true: "actual", y_pred: "predicted", y_confidence: "confidence", challenger: "second model" };

const allColumns = () => {
  const columns = [...(tables.truth?.columns ?? []), ...(tables.main?.columns ?? [])];
  return columns.filter((column, at) => columns.findIndex(({ name }) => name === column.name) === at);
};
const columnNamed = (name) => allColumns().find((column) => column.name === name);
const outputNamed = (name) => tables.main.columns.find((column) => column.name === name);
const namesIn = (table) => table.columns.map(({ name }) => name);
const classes = () => columnNamed(valueOf("y_true") || ticked("raters")[0])?.values ?? [];
const stackedFiles = () => (way() === "file" && byId("file").files.length > 1 ? [...byId("file").files] : []);
const hasScoredSecondFile = () => Boolean(fileOf("challenger_file")) && ticked("y_score").length > 0;
const isSecondScored = () => (valueOf("challenger") !== "" || hasScoredSecondFile()) && valueOf("challenger_holds") !== "labels";
const truthHas = (name) => namesIn(tables.truth).some((own) => sameName(own, name));
const isEpoch = ({ first }) => first.some(Boolean) && first.every((cell) => !cell || EPOCH.test(cell));
const hasManyNumbers = ({ kind, values }) => ["integers", "decimals"].includes(kind) && !(values?.length <= MOST_GROUPS);
// A few dozen whole numbers are as often codes, such as those of sites.
const areMeasurements = ({ kind, values }) => kind === "decimals" || !(values?.length <= MOST_CODES);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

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
  return new File(isTicked("has_names") ? [text] : [names.join(separatorOf(first)), "\n", text], "pasted.csv");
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

function offerSheets(id, table) {
  byId(id).replaceChildren(...(table?.sheets ?? []).map((name) => new Option(name, name, false, name === table.sheet)));
}

// A new table starts from its likely columns.
function offerColumns(keepsChoices) {
  const { likely } = tables.main, own = namesIn(tables.main), all = allColumns().map(({ name }) => name);
  const truth = tables.truth ?? tables.main, shared = tables.truth ? own.filter(truthHas) : own;
  const kept = (id) => (keepsChoices ? valueOf(id) : likely[id]);
  const keptTicks = (id, otherwise) => (keepsChoices ? ticked(id) : otherwise);
  const searchable = allColumns().filter(({ name, kind }) => !["ids", "lists", "other"].includes(kind) && !likely.outputs.includes(name));
  const unseen = (name) => !keepsChoices || !boxesOf("features").some((box) => box.value === name && !box.checked);

  const sharedId = shared.find((name) => [likely.id, truth.likely.id].some((id) => id && sameName(id, name)));
  const isIdChosenByHand = keepsChoices && !["", likely.id].includes(valueOf("id"));
  offer("id", own, isIdChosenByHand ? valueOf("id") : sharedId ?? likely.id);
  offer("truth_id", namesIn(truth), keepsChoices ? valueOf("truth_id") : "");
  const besideId = tables.truth ? namesIn(truth).filter((name) => !sameName(name, valueOf("id"))) : [];
  const truths = [kept("y_true"), truth.likely.y_true, besideId.length === 1 && besideId[0]];
  offer("y_true", namesIn(truth), truths.find((name) => namesIn(truth).includes(name)));
  for (const id of ["y_pred", "y_confidence", "challenger"]) offer(id, own, kept(id));
  for (const id of ["count", "sample_weight", "cluster", "strata"]) offer(id, all, kept(id));
  offerSeveral("y_score", own, keptTicks("y_score", likely.y_score));
  const byFile = stackedFiles().length && !all.includes("file") ? ["file"] : [];
  offerSeveral("slices", [...all, ...byFile], keptTicks("slices", []));
  const raters = possibleRaters();
  offerSeveral("raters", raters, keptTicks("raters", truth.likely.raters ?? []));
  offerSeveral("features", all, searchable.map(({ name }) => name).filter(unseen));
  // A submission often names its answers as the truth file names its labels.
  if (tables.truth && !valueOf("y_pred") && !ticked("y_score").length) offer("y_pred", own, valueOf("y_true"));
  if (!keepsChoices || !valueOf("separator")) suggestSeparator();
  if (!keepsChoices) suggestWhatSecondHolds();
  offerClasses(keepsChoices ? valueOf("positive_label") : "");
}

// Those that are named so, and those that hold only the labels of the truth or the predictions.
function possibleRaters() {
  const { likely } = tables.truth ?? tables.main, known = [columnNamed(likely.y_true), outputNamed(tables.main.likely.y_pred)];
  const labels = new Set(known.flatMap((column) => column?.values ?? []));
  const fits = ({ name, values }) => likely.raters?.includes(name) || (name !== tables.main.likely.y_pred && values?.every((each) => labels.has(each)));
  const names = allColumns().filter(fits).map(({ name }) => name);
  return names.filter((name) => name !== likely.y_true).length > 1 ? names : [];
}

function suggestSeparator() {
  if (columnNamed(valueOf("y_true"))?.entities) return;
  const columns = [columnNamed(valueOf("y_true")), outputNamed(valueOf("y_pred"))].filter(Boolean);
  const separators = columns.map(({ kind, separator }) => (kind === "lists" ? "[" : separator));
  // Lists in the predictions alone are more often scores.
  const suggested = separators[0] ?? separators.find((each) => each && each !== "[");
  choose("separator", suggested ?? "");
  if (suggested) byId("more").open = true;
}

function offerClasses(earlier = "") {
  const plain = (label) => label.toLowerCase().replace(/\.0+$/, "");
  const isPair = (...pair) => classes().every((label) => pair.includes(plain(label)));
  const byConvention = isPair("0", "1") || isPair("-1", "1") || isPair("false", "true");
  const predicted = outputNamed(valueOf("y_pred"))?.values ?? [], known = new Set(classes().map(plain));
  const all = [...classes(), ...predicted.filter((label) => !known.has(plain(label)))];
  const usual = byConvention && classes().length ? all.find((label) => ["1", "true"].includes(plain(label))) : "";
  offer("positive_label", all, all.includes(earlier) ? earlier : usual);
}

// Numbers are scores unless they are about as few as the classes.
function suggestWhatSecondHolds() {
  if (!valueOf("challenger")) return choose("challenger_holds", valueOf("score_kind"));
  const { kind, values } = outputNamed(valueOf("challenger")) ?? {};
  const areClasses = values?.length <= Math.max(classes().length, 2);
  byId("challenger_holds").value = ["decimals", "lists"].includes(kind) || (kind === "integers" && !areClasses) ? "probability" : "labels";
}

function unruledFlagging() {
  if (valueOf("y_pred")) return "As the predicted labels say";
  return valueOf("score_kind") === "raw" ? "Not at all: only rank" : "At even odds";
}

function roleOf(name) {
  const roles = Object.keys(ROLES).filter((id) => valueOf(id) === name).map((id) => ROLES[id]);
  const lists = Object.entries({ y_score: "score", raters: "rater", slices: "group" }).filter(([id]) => ticked(id).includes(name));
  return [...roles, ...lists.map(([, role]) => role)].join(", ");
}

function drawPreview() {
  const { columns, rows } = tables.main, shown = columns.slice(0, MOST_PREVIEWED), name = mainFile()?.name ?? "";
  const head = shown.map((column) => element("th", {}, column.name, element("small", {}, roleOf(column.name))));
  const body = shown[0].first.map((_, row) => element("tr", {}, ...shown.map(({ first }) => element("td", {}, first[row] ?? ""))));
  byId("preview").replaceChildren(element("tr", {}, ...head), ...body);
  const madeUp = name.startsWith("generated-") ? " This is generated data, about no real model." : "";
  const cut = columns.length > shown.length ? ` (the first ${shown.length} are shown)` : "";
  const others = ["truth_file", "challenger_file"].map(fileOf).filter(Boolean).map((file) => file.name);
  const joined = others.length ? ` It is joined to ${others.join(" and ")}.` : "";
  const below = stackedFiles().length ? ` Its rows are stacked with those of ${counted(stackedFiles().length - 1, "more file")}. For a second model or the truth, pick that file further down instead.` : "";
  byId("about").textContent = `${name}: ${counted(rows, "row")}, ${counted(columns.length, "column")}${cut}.${madeUp}${joined}${below}`;
}

function arrangeUsesOfScores(scores, hasTags) {
  const ranksTwoClasses = scores > 0 && scores <= 2, areProbabilities = scores > 0 && valueOf("score_kind") !== "raw";
  const hasConfidence = areProbabilities || valueOf("y_confidence") !== "";
  byId("uses").hidden = hasTags || !(ranksTwoClasses || hasConfidence);
  showControl("abstain", hasConfidence);
  showControl("recall_at_fpr", ranksTwoClasses);
  showControl("risks", ranksTwoClasses && areProbabilities);
}

// Shows the controls that apply. What is hidden is never sent.
function arrange() {
  const hasTable = way() !== "counts" && tables.main !== null;
  for (const each of ["file", "paste", "counts"]) byId(`way-${each}`).hidden = way() !== each;
  byId("table").hidden = !hasTable;
  byId("shared").hidden = !hasTable && way() !== "counts";
  byId("reading").hidden = way() !== "file";
  showControl("target_share", valueOf("target") !== "");
  showControl("header", way() === "file" && Boolean(mainFile()) && !/\.(jsonl?|parquet|arrow|feather)$/i.test(mainFile().name));
  showControl("sheet", byId("sheet").length > 1);
  const shown = JSON.stringify(tables.main?.columns.slice(0, MOST_PREVIEWED) ?? "");
  showControl("encoding", needsEncoding || valueOf("encoding") !== "" || (!tables.main?.sheets && /[^\x00-\x7f…]/.test(shown)));
  if (!hasTable) return;

  showControl("sequences", Boolean(columnNamed(valueOf("y_true"))?.entities));
  showControl("raters", boxesOf("raters").length > 0);
  showControl("separator", !chosen("sequences"));
  const scores = ticked("y_score").length, hasTags = chosen("separator") !== "";
  const flags = scores > 0 && (scores <= 2 || hasTags), joins = Boolean(fileOf("truth_file") || fileOf("challenger_file"));
  showControl("positive_label", !hasTags && !chosen("sequences"));
  showControl("rule", flags);
  showControl("threshold", flags && valueOf("rule") === "at");
  showControl("budget", flags && valueOf("rule") === "budget");
  showControl("guaranteed", flags && ["precision", "recall"].includes(valueOf("rule")));
  showControl("score_kind", scores > 0);
  arrangeUsesOfScores(scores, hasTags);
  // The truth file's columns are away while it is read again.
  const groups = ticked("slices").map(columnNamed).filter(Boolean);
  showControl("period", groups.some(({ kind }) => kind === "dates"));
  showControl("ranges", groups.some(hasManyNumbers));
  showControl("strata", valueOf("missing_truth") === "estimate");
  const strata = columnNamed(chosen("strata"));
  showControl("bands", strata !== undefined && hasManyNumbers(strata));
  showControl("epoch", groups.some(isEpoch));
  showControl("empty-tags", hasTags);
  showControl("challenger_holds", valueOf("challenger") !== "" || hasScoredSecondFile());
  byId("challenger_holds").options[0].disabled = valueOf("challenger") === "";
  // A file's predicted labels leave no threshold to set.
  showControl("challenger_threshold", isSecondScored() && (valueOf("challenger") !== "" || valueOf("y_pred") === ""));
  showControl("truth_sheet", byId("truth_sheet").length > 1);
  showControl("features", isTicked("spots"));
  // A column that makes up the labels would only find itself.
  const used = [...Object.keys(ROLES), "count"].map(valueOf).concat(ticked("y_score"));
  for (const box of boxesOf("features")) box.disabled = used.includes(box.value);
  showControl("id", (joins && !isTicked("by_position")) || (!joins && isTicked("mistakes")));
  showControl("truth_id", applies("id") && tables.truth !== null && valueOf("id") !== "" && !truthHas(valueOf("id")));
  showControl("by_position", joins);
  byId("rule").options[0].text = unruledFlagging();
  for (const button of form.querySelectorAll("[data-removes]")) button.hidden = !fileOf(button.dataset.removes);
  for (const id of ["y_score", "raters", "slices", "features"]) {
    byId(id).querySelector(".ticked").textContent = ticked(id).length > 2 ? `${ticked(id).length} chosen. ` : "";
  }
  drawPreview();
}

