// What stands around a control: its label, row, section and dialog, and whatever covers it.

const FIELDS = "input:not([type=hidden]), select, textarea";
const ENTRIES = "select, textarea, [contenteditable=true]";
const ROWS = "tr, [role=row], li, [role=listitem], article";
const DIALOGS = "dialog, [role=dialog], [role=alertdialog]";
const SECTIONS = "fieldset, nav, aside, header, footer, main, form, section, [role=group], [role=region], " +
  "[role=navigation], [role=menu], [role=tabpanel], [role=toolbar]";
const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading]";
const MOST_TEXTS = 16;
const LONGEST_TEXT = 200;
// A search marks "ledger" within "ledger_db", and that is still one text.
const EMPHASIS = "mark, :is(span, b, strong, em):is([class*=highlight i], [class*=match i]):not(:has(*))";

// The separate texts in an element. One more than MOST_TEXTS means "too many for a row".
function textsIn(element, skipped = `${ENTRIES}, button, [role=button]`, most = MOST_TEXTS) {
  const texts = [];
  let run = "";
  const endRun = () => {
    if (/[\p{L}\p{N}]/u.test(run)) texts.push(tidy(run).slice(0, LONGEST_TEXT));
    run = "";
  };
  const visit = (parent) => {
    for (const child of childrenOf(parent)) {
      if (texts.length > most) return;
      if (child.nodeType === Node.TEXT_NODE || child.matches?.(EMPHASIS)) {
        run += child.textContent;
      } else if (child.nodeType === Node.ELEMENT_NODE) {
        endRun();
        if (!child.matches(skipped) && isShown(child)) visit(child);
      }
    }
    endRun();
  };
  visit(element);
  return texts;
}

// A record's name may well be a button, and a table may have many columns.
const textsOfRow = (row) => textsIn(row, ENTRIES, row.matches("tr, [role=row]") ? 2 * MOST_TEXTS : MOST_TEXTS);

function textBeside(node, direction) {
  for (let other = node[direction]; other; other = other[direction]) {
    if (other.nodeType === Node.TEXT_NODE && /[\p{L}\p{N}]/u.test(other.data)) return tidy(other.data);
    if (other.nodeType !== Node.ELEMENT_NODE || !isShown(other)) continue;
    if (other.matches(`${FIELDS}, button, [role=button]`) || other.querySelector(FIELDS)) return "";
    const texts = textsIn(other);
    if (texts.length) return direction === "previousSibling" ? texts.at(-1) : texts[0];
  }
  return "";
}

function nearbyLabel(field) {
  const sides = ["previousSibling", "nextSibling"];
  if (field.type === "checkbox" || field.type === "radio") sides.reverse();
  for (let node = field, depth = 0; node && depth < 3; node = node.parentElement, depth++) {
    const alone = node.parentElement?.querySelectorAll(FIELDS).length === 1;
    const text = textBeside(node, sides[0]) || (alone && !depth && textBeside(node, sides[1]));
    // A sentence is content, and no label.
    if (text) return text.length <= 40 && !text.endsWith(".") ? text.replace(/[\s:*]+$/, "") : "";
    if (!alone) break;
  }
  return "";
}

// What the page's authors called it. Names with digits or colons are mostly generated, and change between loads.
function markupLabel(element) {
  const icon = element.querySelector("use")?.getAttribute("href");
  const names = [element.id, element.getAttribute("name"), icon, ...element.classList];
  return tidy((names.find((name) => name && !/\d|[:«]|^_/.test(name)) || "").replace(/[^\p{L}]+/gu, " "));
}

// An icon that shares a box with nothing but one short text goes by that text.
function captionOf(icon) {
  const box = icon.parentElement;
  const texts = box && box.children.length <= 2 ? textsIn(box) : [];
  const others = [...(box?.children || [])].filter((child) => child !== icon);
  const alone = others.every((child) => child.textContent.trim());
  return alone && texts.length === 1 && texts[0].length <= 40 ? texts[0] : "";
}

