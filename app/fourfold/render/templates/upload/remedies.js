// Following a remedy: each field that it sets goes to its control, or else to "Other options".
// For each option that a remedy wrote, what the user had typed before.
const beforeRemedies = new Map();

function writeOptions(options) {
  const text = JSON.stringify(options);
  byId("options").value = text === "{}" ? "" : text;
}

function setOption(name, value) {
  const typed = typedOptions();
  if (!beforeRemedies.has(name)) beforeRemedies.set(name, typed[name]);
  writeOptions({ ...typed, [name]: value ?? undefined });
  byId("other").open = true;
}

// What was said of one column, or of one file, may be wrong for the next.
function forgetRemedies() {
  if (beforeRemedies.size) writeOptions({ ...typedOptions(), ...Object.fromEntries(beforeRemedies) });
  beforeRemedies.clear();
}

function setField(name, value) {
  const control = controlFor(name);
  // The control for the kind of score describes scores, and not a confidence.
  const hasControl = control && value !== "log_probability";
  if (!hasControl || name in typedOptions() || way() === "counts") return setOption(name, value);
  if (name === "threshold") byId("rule").value = value === null ? "" : "at";
  if (control.matches("fieldset")) tick(name, [value].flat());
  else if (control.type === "checkbox") control.checked = Boolean(value);
  else if (!control.matches("select")) control.value = value ?? "";
  else if (value === null) control.selectedIndex = 0;
  else choose(name, String(value));
  if (name === "y_true") offerClasses();
}

function setModels([first, second]) {
  // With a file for each model, the entries name no columns.
  const columns = valueOf("challenger") ? ["y_pred", "y_score", "y_confidence"] : [];
  for (const name of [...columns, "score_kind", "threshold"]) setField(name, first[name] ?? null);
  setField("challenger_holds", second.y_pred ? "labels" : second.score_kind ?? "probability");
  // Left empty, it follows the first model's threshold.
  const isShared = second.score_kind === first.score_kind && second.threshold === first.threshold;
  setField("challenger_threshold", isShared ? null : second.threshold ?? null);
}

// Two files share their column controls, which cannot name a column for just one of them.
function canFollow({ set }) {
  const namesColumns = set.models?.some((model) => model.y_pred || model.y_score);
  return !namesColumns || valueOf("challenger") !== "" || "models" in typedOptions();
}

function follow({ set }) {
  if (LABEL_SOURCES.some((name) => name in set)) forgetRemedies();
  for (const [name, value] of Object.entries(set)) {
    if (name === "models" && !(name in typedOptions())) setModels(value);
    else if (name === "multilabel") setField("separator", "[");
    else setField(name, value);
  }
}
