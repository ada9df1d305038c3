// Following a remedy: each field that it sets goes to its control, or else to "Other options".
// By field: how to tell that it still stands as the remedy left it, and how to undo that.
const remedied = new Map();
// The controls that the user has set, which outlast a next file with the same columns.
const handMade = new Set();

function writeOption(name, value) {
  const text = JSON.stringify({ ...typedOptions(), [name]: value ?? undefined });
  byId("options").value = text === "{}" ? "" : text;
}

function stateOf(control) {
  if (control.matches("fieldset")) return ticked(control.id);
  return control.type === "checkbox" ? control.checked : control.value;
}

function writeControl(control, value) {
  if (control.matches("fieldset")) tick(control.id, [value].flat());
  else if (control.type === "checkbox") control.checked = Boolean(value);
  else if (!control.matches("select")) control.value = value ?? "";
  else if (value === null) control.selectedIndex = 0;
  else choose(control.id, String(value));
}

function change(key, read, write, value) {
  const before = remedied.has(key) ? remedied.get(key).before : read();
  write(value);
  const after = JSON.stringify(read());
  remedied.set(key, { before, undo: () => JSON.stringify(read()) === after && write(before) });
}

// What was said of one file, or of one column, may be wrong for the next.
function undoRemedies(kept = []) {
  for (const [key, { undo }] of remedied) {
    if (kept.includes(key)) continue;
    undo();
    remedied.delete(key);
  }
}

function setField(name, value) {
  if (["entities", "flatten"].includes(name) && applies("sequences")) return value && setField("sequences", name);
  const control = controlFor(name);
  // The control for the kind of score describes scores, and not a confidence.
  const hasControl = control && value !== "log_probability";
  if (!hasControl || name in typedOptions() || way() === "counts" || (name === "separator" && value === " ")) {
    byId("other").open = true;
    return change(`options.${name}`, () => typedOptions()[name], (each) => writeOption(name, each), value);
  }
  if (name === "threshold") setField("rule", value === null ? "" : "at");
  change(name, () => stateOf(control), (each) => writeControl(control, each), value);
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

function follow({ set, isByHand, confirms }) {
  if (confirms) meantAsTyped.set(...confirms);
  if (isByHand) return Object.entries(set).forEach(([id, value]) => writeControl(byId(id), value));
  for (const [name, value] of Object.entries(set)) {
    if (name === "models" && !(name in typedOptions())) setModels(value);
    else if (name === "multilabel") setField("separator", "[");
    else setField(name, value);
  }
}

const remedyButtons = (remedies) => remedies.filter(canFollow)
  .map((remedy) => element("button", { type: "button", className: "quiet", onclick: () => mend(remedy) }, remedy.label));

function sayWhatWasKept() {
  const isSet = (id) => applies(id) && String(stateOf(byId(id))) !== "";
  const labels = [...handMade].filter(isSet).map(labelOf).filter(Boolean);
  byId("kept").textContent = `Kept from the last file: ${labels.join(", ")}.`;
  byId("kept").hidden = !labels.length;
}
