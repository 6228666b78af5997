// Describes a document's controls. It changes nothing that the page can show.

const state = { controls: [], scans: 0 };

function identify(control) {
  const { element, role } = control;
  // A whole card that can be clicked has no name: it is known by its texts, as a row is.
  const isBox = (role === "generic" || role === "text") && !statedName(element) && textsIn(element).length > 2;
  control.name = isBox ? "" : nameOf(element, role);
  control.label = /[\p{L}\p{N}]/u.test(control.name) ? "" : labelOf(element, role);
  control.card = isBox && (role === "generic" || !element.closest(ROWS));
  control.icon = /[\p{L}\p{N}]/u.test(control.name) || element.matches(FIELDS) ? "" : iconOf(element);
  control.key = JSON.stringify([role, control.name.toLowerCase(), control.label, control.icon]);
}

function addRows(controls) {
  const [groups, textsOf, columns, heads] = [new Map(), new Map(), new Map(), new Map()];
  for (const control of controls.filter(({ row }) => !row)) groups.get(control.key)?.push(control) ?? groups.set(control.key, [control]);
  for (const group of groups.values()) {
    const held = new Map();
    for (const { element } of group.length > 1 ? group : []) {
      for (let node = element; node; node = parentOf(node)) held.set(node, (held.get(node) || 0) + 1);
    }
    for (const control of group) {
      const box = control.card ? control.element : rowOf(control.element, (one) => held.get(one) === 1, group.length > 1);
      if (!textsOf.has(box)) textsOf.set(box, box ? textsOfRow(box) : []);
      const texts = textsOf.get(box);
      const tableRow = control.element.closest("tr");
      if (!columns.has(tableRow)) columns.set(tableRow, columnsOf(tableRow, heads).filter(({ heading }) => heading));
      control.columns = columns.get(tableRow);
      Object.assign(control, { rowBox: box, row: texts.length > MOST_TEXTS && !control.card && !box.matches(ROWS) ? [] : texts });
    }
  }
}

function flag(element, name) {
  const value = element.getAttribute(`aria-${name}`);
  return value === null ? null : value === "true";
}

const expandedOf = (element) => (element.localName === "summary" ? element.parentElement.open : flag(element, "expanded"));
const isDisabled = (element) => element.matches(":disabled") || Boolean(flag(element, "disabled"));

const isInRow = (element) =>
  Boolean(element.closest("tr, [role=row], article, [role=article]")) && !element.closest("thead, [role=columnheader]");

function digest(text) {
  let sum = 0;
  for (let index = 0; index < text.length; index++) sum = (Math.imul(sum, 16777619) ^ text.charCodeAt(index)) | 0;
  return sum;
}

function valueOf(element, role) {
  if (!FIELD_ROLES.has(role)) return null;
  if (element.type === "password") return element.value && "•••";
  if (element.localName === "select") return [...element.selectedOptions].map((option) => tidy(option.label)).join(", ");
  return String(element.value ?? element.textContent).slice(0, 2000);
}

const isPassword = (element) =>
  element.type === "password" || /\b(current|new)-password\b/.test(element.getAttribute("autocomplete") || "");

function kindOf(element) {
  if (isPassword(element)) return "password";
  if (element.editContext || editorOf(element)) return "editor";
  return element.localName === "select" ? "select" : element.matches("input, button") ? element.type : "";
}

function amountsAround(element) {
  const box = element.closest(`form, ${DIALOGS}, tr, section, nav, main, body`);
  if (box && !state.amounts.has(box)) state.amounts.set(box, amountsIn(box));
  return state.amounts.get(box) ?? [];
}

