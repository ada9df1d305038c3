// A refusal in the page's own words, with its remedies as buttons.
const QUOTED = /("(?:[^"\\]|\\.)*")/;
// The service's names for fields. Those that are plain words too count only at the start.
const FIELD = /(?<!\.)\b(?:models\[\d+\]\.)?(?:y_[a-z]+|[a-z]+_(?:label|weight|file|kind|truth|prediction|position|matching))\b/g;
const LEADING_FIELD = /^(?:(slices|features)\.)?([a-z_]+)(?:\.[a-z_.]+)?\b(?!')/;
const REMEDY = /"(label_map|ignore_labels|labels|accept)": (?=[[{])/g;
const someOf = (phrases) => phrases.slice(0, 3).join(", ") + (phrases.length > 3 ? " and so on" : "");
const REMEDY_WORDS = {
  accept: () => "It is right as it stands",
  labels: () => "Match the columns to the classes",
  ignore_labels: (labels) => `Leave out rows labelled ${labels.join(", ")}`,
  label_map: (maps) => {
    const isNew = ([column, map]) => JSON.stringify(map) !== JSON.stringify(typedOptions().label_map?.[column]);
    const renames = Object.entries(maps).filter(isNew).flatMap(([, map]) => Object.entries(map).map((pair) => pair.join(" as ")));
    return `Read ${someOf(renames)}`;
  },
};

function controlFor(field) {
  const name = { label_map: "options", labels: "options" }[field] ?? field;
  const control = /^[a-z_]+$/.test(name) && byId(name);
  return control && form.contains(control) && control.matches("input, select, textarea, fieldset") ? control : null;
}

function fieldOnPage(field) {
  if (field.startsWith("models[1].threshold")) return "challenger_threshold";
  if (field.startsWith("models[1]")) return valueOf("challenger") ? "challenger" : "challenger_file";
  return field.replace(/^models\[0\]\./, "").replace(/^threshold/, chosen("rule") === "budget" ? "budget" : "threshold");
}

function labelOf(field) {
  const control = controlFor(fieldOnPage(field));
  const label = control?.labels?.[0] ?? control?.querySelector("legend");
  return label && field !== "file" && !["labels", "label_map"].includes(field) ? `“${label.textContent.trim()}”` : null;
}

// The JSON value that starts there, if there is a whole one.
function jsonAt(text, start) {
  for (let end = start + 2; end <= text.length; end++) {
    try {
      if ("]}".includes(text[end - 1])) return { value: JSON.parse(text.slice(start, end)), end };
    } catch {
      // It goes on.
    }
  }
  return null;
}

const choosing = (id, value) => () => (byId(id).value = value);

// The options that a button wrote, and not the user.
const remedied = new Set();

function setOption(name, value) {
  byId("options").value = JSON.stringify({ ...otherOptions(), [name]: value });
  byId("other").open = true;
  remedied.add(name);
}

// What was said of one column, or of one file, may be wrong for the next.
function forgetRemedies() {
  const typed = Object.entries(typedOptions()), own = typed.filter(([name]) => !remedied.has(name));
  if (own.length < typed.length) byId("options").value = own.length ? JSON.stringify(Object.fromEntries(own)) : "";
  remedied.clear();
}

function swapColumns() {
  forgetRemedies();
  const truth = valueOf("y_true"), other = valueOf("y_pred") || ticked("y_score")[0];
  byId("y_true").value = other;
  byId("y_pred").value = "";
  tick("y_score", [truth]);
  offerClasses();
}

function moveScores(from, to) {
  forgetRemedies();
  const name = from === "y_score" ? ticked(from)[0] : valueOf(from);
  if (from === "y_score") tick(from, []);
  else byId(from).value = "";
  if (to === "y_score") tick(to, [name]);
  else byId(to).value = name;
}

// Columns such as prob_0 and prob_1 do not name their classes, so the user says which is which.
function ordersOfClasses(field) {
  const columns = ticked("y_score"), sorted = classes();
  if (field !== "labels" || "labels" in typedOptions() || columns.length !== sorted.length) return [];
  return (sorted.length === 2 ? [sorted, sorted.toReversed()] : [sorted]).map((order) => {
    const pairs = order.map((label, at) => `${columns[at]} is ${label}`);
    const isNumeric = columnNamed(valueOf("y_true")).kind === "integers";
    return [true, someOf(pairs), () => setOption("labels", isNumeric ? order.map(Number) : order)];
  });
}

// Each is a sign in the message, and the buttons that it calls for.
function controlRemedies({ message, code, field }) {
  const says = (words) => message.split(QUOTED).some((part, at) => (at % 2 ? part === words : part.includes(words)));
  const kinds = Object.entries({ percent: "percentages", logit: "log-odds", raw: "on another scale", probability: "probabilities" });
  const isSecond = fieldOnPage(field) === "challenger", kindControl = isSecond ? "challenger_holds" : "score_kind";
  const holdsDecimals = (id) => field.startsWith(id) && columnNamed(valueOf(id))?.kind === "decimals";
  const separator = message.match(/with separator "(.)"/)?.[1] ?? "[";
  return [
    [says('"missing_truth"') && says('"drop"'), "Leave those rows out", choosing("missing_truth", "drop")],
    [says('"estimate"') && valueOf("missing_truth") !== "estimate", "The labelled rows are a random sample", choosing("missing_truth", "estimate")],
    [says('"estimate_from_test_set"') && field === "y_true", "The labelled rows are a test set", choosing("missing_truth", "estimate_from_test_set")],
    [says('"missing_prediction"') && says('"wrong"'), "Count them as wrong", choosing("missing_prediction", "wrong")],
    [says('"missing_prediction"'), "Leave them out, which can flatter", choosing("missing_prediction", "drop")],
    [says("label_matching"), "Merge them", choosing("label_matching", "loose")],
    [says("label_matching"), "Keep them apart", choosing("label_matching", "exact")],
    ...kinds.map(([kind, words]) => [
      (says("score_kind") || says('"score_kind"')) && says(`"${kind}"`) && kind !== valueOf(kindControl),
      `The scores are ${words}`,
      choosing(kindControl, kind),
    ]),
    [isSecond && !isSecondScored() && says("as y_score"), "It holds probabilities", choosing("challenger_holds", "probability")],
    ...ordersOfClasses(field),
    ...classes().map((label) => [field === "positive_label" && classes().length <= 5, `Detect ${label}`, choosing("positive_label", label)]),
    [holdsDecimals("y_true"), "Swap the columns", swapColumns],
    [says("Send it as y_confidence"), "Use it as the confidence", () => moveScores("y_score", "y_confidence")],
    [says("Send it as y_score, in place"), "Use it as the scores", () => moveScores("y_confidence", "y_score")],
    [holdsDecimals("y_pred") || (field.startsWith("y_pred") && says("probabilities as y_score")), "Use it as the scores", () => moveScores("y_pred", "y_score")],
    [code === "ambiguous_header", "The first row holds the names", () => setOption("header", true)],
    [code === "several_labels", "Rows have several labels", choosing("separator", separator)],
    [code === "unused_column", "Use that column", () => (byId(field).value = allColumns().find(({ name }) => name.toLowerCase() === field).name)],
  ].filter(([fits]) => fits).map(([, words, apply]) => ({ words, apply }));
}

function asChoice(advice, id, value) {
  const option = [...(controlFor(id)?.options ?? [])].find((each) => `"${each.value}"` === value);
  if (option) return `${advice.slice(0, 3)} ${id} to “${option.text}”`;
  return controlFor(id)?.type === "checkbox" ? `tick ${id}` : advice;
}

function explained(problem) {
  if (problem.code === "unauthorized") return { text: "“API key” is missing or wrong.", remedies: [] };
  const remedies = way() === "counts" || !tables.main ? [] : controlRemedies(problem);
  let text = problem.message;
  if (fieldOnPage(problem.field) === "challenger") text = text.replace(/^y_[a-z]+/, "challenger");
  if (remedies.some(({ apply }) => apply === swapColumns) && problem.code !== "scores_as_truth") {
    text = "y_true holds decimals, which look like scores, not classes. Are the columns swapped?";
  }
  for (const found of problem.message.matchAll(REMEDY)) {
    const json = jsonAt(problem.message, found.index + found[0].length), name = found[1];
    if (!json) continue;
    const words = REMEDY_WORDS[name](json.value), snippet = problem.message.slice(found.index, json.end);
    remedies.push({ words, apply: () => setOption(name, json.value) });
    text = name === "accept" ? text.replace(` If it is meant as it stands, set ${snippet}.`, "") : text.replace(`set ${snippet}`, () => `choose “${words}”`);
  }
  if (ordersOfClasses(problem.field).length) text = 'Which class is each of y_score about? For another order, list them as "labels": […].';
  text = text.replace(/^tp, fp, fn and tn holds/, "The four counts are").replace(/ Name the right ones with .*/, "");
  if (/"(label_map|labels)": [[{]/.test(text)) text += " That goes in “Other options”.";
  text = text.replace(/\b[Ss]et ([a-z_]+) to (true|"[a-z]+")/g, asChoice);
  // The buttons say the rest of these.
  if (remedies.length) text = text.replace(/ (If the labelled rows are like|If they were drawn at random|To score such rows as|Or set "missing_|Set label_matching|For sets of tags, use|For [\w -]+, set "?score_kind|To use it, name|Name probabilities as).*/, "");

  const named = (words, at) => (at % 2 ? words : words.replace(FIELD, (field) => labelOf(field) ?? field));
  text = text.split(QUOTED).map(named).join("").replace(LEADING_FIELD, (all, list, field) =>
    list ? `${labelOf(list)}: ${all.slice(list.length + 1)}` : labelOf(field) ?? (field in typedOptions() ? `In “Other options”, ${all}` : all));
  const addedLines = way() === "paste" && !isTicked("header") ? 1 : 0;
  return { text: text.replace(/on line (\d+)/g, (_, line) => `on line ${line - addedLines}`), remedies };
}

function typedOptions() {
  try {
    return otherOptions();
  } catch {
    return {};
  }
}

function showProblem(problem) {
  const { text, remedies } = explained(problem), box = byId("problem");
  const button = ({ words, apply }) => element("button", { type: "button", className: "quiet", onclick: () => mend(apply) }, words);
  box.firstElementChild.textContent = text;
  box.lastElementChild.replaceChildren(...remedies.map(button));
  const [field] = fieldOnPage(problem.field).split(/[.[]/);
  const control = problem.code === "unauthorized" ? byId("key") : controlFor(field in typedOptions() ? "options" : field);
  control?.setAttribute("aria-invalid", "true");
  control?.closest("details")?.setAttribute("open", "");
  box.hidden = false;
  // A line that is half typed is no reason to interrupt the typing.
  if (document.activeElement === byId("pasted")) return;
  box.focus({ preventScroll: true });
  box.scrollIntoView({ block: "center" });
}

function hideProblem() {
  byId("problem").hidden = true;
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

