// Small tools that the other parts share. All parts are joined into one script.
const form = document.forms[0];
const byId = (id) => document.getElementById(id);
const valueOf = (id) => byId(id).value;
const isTicked = (id) => byId(id).checked;
const fileOf = (id) => byId(id).files[0];
const boxesOf = (id) => [...byId(id).querySelectorAll(".list input")];
const ticked = (id) => boxesOf(id).filter((box) => box.checked && !box.disabled).map((box) => box.value);
const sameName = (one, other) => one.trim().toLowerCase() === other.trim().toLowerCase();
const way = () => form.elements.way.value;

// Users' text only ever goes in as text.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showControl(id, isShown) {
  (byId(id).closest(".control") ?? byId(id)).hidden = !isShown;
}

function tick(id, names) {
  for (const box of boxesOf(id)) box.checked = names.includes(box.value);
}

// A value that the list lacks is added, so that the control always shows what is sent.
function choose(id, value) {
  const options = [...byId(id).options];
  const known = options.find((option) => option.value === value) ?? options.find((option) => sameName(option.value, value));
  if (!known) byId(id).add(new Option(value, value));
  byId(id).value = known?.value ?? value;
}

// A refusal by the service, or by this page in the same shape.
class Problem extends Error {
  constructor(detail, field = "", code = "", remedies = []) {
    super(detail);
    Object.assign(this, { field, code, remedies });
  }
}

// A gateway may answer with its sign-in page, and the status 200.
async function isForeignPage(reply) {
  return reply.type.startsWith("text/html") && !(await reply.text()).includes("Made by fourfold");
}

// Resolves to the reply as a Blob. Unlike fetch, this reports how far the upload has come.
function post(path, body, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest(), key = byId("key")?.value.trim();
    call.open("POST", form.dataset.root + path);
    call.responseType = "blob";
    if (key) call.setRequestHeader("Authorization", `Bearer ${key.replace(/[^ -~]/g, "?")}`);
    call.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    call.onabort = () => reject(signal.reason);
    call.onerror = () => reject(new Problem("The service could not be reached, or the file has changed since you picked it."));
    call.onload = async () => {
      if (call.status === 200 && (await isForeignPage(call.response))) {
        return reject(new Problem("Another page answered in place of the service. You may need to reload this page and sign in again."));
      }
      if (call.status === 200) return resolve(call.response);
      if (call.response.type !== "application/problem+json") return reject(new Problem(`The server answered ${call.status}.`));
      const { detail, field, code, remedies } = JSON.parse(await call.response.text());
      reject(new Problem(detail, field, code, remedies));
    };
    signal.onabort = () => call.abort();
    call.send(body);
  });
}

