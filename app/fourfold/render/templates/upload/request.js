// From the controls to a request.
const RISK_OPTIONS = { scores: ["calibration_slope", "calibration_intercept"], decision_curve: true };
// The percentages under 1 that the user has confirmed, by control.
const meantAsTyped = new Map();
const applies = (id) => !byId(id).closest("[hidden]");
const chosen = (id) => (applies(id) ? valueOf(id) : "");

function numberIn(id) {
  if (valueOf(id) === "") throw new Problem(`${id} needs a number.`, id);
  if (!id.endsWith("threshold") && valueOf(id) < 0) throw new Problem(`${id} cannot be negative.`, id);
  return Number(valueOf(id));
}

// A percentage as the service takes it. An empty or hidden control gives nothing.
function shareIn(id, isRequired = false) {
  if (chosen(id) === "" && !isRequired) return undefined;
  const percent = numberIn(id);
  if (percent === 0 || percent >= 100) throw new Problem(`${id} must be above 0 and under 100.`, id);
  if (percent < 1 && meantAsTyped.get(id) !== percent) {
    const hundredfold = Number((100 * percent).toPrecision(12));
    const remedies = [{ label: `I mean ${hundredfold}%`, set: { [id]: hundredfold }, isByHand: true }, { label: `I mean ${percent}%`, set: {}, confirms: [id, percent] }];
    throw new Problem(`${id} is ${percent}, which is under 1%. Was it meant as a share of 1?`, id, "", remedies);
  }
  return Number((percent / 100).toPrecision(12));
}

function otherOptions() {
  const typed = valueOf("options").trim();
  try {
    // Messages give an option without the braces around it.
    return JSON.parse(typed.startsWith("{") ? typed : `{${typed}}`);
  } catch {
    throw new Problem('options must be names with values, in braces, such as {"beta": 2} or {"threshold": 0.3}.', "options");
  }
}

// An option may be set by a control or typed, but one must not silently undo the other.
function withOtherOptions(options, average = "binary") {
  const typed = otherOptions(), set = Object.entries({ ...options, require: gate(average) }).filter(([, value]) => value !== "" && value !== undefined);
  const twice = set.find(([name]) => name in typed);
  if (twice) throw new Problem(`options sets "${twice[0]}", which a control above sets too. Keep one of them.`, "options");
  return { confidence_level: isTicked("confidence_level") ? 0.95 : null, ...Object.fromEntries(set), ...typed };
}

// Without a positive class, a class score is held to its average.
function gate(average) {
  const target = valueOf("target"), score = ["accuracy", "roc_auc"].includes(target) ? target : `${average}.${target}`;
  return target ? [{ score, min: shareIn("target_share", true) }] : undefined;
}

function guaranteeing(score, maximize) {
  return { maximize, subject_to: { [score]: { min: shareIn("guaranteed", true) } }, guarantee: 0.95 };
}

function threshold() {
  return {
    at: () => numberIn("threshold"),
    budget: () => ({ maximize: "recall", subject_to: { alerts: { max: numberIn("budget") } } }),
    f1: () => ({ maximize: "f1" }),
    precision: () => guaranteeing("precision", "recall"),
    recall: () => guaranteeing("recall", "precision"),
  }[chosen("rule")]?.();
}

function bandEdges() {
  const edges = valueOf("bands").split(/[,;]\s*|\s+/).filter(Boolean).map(Number);
  const hasDecimalComma = /(?<![.\d])0,\d+(?![.\d])/.test(valueOf("bands"));
  if (!edges.length || edges.some(Number.isNaN) || hasDecimalComma) throw new Problem("bands needs numbers, such as 0.1, 0.5, 0.9.", "bands");
  return edges;
}

function buckets() {
  const isCut = (column) => hasManyNumbers(column) && (valueOf("ranges") === "many" ? areMeasurements(column) : valueOf("ranges") !== "");
  const rule = (column) => (column.kind === "dates" ? valueOf("period") : isCut(column) && 5);
  const rules = ticked("slices").map(columnNamed).filter(Boolean).map((column) => [column.name, rule(column)]).filter(([, each]) => each);
  if (applies("bands")) rules.push(["strata", bandEdges()]);
  return rules.length ? Object.fromEntries(rules) : undefined;
}

// Two columns of one file.
function twoModels(cut) {
  const name = valueOf("challenger"), scores = ticked("y_score"), labels = valueOf("y_pred");
  if (fileOf("challenger_file")) throw new Problem("challenger cannot go with challenger_file. Keep one of them.", "challenger");
  if ([labels, ...scores].includes(name)) throw new Problem("challenger is the first model's too. Choose another.", "challenger");
  const first = { name: labels || scores[0], y_pred: labels || undefined, y_confidence: valueOf("y_confidence") || undefined };
  if (scores.length) Object.assign(first, { y_score: scores, score_kind: chosen("score_kind"), threshold: cut });
  return [first, isSecondScored() ? { name, y_score: name, ...secondScale(cut) } : { name, y_pred: name }];
}

// Two files, whose columns have the same names. Their scores may still be of different kinds.
function twoFiles(cut) {
  return isSecondScored() ? [{ score_kind: chosen("score_kind"), threshold: cut }, secondScale(cut)] : undefined;
}

function secondScale(cut) {
  const kind = valueOf("challenger_holds"), firstKind = chosen("score_kind");
  let own = kind === firstKind ? cut : undefined;
  const firstFlags = valueOf("y_pred") || firstKind !== "raw" || cut !== undefined;
  const needsOwn = applies("challenger_threshold") && kind === "raw" && firstFlags && own === undefined;
  if (chosen("challenger_threshold") || needsOwn) own = numberIn("challenger_threshold");
  return { score_kind: kind, threshold: own };
}

