// A refusal in the page's own words, with its remedies as buttons.
const QUOTED = /("(?:[^"\\]|\\.)*")/;
// The service's names for fields. One that is a plain word too counts only where it is to be set.
const FIELD = /(?<![.,])\b(?:models\[\d+\]\.)?(?:y_[a-z]+|[a-z]+_(?:label|weight|file|kind|truth|prediction|position|matching|id|fpr)|(?<=\b(?:[Ss]et|with|as|in) )(?:separator|strata|slices)|threshold\.subject_to)\b(?![.,]\S)/g;
const LEADING_FIELD = /^(?:(slices|features)\.)?([a-z_]+)(?:\.[a-z_.]+)?\b(?!')/;
const RULE_CONTROLS = { budget: "budget", precision: "guaranteed", recall: "guaranteed" };
const SENTENCE = /(?:"(?:[^"\\]|\\.)*"|.)+?(?:[.?](?= [A-Z"])|$)/gs;

function controlFor(field) {
  const control = /^[a-z_]+$/.test(field) && byId(field);
  return control && form.contains(control) && control.matches("input, select, textarea, fieldset") ? control : null;
}

function fieldOnPage(field) {
  if (field.startsWith("require") && valueOf("target")) return "target";
  if (field.startsWith("buckets.strata")) return "bands";
  if (field.startsWith("models[1].threshold")) return "challenger_threshold";
  if (field.startsWith("models[1]")) return valueOf("challenger") ? "challenger" : "challenger_file";
  const own = field.replace(/^models\[0\]\./, "");
  return own.startsWith("threshold") ? RULE_CONTROLS[chosen("rule")] ?? own : own;
}

function labelOf(field) {
  const control = controlFor(fieldOnPage(field));
  const label = control?.labels?.[0] ?? control?.querySelector("legend");
  return label && field !== "file" ? `“${label.textContent.trim()}”` : null;
}

// The first sentence gives the cause. A later one is left out if it names what a button sets.
function withoutAdvice({ message, remedies }) {
  // The page writes the buckets itself, so advice on those cannot be followed here.
  const settings = [["buckets"], ...remedies.flatMap(({ set }) => Object.entries(set))];
  const isAbout = (sentence, [name, value]) => {
    const written = name.includes("_") ? name : `"${name}"`;
    return sentence.includes(written) || (typeof value === "string" && sentence.includes(`"${value}"`));
  };
  const [cause, ...rest] = message.match(SENTENCE) ?? [""];
  return cause + rest.filter((sentence) => !settings.some((setting) => isAbout(sentence, setting))).join("");
}

function optionNamed(id, value) {
  const option = [...(controlFor(id)?.options ?? [])].find((each) => `"${each.value}"` === value);
  return option && `“${option.text}”`;
}

function asChoice(advice, id, value) {
  if (optionNamed(id, value)) return `${advice.slice(0, 3)} ${id} to ${optionNamed(id, value)}`;
  return controlFor(id)?.type === "checkbox" ? `tick ${id}` : advice;
}

function withLeadingFieldNamed(text) {
  return text.replace(LEADING_FIELD, (all, list, field) => {
    if (list) return `${labelOf(list)}: ${all.slice(list.length + 1)}`;
    const isAnOption = field in typedOptions() || field === "labels";
    return labelOf(field) ?? (isAnOption ? `In “Other options”, ${all}` : all);
  });
}

function explained(problem) {
  if (problem.code === "unauthorized") return "“API key” is missing or wrong.";
  let text = withoutAdvice(problem).replace(/^tp, fp, fn and tn/, "The table of counts");
  const control = fieldOnPage(problem.field);
  if (/^(challenger|bands)/.test(control)) text = text.replace(/^(y_[a-z]+|models\[1\]\.threshold|buckets\.strata)/, control);
  if (control === "target") text = text.replace(/^require\S*/, control);
  text = text.replace(/\b[Ss]et ([a-z_]+) to (true|"[a-z]+")/g, asChoice);
  text = text.replace(/"([a-z_]+)": ("[a-z_]+")/g, (advice, id, value) => optionNamed(id, value) ?? advice);
  if (/"[a-z_]+": [[{]/.test(text) && problem.field !== "options") text += " That goes in “Other options”.";
  // Every second part is a quotation of the user's own text.
  const named = (words, at) => (at % 2 ? words : words.replace(FIELD, (field) => labelOf(field) ?? field));
  text = withLeadingFieldNamed(text.split(QUOTED).map(named).join(""));
  const addedLines = way() === "paste" && !isTicked("has_names") ? 1 : 0;
  return text.replace(/on line (\d+)/g, (_, line) => `on line ${line - addedLines}`);
}

function typedOptions() {
  try {
    return otherOptions();
  } catch {
    return {};
  }
}

function showProblem(problem) {
  const box = byId("problem");
  box.firstElementChild.textContent = explained(problem);
  box.lastElementChild.replaceChildren(...remedyButtons(problem.remedies));
  const [field] = fieldOnPage(problem.field).split(/[.[]/);
  const control = problem.code === "unauthorized" ? byId("key") : controlFor(field in typedOptions() || field === "labels" ? "options" : field);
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

