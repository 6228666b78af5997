// The places of a page at which an answer may stand.

const CELLS = "td, th, dd, [role=cell], [role=gridcell]";

// Rows take their classes from their data, so they go by their tag alone.
function markupOf(element) {
  const chain = [];
  for (let node = element; node && chain.length < 3; node = parentOf(node)) {
    const own = node.matches(ROWS) ? null : [...node.classList].find((name) => !/\d/.test(name));
    chain.unshift(node.localName + (own ? `.${own}` : ""));
  }
  return chain.join(" > ");
}

function labelOfPlace(element, node) {
  const cell = element.closest("td, th, [role=cell], [role=gridcell]");
  const heading = cell && columnsOf(cell.parentElement).find((column) => column.cell === cell)?.heading;
  if (heading) return heading;
  if (element.matches(FIELDS)) return nameOf(element, roleOf(element)) || nearbyLabel(element);
  for (let depth = 0; node && depth < 3; node = node.parentElement, depth++) {
    const text = textBeside(node, "previousSibling");
    if (text) return text.length <= 60 ? text : "";
    if (node.previousElementSibling) break;
  }
  return "";
}

function* textsOfPage(parent) {
  for (const node of childrenOf(parent)) {
    if (node.nodeType === Node.TEXT_NODE && node.data.trim()) yield { element: parent, node, text: tidy(node.data) };
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches("script, style, option") || !isShown(node)) continue;
    const isWhole = node.matches(CELLS) || (node.childNodes.length > 1 && [...node.childNodes].every((one) => !one.tagName));
    const text = node.matches(FIELDS) ? !isTick(node) && !isPassword(node) && valueOf(node, "textbox") : isWhole && node.innerText;
    if (text) yield { element: node, node, text: tidy(text) };
    if (!node.matches(FIELDS) && !(isWhole && textsIn(node).join(" ") === tidy(text) && textsIn(node).length < 2)) {
      if (!isWhole || node.children.length) yield* textsOfPage(node);
    }
  }
}

// Those with one of these `markups`, or those whose text is part of the `answer` or holds it.
function placesOf({ answer, markups }) {
  const all = [...textsOfPage(document.body)].filter(({ text }) => text.length <= 1000);
  const counts = new Map();
  for (const place of all) {
    place.markup = markupOf(place.element);
    place.position = counts.set(place.markup, (counts.get(place.markup) || 0) + 1).get(place.markup);
  }
  const said = tidy(answer).toLowerCase();
  const isWanted = ({ text, markup }) =>
    markups ? markups.includes(markup) : said.includes(text.toLowerCase()) || text.toLowerCase().includes(said);
  const headings = headingsOfPage();
  const wanted = all.filter(isWanted).slice(0, 5000);
  const theirMarkups = new Set(wanted.map(({ markup }) => markup));
  const alike = Map.groupBy(all.filter(({ markup }) => theirMarkups.has(markup)), (place) =>
    `${place.markup}\n${(place.label = labelOfPlace(place.element, place.node))}`);
  return wanted.map((place) => {
    const { element, text, markup, label, position } = place;
    const rivals = alike.get(`${markup}\n${label}`);
    const row = element.closest(ROWS) || cardOf(element, rivals.filter((one) => one !== place));
    return { text, markup, label, position, position_under_label: rivals.indexOf(place) + 1, row: textsOfRow(row), headings };
  });
}

// The largest box that has few texts, and no other place like this one.
function cardOf(element, rivals) {
  const isOwn = (box) => box && textsIn(box).length <= MOST_TEXTS && !rivals.some((one) => box.contains(one.element));
  while (isOwn(parentOf(element))) element = parentOf(element);
  return element;
}