function labelOf(element, role) {
  if (/^(icon|img|image)?$/i.test(markupLabel(element)) && role === "generic") return captionOf(element);
  const isField = FIELD_ROLES.has(role) || element.matches(FIELDS);
  return (isField && !element.closest("tr:has(input[type=checkbox])") && nearbyLabel(element)) || markupLabel(element);
}

// Its table row or list item, or else the largest box that holds none of its namesakes.
function rowOf(element, holdsOne, hasNamesakes) {
  let box = element.closest(ROWS);
  if (hasNamesakes && !(box && holdsOne(box))) {
    for (box = element; parentOf(box) && holdsOne(parentOf(box)); ) box = parentOf(box);
    // Two like controls may stand side by side in one row.
    if (!textsIn(box).some((text) => !element.textContent.includes(text))) return element.closest(ROWS) || box;
  }
  return box;
}

// The cells of a table's row, each under its heading. None where the headings do not line up with them.
// `heads` keeps each table's row of headings, since a search that finds none reads the whole table.
function columnsOf(row, heads = new Map()) {
  const table = row?.cells && row.closest("table");
  if (table && !heads.has(table)) heads.set(table, table.querySelector("thead tr:last-child, tr:has(> th + th)"));
  const head = heads.get(table);
  if (!head || head === row || head.cells.length !== row.cells.length) return [];
  return [...row.cells].map((cell, index) =>
    ({ cell, heading: textsIn(head.cells[index], "select")[0] || "", texts: textsOfRow(cell) }));
}

// The ids that it and its row bear: its value, the parts of its link, and what its markup's ids and data hold.
function idsOf(element) {
  const partsOfLink = (link) => (link ? [...`${link.pathname}/${link.hash.slice(1)}`.split("/"), ...link.searchParams.values()] : []);
  const parts = partsOfLink(element.href && URL.parse(element.href));
  const own = [element, element.closest(ROWS)].flatMap((one) => (one ? [one.id, ...Object.values(one.dataset)] : []));
  const ids = [isAsServed(element) && element.getAttribute("value"), ...parts, ...own, ...own.flatMap((text) => text.match(/\d+$/) || [])];
  // A row's other links may lead to other records, so they count only where it has no id of its own.
  const links = element.href || ids.some((id) => /\d/.test(id)) ? [] : element.closest(ROWS)?.querySelectorAll("a[href]") ?? [];
  ids.push(...[...links].slice(0, 8).flatMap((link) => partsOfLink(URL.parse(link.href))));
  // Each row may have a form of its own, which says in a hidden field whose it is. That counts for its own name alone.
  const hidden = element.closest(ROWS)?.contains(element.form) ? element.form.querySelectorAll("input[type=hidden]") : [];
  ids.push(...[...hidden].filter(isAsServed).map((field) => `${field.name}=${field.value}`));
  return [...new Set(ids.filter((id) => id && id.length <= LONGEST_TEXT))];
}

// A name may be a title with a description beside it. One that only has some words marked has no parts.
function partsOf(element) {
  while (element.children.length === 1 && soleChild(element)) element = element.firstElementChild;
  if (!element.children.length) return [];
  const isBare = (node) => node.nodeType === Node.TEXT_NODE && node.data.trim();
  const parts = [...element.childNodes].some(isBare) || element.querySelector(EMPHASIS) ?
    (element.innerText || "").split("\n").map(tidy).filter(Boolean) : textsIn(element);
  return parts.length > 1 ? parts : [];
}

// A digest of what an icon with no name looks like.
function iconOf(element) {
  const drawn = [element, ...element.querySelectorAll("*")].slice(0, 20).flatMap((one) =>
    one.matches("i, span") ? [generatedText(one, "::before").trim() || one.getAttribute("class")] :
      ["d", "points", "src", ...(one.localName === "use" ? ["href", "xlink:href"] : [])].map((name) => one.getAttribute(name)));
  return drawn.some(Boolean) ? (digest(drawn.join()) >>> 0).toString(36) : "";
}

// The words of a dialog that only asks for confirmation. A form's words are mostly its record's.
function questionOf(dialog) {
  const entries = [...dialog.querySelectorAll(`${FIELDS}, [contenteditable=true], [role=combobox]`)];
  return entries.filter((one) => !isTick(one) && isShown(one)).length ? "" : tidy(dialog.innerText).slice(0, 1000);
}

