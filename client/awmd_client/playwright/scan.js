// Lists a document's controls. It changes nothing that the page can show.

const state = { sheets: -1, hoverSelector: "", controls: [], scans: 0 };

// Some pages show that a thing can be clicked only once the pointer is over it.
function hoverSelector() {
  if (state.sheets === document.styleSheets.length) return state.hoverSelector;
  const selectors = [];
  for (const sheet of document.styleSheets) {
    try {
      for (const rule of sheet.cssRules) {
        if (rule.style?.cursor !== "pointer") continue;
        const hovered = (rule.selectorText || "").split(",").map((part) => part.trim());
        selectors.push(...hovered.filter((part) => /^[^()]*[^\s>]:hover$/.test(part)).map((part) => part.slice(0, -6)));
      }
    } catch {} // Another origin's sheet cannot be read.
  }
  state.sheets = document.styleSheets.length;
  return (state.hoverSelector = selectors.join(","));
}

function looksClickable(element, style, inClickable) {
  if (element.matches("html, body") || element.closest("label")?.control) return false;
  const isIcon = !element.children.length && !element.textContent.trim();
  const pointer = style.cursor === "pointer" || (hoverSelector() && element.matches(hoverSelector()));
  // The pointer is inherited, so within a clickable box it marks only icons and the items of a list.
  if (inClickable) return Boolean(element.onclick || (isIcon && pointer) || element.localName === "li");
  return Boolean(pointer || element.onclick || element.localName === "summary");
}

function isTiny(element) {
  const { width, height } = element.getBoundingClientRect();
  return width < 4 || height < 4;
}

// A code editor draws its text itself, and takes keys in a text area that cannot be seen.
function editorOf(element) {
  if (element.localName !== "textarea" || !isShown(element)) return null;
  const isClipped = (box) => box && isTiny(box) && getComputedStyle(box).overflow === "hidden";
  if (!isTiny(element) && !isClipped(element.parentElement) && getComputedStyle(element).opacity !== "0") return null;
  let box = element.parentElement;
  while (box && isTiny(box)) box = box.parentElement;
  return box?.matches("body, form") ? null : box;
}

// What takes a control's clicks. For a styled tick box, which hides its input, that is the label.
function surfaceOf(element) {
  if (element.type !== "checkbox" && element.type !== "radio") return editorOf(element) || element;
  const box = element.getBoundingClientRect();
  return ((isTiny(element) || box.right + scrollX <= 0) && element.labels?.[0]) || element;
}

// A box that says nothing beyond what the controls in it say is no control itself.
function onlyWraps(box, inner) {
  if (!inner.length || statedName(box)) return false;
  const said = inner.flatMap(({ element, role }) => [...textsIn(element), labelOf(element, role)]);
  const own = textsIn(box);
  return (inner.length > 1 || inner[0].aria || !own.length) && own.every((text) => said.includes(text));
}

function collect(parent, inClickable, found) {
  for (const element of childrenOf(parent)) {
    if (element.nodeType !== Node.ELEMENT_NODE || element.inert) continue;
    const style = getComputedStyle(element);
    const isStyledAway = style.display === "none" && surfaceOf(element) === element;
    if (isStyledAway || element.getAttribute("aria-hidden") === "true") continue;
    const surface = surfaceOf(element);
    const box = surface.getBoundingClientRect();
    const flat = box.width < 2 || box.height < 2;
    const isClipped = flat && style.overflow === "hidden" && element.localName !== "body";
    if (isClipped && !(element.children.length === 1 && editorOf(element.firstElementChild))) continue;
    const shown = !flat && box.right + scrollX > 0 && box.x < found.width && isShown(surface);
    const role = roleOf(element);
    const editable = element.isContentEditable && !element.parentElement?.isContentEditable;
    const isList = role === "listbox" && element.localName !== "select";
    const aria = CONTROL_ROLES.has(role) && !isList;
    const clickable = shown && !aria && !editable && looksClickable(element, style, inClickable);
    if (shown && element.matches(DIALOGS)) found.dialogs.push(element);
    const index = found.controls.length;
    if (shown && (aria || editable || clickable)) {
      found.controls.push({ element, surface, box, aria, role: aria ? role : editable ? "textbox" : "generic" });
    }
    const holdsControls = !aria || ["menuitem", "treeitem", "combobox", "listbox"].includes(role);
    const isDropDown = element.localName === "select" && role !== "listbox";
    if (holdsControls && !editable && !isDropDown && element.localName !== "svg") {
      collect(element, inClickable || clickable || aria, found);
    }
    if (clickable && onlyWraps(element, found.controls.slice(index + 1))) found.controls.splice(index, 1);
  }
  return found;
}

function identify(control) {
  const { element, role } = control;
  // A whole card that can be clicked has no name: it is known by its texts, as a row is.
  const isCard = role === "generic" && !statedName(element) && textsIn(element).length > 2;
  control.name = isCard ? "" : nameOf(element, role);
  control.label = /[\p{L}\p{N}]/u.test(control.name) ? "" : labelOf(element, role);
  control.card = isCard;
  control.key = JSON.stringify([role, control.name.toLowerCase(), control.label]);
}

function addRows(controls) {
  const groups = new Map();
  for (const control of controls) groups.get(control.key)?.push(control) ?? groups.set(control.key, [control]);
  for (const group of groups.values()) {
    const held = new Map();
    for (const { element } of group.length > 1 ? group : []) {
      for (let node = element; node; node = parentOf(node)) held.set(node, (held.get(node) || 0) + 1);
    }
    for (const control of group) {
      const box = control.card ? control.element : rowOf(control.element, (one) => held.get(one) === 1, group.length > 1);
      const texts = box ? textsIn(box) : [];
      Object.assign(control, { rowBox: box, row: texts.length > MOST_TEXTS && !control.card && !box.matches(ROWS) ? [] : texts });
    }
  }
}