// The same cells as truth and as predictions would score perfectly.
function isOwnTruth() {
  const [main, truth] = [mainFile(), fileOf("truth_file")];
  const isSameTable = truth?.name === main.name && truth.size === main.size && JSON.stringify(tables.truth) === JSON.stringify(tables.main);
  return isSameTable && valueOf("y_true") === valueOf("y_pred") && tables.main.sheets?.length > 1;
}

function checkColumns() {
  const scores = ticked("y_score"), truth = columnNamed(valueOf("y_true"));
  if (!truth && !ticked("raters").length) throw new Problem("y_true is not chosen yet. Which column holds the truth?", "y_true");
  if (!valueOf("y_pred") && !scores.length) throw new Problem("y_pred is not chosen yet. Choose it, or y_score.", "y_pred");
  if (applies("truth_id") && !valueOf("truth_id")) throw new Problem("truth_id is not chosen yet.", "truth_id");
  if (isOwnTruth()) throw new Problem("truth_sheet is the predictions' own. Choose the one with the truth.", "truth_sheet");
  if (isTicked("spots") && !ticked("features").length) throw new Problem("features has none chosen.", "features");
  // The service would take that column for the predictions, though the page shows none.
  const isImplied = tables.main.columns.some(({ name }) => name.toLowerCase() === "y_pred" && !scores.includes(name));
  return !valueOf("y_pred") && isImplied && !valueOf("challenger");
}

const stemOf = (file) => file.name.replace(/(\.\w+)?(\.gz)?$/, "");
const joinsTagsBySpaces = () => columnNamed(valueOf("y_true")).first.some((cell) => /^\w\S* /.test(cell));

function tableRequest() {
  const hasUnchosenLabels = checkColumns(), scores = ticked("y_score"), separator = chosen("separator");
  const compares = Boolean(valueOf("challenger") || fileOf("challenger_file")), sequences = chosen("sequences");
  if (compares && stackedFiles().length) throw new Problem("Stacked files cannot be compared. Pick one file for each model.", "file");
  let cut = threshold();
  if (compares && typeof cut === "object") {
    throw new Problem("rule would fit each model to these rows. To compare them, flag from a threshold.", "rule");
  }
  if (hasUnchosenLabels && cut === undefined && !("threshold" in otherOptions())) {
    cut = applies("rule") ? { probability: 0.5, percent: 50, logit: 0 }[valueOf("score_kind")] : undefined;
    if (cut === undefined) {
      const remedy = { label: "Use that column", set: { y_pred: "y_pred" } };
      throw new Problem('y_pred is taken from any column called "y_pred". Use it, or rename it in the file.', "y_pred", "", [remedy]);
    }
  }
  const inColumns = valueOf("challenger") !== "", models = inColumns ? twoModels(cut) : twoFiles(cut);

  const body = new FormData(), add = (name, value) => value && body.append(name, value);
  for (const file of stackedFiles().length ? stackedFiles() : [mainFile()]) add("file", file);
  const second = fileOf("challenger_file");
  // Each model is named after its file.
  if (second) body.append("file", second, stemOf(second) === stemOf(mainFile()) ? `second ${second.name}` : second.name);
  add("truth_file", fileOf("truth_file"));
  add("truth_sheet", tables.truth?.sheet);
  const fields = ["y_true", "positive_label", "count", "sample_weight", "cluster", "strata", "id", "truth_id", "sheet", "encoding", "header"];
  for (const id of inColumns ? fields : [...fields, "y_pred", "y_confidence"]) add(id, chosen(id));
  for (const name of inColumns ? [] : scores) add("y_score", name);
  for (const id of ["raters", "slices"]) for (const name of ticked(id)) add(id, name);
  for (const name of isTicked("spots") ? ticked("features") : []) add("features", name);
  add("by_position", applies("by_position") && isTicked("by_position") && "true");
  add("separator", sequences ? joinsTagsBySpaces() && " " : separator !== "[" && separator);

  const options = {
    ...Object.fromEntries(["missing_truth", "missing_prediction", "label_matching"].map((id) => [id, valueOf(id)])),
    score_kind: models || chosen("score_kind") === "probability" ? "" : chosen("score_kind"),
    threshold: models ? undefined : cut,
    mistakes: isTicked("mistakes") ? 20 : undefined,
    multilabel: compares && separator ? true : undefined,
    ...(sequences ? { [sequences]: true } : {}),
    buckets: buckets(),
    abstain: chosen("abstain") && { min_accuracy: shareIn("abstain") },
    recall_at_fpr: shareIn("recall_at_fpr"),
    ...(applies("risks") && isTicked("risks") ? RISK_OPTIONS : {}),
    models,
  };
  // Two classes need a positive one, which the service then asks for.
  const hasPositive = applies("positive_label") && (valueOf("positive_label") !== "" || classes().length <= 2);
  const average = hasPositive ? "binary" : sequences === "entities" ? "micro" : "macro";
  body.append("options", JSON.stringify(withOtherOptions(options, average)));
  const job = compares ? "compare" : separator ? "evaluate/multilabel" : "evaluate";
  return { path: `/v1/${job}/file`, body, name: stemOf(mainFile()), compares };
}

function request() {
  if (way() === "counts") {
    const counts = Object.fromEntries(["tn", "fp", "fn", "tp"].map((id) => [id, numberIn(id)]));
    return { path: "/v1/evaluate/counts", body: JSON.stringify(withOtherOptions(counts)), name: "counts" };
  }
  if (tables.main) return tableRequest();
  throw way() === "paste" ? new Problem("Paste your columns first.", "pasted") : new Problem("Pick a file first.", "file");
}