const AMOUNT = /\p{Sc}\s?\d|\d\s?\p{Sc}|\d[.,]\d\d\s?[A-Z]{3}\b|\b[A-Z]{3}\s?[\d,.]+[.,]\d\d\b/u;
const NOT_TERMS = `${ENTRIES}, nav, table:has(thead, th + th), [role=grid], [role=table], ${DIALOGS}`;

// What says how a field's number or date is read: its label with its signs, its placeholder, and a unit beside it.
function unitsOf(field, name) {
  const isAlone = field.parentElement?.querySelectorAll(FIELDS).length === 1;
  const beside = (isAlone ? [field, field.parentElement] : [field]).flatMap((node) => ["previousSibling", "nextSibling"].map((side) => {
    let other = node[side];
    while (other && !other.textContent.trim() && !other.matches?.(FIELDS)) other = other[side];
    const isUnit = other && (other.nodeType === Node.TEXT_NODE || (other.matches?.(":not(button, a, select, textarea)") &&
      !other.querySelector(FIELDS) && isShown(other)));
    const isAnothersLabel = other?.control && other.control !== field;
    return isUnit && !isAnothersLabel && other.textContent.trim().length <= 12 ? other.textContent : "";
  }));
  return [name, field.placeholder || "", ...beside].map(tidy).filter(Boolean);
}

// The amounts of money in a form, a dialog or a part of the page, each with its label. A list's are its records'.
function amountsIn(box) {
  const texts = /\p{Sc}|\d[.,]\d\d/u.test(box.textContent) ? textsIn(box, NOT_TERMS, 300) : [];
  return texts.flatMap((text, at) => (AMOUNT.test(text) ? [/\p{L}{4}/u.test(text) ? text : `${texts[at - 1] ?? ""} ${text}`.trim()] : []))
    .slice(0, 20);
}

function titleOf(box) {
  const heading = box.querySelector(`legend, ${HEADINGS}`);
  return (statedName(box) || (heading ? tidy(heading.textContent) : "")).slice(0, 120);
}

function sectionOf(element) {
  const box = element.closest(SECTIONS);
  if (!box) return "";
  const title = box.matches("main, header, footer") ? statedName(box) : titleOf(box);
  return title || box.getAttribute("role") || box.localName;
}

// A bar that is fixed to an edge hides nothing for good, since the page scrolls out from under it.
function isBar(element) {
  for (let node = element; node; node = parentOf(node)) {
    if (!["fixed", "sticky"].includes(getComputedStyle(node).position)) continue;
    const { top, bottom, height } = node.getBoundingClientRect();
    return height < innerHeight / 4 && (top < 30 || bottom > innerHeight - 30);
  }
  return false;
}

// As it is drawn: a web component's button holds the label that is slotted into it.
const holds = (outer, inner) => Boolean(inner) && (inner === outer || holds(outer, parentOf(inner)));

function coverAt(element, x, y) {
  // The page may have redrawn an element since it was chosen, and then its root is no document.
  const stack = element.isConnected ? element.getRootNode().elementsFromPoint(x, y) : [];
  const top = stack[0];
  if (!stack.includes(element) || holds(element, top) || holds(top, element)) return null;
  return top.closest("label")?.control === element || isBar(top) ? null : top;
}

// Where another control overlaps its middle, a corner may be free. Anything else on top is a pop-up.
function exposure(element) {
  const box = element.getBoundingClientRect();
  const cover = coverAt(element, box.x + box.width / 2, box.y + box.height / 2);
  if (!cover || !CONTROL_ROLES.has(roleOf(cover)) || cover.closest(DIALOGS)) return { covered: Boolean(cover) };
  const corners = [0.1, 0.9].flatMap((x) => [0.1, 0.9].map((y) => ({ x: x * box.width, y: y * box.height })));
  const position = corners.find(({ x, y }) => element.getRootNode().elementFromPoint(box.x + x, box.y + y) === element);
  return { covered: !position, position };
}