function describe({ element, role, name, label, icon, row, columns }) {
  const modal = state.modal;
  const dialog = element.closest(DIALOGS);
  const defaultButton = [...(element.form?.elements || [])].find((other) => other.type === "submit");
  const address = element.getAttribute("href") || "";
  const options = element.localName === "select" ? [...element.querySelectorAll("option:enabled")] : [];
  return {
    role, name, label, icon, row,
    column: columns.find(({ cell }) => cell.contains(element))?.heading ?? "",
    columns: columns.flatMap(({ heading, texts }) => (texts.length ? texts : [""]).map((text) => [heading, text])),
    section: sectionOf(element),
    parts: name && !FIELD_ROLES.has(role) ? partsOf(element.labels?.[0] || element) : [],
    form_name: element.getAttribute("name") || "",
    _ids: options.length ? options.slice(0, 5000).map((option) => option.value) : idsOf(element),
    question: dialog ? (state.questions.get(dialog) ?? state.questions.set(dialog, questionOf(dialog)).get(dialog)) : "",
    terms: [...(FIELD_ROLES.has(role) ? unitsOf(element, name) : []), ...amountsAround(element)],
    dialog: dialog && titleOf(dialog),
    kind: kindOf(element),
    value: valueOf(element, role),
    options: options.slice(0, 5000).map((option) => tidy(option.label)),
    href: role === "link" && !/^(#?$|javascript:)/.test(address) ? String(element.href) : "",
    submits: defaultButton ? nameOf(defaultButton, "button") : null,
    sends_to: defaultButton === element ? URL.parse(element.form.getAttribute("action") || "", document.URL)?.pathname ?? "/" : "",
    checked: checkedOf(element),
    expanded: expandedOf(element),
    required: Boolean(element.required || flag(element, "required")),
    max_length: element.maxLength >= 0 ? element.maxLength : null,
    readonly: Boolean(element.readOnly),
    disabled: isDisabled(element),
    ...(modal && !modal.contains(element) ? { covered: true } : exposure(surfaceOf(element))),
  };
}

function passwordsIn(root) {
  const nested = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
  const own = [...root.querySelectorAll("input")].filter(isPassword).map((input) => input.value);
  return [...own, ...nested.flatMap((element) => passwordsIn(element.shadowRoot))].filter(Boolean);
}

// Those of the last scan, if since then there has been at most an entry, and it moved no node and no text.
function recalledControls(text) {
  const { found } = state;
  const isAfterEntry = found?.actions === activity.actions || activity.acted?.matches("input, textarea, select");
  return isAfterEntry && found?.changes === activity.changes && found.text === text && !found.hasShadows ? found : null;
}

function foundControls(text) {
  const found = { controls: [], dialogs: [], text, changes: activity.changes, actions: activity.actions };
  collect(document.documentElement, false, Object.assign(found, { scrollX, width: document.documentElement.scrollWidth }));
  addHiddenUploads(found.controls);
  return found;
}

// To tell it from the rest takes the controls with its role, and if it stands in a row, one from every row.
function rivalsOf(chosen, controls) {
  const alike = controls.filter(({ role }) => role === chosen.role);
  addRows(alike);
  if (!chosen.row.length) return alike;
  addRows(controls);
  const rows = new Set(alike.map(({ rowBox }) => rowBox));
  return controls.filter(({ role, rowBox }) => role === chosen.role || (!rows.has(rowBox) && rows.add(rowBox)));
}

// Describing a control takes time. With an `element`, only its rivals are described, and with `only`, which holds
// roles, each with a part of a name, only those that fit. `bystanders` is a role of which every element is listed.
function scan(element, { bystanders, only, run }) {
  const text = digest(document.body?.innerText || "");
  const recalled = (only || element) && recalledControls(text);
  const isListed = !element || recalled?.controls.some((control) => control.element === element);
  const found = (isListed && recalled) || foundControls(text);
  const count = found.controls.length;
  if (bystanders) addBystanders(found.controls, bystanders);
  const chosen = element && choose(element, found.controls);
  if (found !== recalled) found.controls.forEach(identify);
  state.found = found.controls.length === count ? found : null;
  const fold = (name) => name.normalize("NFKC").toLowerCase().replaceAll("ß", "ss");
  const isWanted = (control) => only.some(([role, part]) => role === control.role && fold(control.name).includes(part));
  const controls = chosen ? rivalsOf(chosen, found.controls) : only ? found.controls.filter(isWanted) : found.controls;
  state.modal = found.dialogs.findLast((dialog) => dialog.matches(":modal, [aria-modal=true]"));
  addRows(controls);
  state.controls = controls;
  Object.assign(state, { questions: new Map(), amounts: new Map() });
  state.scan = `${performance.timeOrigin} ${++state.scans}`;
  return {
    scan: state.scan,
    document: performance.timeOrigin,
    not_found: performance.getEntriesByType("navigation").some((one) => one.name === document.URL && [404, 410].includes(one.responseStatus)),
    chosen: controls.indexOf(chosen),
    controls: controls.map(describe),
    states: found.controls.map(({ element, role, name }) =>
      [role, name, isDisabled(element), expandedOf(element), checkedOf(element), valueOf(element, role), isInRow(element)]),
    text,
    // What changes within a shadow root is not counted.
    changes: found.hasShadows ? null : activity.changes,
    dialogs: found.dialogs.map(titleOf),
    passwords: passwordsIn(document),
    forms: readForms(run, found.controls),
  };
}

// What a frame's controls inherit from the place where it stands. Null if it is not shown.
function placeOfFrame(element) {
  const box = element.getBoundingClientRect();
  if (!isShown(element) || box.width < 2 || box.height < 2) return null;
  const dialog = element.closest(DIALOGS);
  return { dialog: dialog && titleOf(dialog), covered: Boolean(state.modal && !state.modal.contains(element)) };
}

// The element of a control that a scan listed. With `unchanged`, null if it has come to stand for another.
function elementOf(scan, index, unchanged) {
  if (state.scan !== scan) throw new Error("the page has changed since this control was seen");
  const { element, role, name, row, rowBox } = state.controls[index];
  const isSame = () => element.isConnected && (!name || nameOf(element, role) === name) &&
    (!rowBox || String(textsOfRow(rowBox)) === String(row) || !row.length);
  if (unchanged && !isSame()) return null;
  return surfaceOf(element);
}

function checkedOf(element) {
  const input = element.control || element;
  return input.matches("input[type=checkbox], input[type=radio]") ? input.checked : flag(input, "checked") ?? flag(input, "pressed");
}