function flag(element, name) {
  const value = element.getAttribute(`aria-${name}`);
  return value === null ? null : value === "true";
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

function describe({ element, box, role, name, label, row }) {
  const modal = state.modal;
  const dialog = element.closest(DIALOGS);
  const defaultButton = [...(element.form?.elements || [])].find((other) => other.type === "submit");
  const address = element.getAttribute("href") || "";
  const options = element.localName === "select" ? [...element.querySelectorAll("option:enabled")] : [];
  return {
    role, name, label, row,
    section: sectionOf(element),
    dialog: dialog && titleOf(dialog),
    kind: kindOf(element),
    value: valueOf(element, role),
    options: options.slice(0, 5000).map((option) => tidy(option.label)),
    href: role === "link" && !/^(#?$|javascript:)/.test(address) ? String(element.href) : "",
    submits: defaultButton ? nameOf(defaultButton, "button") : null,
    checked: checkedOf(element),
    expanded: element.localName === "summary" ? element.parentElement.open : flag(element, "expanded"),
    required: Boolean(element.required || flag(element, "required")),
    readonly: Boolean(element.readOnly),
    disabled: element.matches(":disabled") || Boolean(flag(element, "disabled")),
    ...(modal && !modal.contains(element) ? { covered: true } : exposure(surfaceOf(element), box)),
  };
}

function passwordsIn(root) {
  const nested = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
  const own = [...root.querySelectorAll("input")].filter(isPassword).map((input) => input.value);
  return [...own, ...nested.flatMap((element) => passwordsIn(element.shadowRoot))].filter(Boolean);
}

// What shows no sign of being a control, but may take a click all the same. With no role, it is `text`.
function bystanders(parent, role, taken, found = []) {
  for (const element of childrenOf(parent)) {
    if (element.nodeType !== Node.ELEMENT_NODE || taken.has(element) || !isShown(element)) continue;
    const isSmall = element.textContent.length <= LONGEST_NAME && (element.textContent.trim() || !element.children.length);
    const fits = roleOf(element) ? roleOf(element) === role : role === "text" && isSmall && !soleChild(element);
    if (fits) found.push({ element, role, box: element.getBoundingClientRect() });
    bystanders(element, role, taken, found);
  }
  return found;
}

// The child that holds all of an element's text.
function soleChild(element) {
  const text = element.textContent.trim();
  return text && [...element.children].find((child) => child.textContent.trim() === text && isShown(child));
}

// The control that an element is, is part of, or is the surface of.
function controlOf(element, controls) {
  const label = element.closest("a[href], button, label");
  const wanted = (label?.control && controls.some((one) => one.element === label.control) && label.control) || element;
  for (let node = wanted; node; node = parentOf(node)) {
    const control = controls.findLast((one) => one.element === node || one.surface === node);
    if (control) return control;
  }
  return null;
}

// The caller acts on it, so it counts even if it looks inert, as do all that it could be taken for.
function choose(element, controls) {
  const known = controlOf(element, controls);
  if (known) return known;
  while (!roleOf(element) && soleChild(element)) element = soleChild(element);
  const role = roleOf(element) || "text";
  addBystanders(controls, role);
  const chosen = controls.find((control) => control.element === element);
  return chosen || controls[controls.push({ element, role, box: element.getBoundingClientRect() }) - 1];
}

function addBystanders(controls, role) {
  controls.push(...bystanders(document.documentElement, role, new Set(controls.map((control) => control.element))));
}

// An upload's input is mostly hidden behind a button, and takes files all the same.
function addHiddenUploads(controls) {
  for (const element of document.querySelectorAll("input[type=file]")) {
    if (controls.some((control) => control.element === element) || !isShown(element.parentElement)) continue;
    controls.push({ element, role: "button", box: element.getBoundingClientRect() });
  }
}

// `bystanders` is a role of which every element is listed. With `only`, no other role is described.
function scan(element, { bystanders, only }) {
  const found = collect(document.documentElement, false, { controls: [], dialogs: [], width: document.documentElement.scrollWidth });
  addHiddenUploads(found.controls);
  if (bystanders) addBystanders(found.controls, bystanders);
  const chosen = element && choose(element, found.controls);
  const controls = found.controls.filter((control) => !only || only.includes(control.role));
  state.modal = found.dialogs.findLast((dialog) => dialog.matches(":modal, [aria-modal=true]"));
  controls.forEach(identify);
  addRows(controls);
  state.controls = controls;
  state.scan = `${performance.timeOrigin} ${++state.scans}`;
  return {
    scan: state.scan,
    document: performance.timeOrigin,
    chosen: controls.indexOf(chosen),
    controls: controls.map(describe),
    dialogs: found.dialogs.map(titleOf),
    passwords: passwordsIn(document),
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
  const { element, role, name, row, rowBox, card } = state.controls[index];
  const isSame = () => element.isConnected && (card || nameOf(element, role) === name) &&
    (!rowBox || String(textsIn(rowBox)) === String(row) || !row.length);
  if (unchanged && !isSame()) return null;
  return surfaceOf(element);
}

function checkedOf(element) {
  const input = element.control || element;
  return input.matches("input[type=checkbox], input[type=radio]") ? input.checked : flag(input, "checked");
}
