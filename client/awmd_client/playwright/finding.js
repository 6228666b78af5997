// Finds the elements that are controls.

const hovering = { sheets: -1, selector: "" };

// Some pages show that a thing can be clicked only once the pointer is over it.
function hoverSelector() {
  if (hovering.sheets === document.styleSheets.length) return hovering.selector;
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
  hovering.sheets = document.styleSheets.length;
  return (hovering.selector = selectors.join(","));
}

function looksClickable(element, style, inClickable) {
  const pointer = style.cursor === "pointer" || (hoverSelector() && element.matches(hoverSelector()));
  if (!pointer && !element.onclick && element.localName !== "li" && element.localName !== "summary") return false;
  if (element.matches("html, body") || element.closest("label")?.control) return false;
  const isIcon = !element.children.length && !element.textContent.trim();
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
    found.hasShadows ||= Boolean(element.shadowRoot);
    const style = getComputedStyle(element);
    const isStyledAway = style.display === "none" && surfaceOf(element) === element;
    if (isStyledAway || element.getAttribute("aria-hidden") === "true") continue;
    // A closed menu may be parked far above the page.
    if (style.position === "absolute" && parseFloat(style.top) <= -999 && !editorOf(element) && !element.labels?.length) continue;
    const surface = surfaceOf(element);
    const box = surface.getBoundingClientRect();
    const flat = box.width < 2 || box.height < 2;
    const isClipped = flat && style.overflow === "hidden" && element.localName !== "body";
    if (isClipped && !(element.children.length === 1 && editorOf(element.firstElementChild))) continue;
    const shown = !flat && box.right + found.scrollX > 0 && box.x < found.width && isShown(surface);
    const role = roleOf(element);
    const editable = element.isContentEditable && !element.parentElement?.isContentEditable;
    const isList = role === "listbox" && element.localName !== "select";
    const aria = CONTROL_ROLES.has(role) && !isList;
    const clickable = shown && !aria && !editable && looksClickable(element, style, inClickable);
    if (shown && role.endsWith("dialog")) found.dialogs.push(element);
    const index = found.controls.length;
    if (shown && (aria || editable || clickable)) {
      found.controls.push({ element, surface, aria, role: aria ? role : editable ? "textbox" : "generic" });
    }
    // A fold's header may be a button, and have another in it.
    const holdsControls = !aria || ["menuitem", "treeitem", "combobox", "listbox"].includes(role) ||
      (["button", "tab"].includes(role) && Boolean(element.querySelector("button, a[href]")));
    const isDropDown = element.localName === "select" && role !== "listbox";
    if (holdsControls && !editable && !isDropDown && element.localName !== "svg") {
      collect(element, inClickable || clickable || aria, found);
    }
    if (clickable && onlyWraps(element, found.controls.slice(index + 1))) found.controls.splice(index, 1);
  }
  return found;
}

// What shows no sign of being a control, but may take a click all the same. With no role, it is `text`.
function bystanders(parent, role, taken, found = []) {
  for (const element of childrenOf(parent)) {
    if (element.nodeType !== Node.ELEMENT_NODE || taken.has(element) || !isShown(element)) continue;
    const isSmall = element.textContent.length <= LONGEST_NAME && (element.textContent.trim() || !element.children.length);
    const fits = roleOf(element) ? roleOf(element) === role : role === "text" && isSmall && !soleChild(element);
    if (fits) found.push({ element, role });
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
  return chosen || controls[controls.push({ element, role }) - 1];
}

function addBystanders(controls, role) {
  controls.push(...bystanders(document.documentElement, role, new Set(controls.map((control) => control.element))));
}

// An upload's input is mostly hidden behind a button, and takes files all the same.
function addHiddenUploads(controls) {
  for (const element of document.querySelectorAll("input[type=file]")) {
    if (controls.some((control) => control.element === element) || !isShown(element.parentElement)) continue;
    controls.push({ element, role: "button" });
  }
}
