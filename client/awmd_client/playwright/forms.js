// What a page holds before an action, by which the fields of its writes are accounted for afterwards.
// It is read in advance, since a page whose request is held may run no script.

const forms = { run: null, served: null, servedInRows: null, loaded: new WeakMap(), touched: new WeakSet() };

const isTick = (field) => field.type === "checkbox" || field.type === "radio";

function valuesIn(field, { ofMarkup }) {
  if (isTick(field)) return (ofMarkup ? field.defaultChecked : field.checked) ? [field.value] : [];
  if (field.type === "file") return [field.files[0]?.name ?? ""];
  if (field.localName !== "select") return [ofMarkup ? field.defaultValue ?? field.value : field.value];
  const options = [...field.options].filter((option) => (ofMarkup ? option.defaultSelected : option.selected));
  return (options.length || field.multiple ? options : [...field.options].slice(0, 1)).map((option) => option.value);
}

// Its values until the first action in its form, or with no form, until the first action since it was shown.
function loadedValues(field) {
  const isShownNow = (field.form || field).checkVisibility();
  let known = forms.loaded.get(field);
  if (known && isShownNow && !known.isShown) known = void forms.touched.delete(field.form);
  const isUntouched = !known || (field.form ? !forms.touched.has(field.form) : known.actions === activity.actions);
  if (isUntouched) known = { values: valuesIn(field, {}), actions: activity.actions };
  forms.loaded.set(field, Object.assign(known, { isShown: isShownNow }));
  return known.values;
}

function describeField(field) {
  const kind = isTick(field) ? "tick" : field.type === "hidden" ? "hidden" :
    /^(submit|button|image|reset)$/.test(field.type) ? "button" : isPassword(field) ? "password" : "entry";
  const loaded = loadedValues(field);
  const chosen = field.localName === "select" ? [...field.selectedOptions].map((one) => [one.value, tidy(one.label)]) :
    kind === "tick" && (field.checked || loaded.length) && isAsServed(field) ?
      [[field.value, nameOf(field, "checkbox") || nearbyLabel(field)]] : [];
  // An id with a digit in it is mostly generated, and another at the next load.
  return {
    name: field.name || "", label: field.name || (/\d|^_|:/.test(field.id) ? "" : field.id), kind, loaded, chosen,
    form: field.form ? [...document.forms].indexOf(field.form) : -1,
    markup: forms.served ? forms.served.get(field.name || "") || [] : valuesIn(field, { ofMarkup: true }),
  };
}

// A script may have changed the defaults in the document since. The server's own HTML has them as they came.
function noteServed(html) {
  const fields = new DOMParser().parseFromString(html, "text/html").querySelectorAll("input, select, textarea, button");
  const byName = Map.groupBy(fields, (field) => field.name || "");
  forms.served = new Map([...byName].map(([name, same]) => [name, same.flatMap((one) => valuesIn(one, { ofMarkup: true }))]));
  const inRows = Map.groupBy([...fields].filter((field) => field.closest(ROWS)), placeInList);
  forms.servedInRows = new Map([...inRows].map(([place, same]) => [place, same.map((one) => one.getAttribute("value"))]));
}

const placeInList = (field) => `${field.name} ${tidy(field.closest(ROWS).textContent)}`;

// An id says whose row it stands in, unless the server had written another there.
function isAsServed(field) {
  const served = forms.servedInRows && field.name && field.closest(ROWS) && forms.servedInRows.get(placeInList(field));
  return !served || served.includes(field.getAttribute("value"));
}

// The rows of each list in which a box is ticked, as "select all" leaves them.
function tickedLists() {
  const boxes = "input[type=checkbox], [role=checkbox]";
  const rowsOfTicks = [...document.querySelectorAll(boxes)].filter(checkedOf).map((box) => box.closest(ROWS));
  const lists = new Set(rowsOfTicks.filter((row) => row && !row.closest("thead, tfoot")).map((row) => row.parentElement));
  const isRecord = (row) => row.querySelector(boxes) && isShown(row) && !row.querySelector("[role=columnheader], th + th");
  return [...lists].map((list) => [...list.children].filter(isRecord).slice(0, 1000)
    .map((row) => ({ texts: textsOfRow(row), ids: idsOf(row.querySelector(boxes)) })));
}

const headingsOfPage = () =>
  [document.title, ...[...document.querySelectorAll("h1, h2, h3")].filter(isShown).slice(0, 8).map((one) => one.textContent)]
    .map((text) => tidy(text).slice(0, 200)).filter(Boolean);

function readForms(run, controls) {
  if (run !== forms.run) Object.assign(forms, { run, loaded: new WeakMap(), touched: new WeakSet() });
  const inShadows = controls.map(({ element }) => element).filter((element) => element.matches(FIELDS));
  const fields = new Set([...document.querySelectorAll("input, select, textarea, button[name]"), ...inShadows]);
  const attribute = (form, name) => Element.prototype.getAttribute.call(form, name) || "";
  let cookie = "";
  try {
    cookie = document.cookie;
  } catch {} // A sandboxed frame has none.
  return {
    fields: [...fields].slice(0, 3000).map(describeField),
    // A field called "action" or "method" hides the form's own property.
    get_forms: [...document.forms].map((form) => (/^(post|dialog)$/i.test(attribute(form, "method")) ? null :
      URL.parse(attribute(form, "action"), document.baseURI)?.pathname ?? null)),
    lists: tickedLists(),
    has_more_rows: Boolean(nextPage()),
    has_file: [...fields].some((field) => field.type === "file" && (field.files.length || !field.form)),
    text: (document.body?.innerText || "").slice(0, 200000),
    said: saidLines(),
    invalid: [...(activity.acted?.form?.querySelectorAll(":invalid") || [])].filter((one) => one.validationMessage)
      .map((one) => `${nameOf(one, roleOf(one)) || one.name}: ${one.validationMessage}`),
    unfilled: [...(activity.acted?.form?.elements || [])].filter((one) => one.validity.valueMissing).map((one) => one.name),
    headings: headingsOfPage(),
    secrets: [
      ...cookie.split("; ").map((pair) => pair.slice(pair.indexOf("=") + 1)),
      ...[...document.querySelectorAll("meta[name*=token i], meta[name*=nonce i]")].map((meta) => meta.content),
    ],
  };
}
