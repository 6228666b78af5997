// Places to drop on. Each goes by its title: its stated name, or else its first text.

const tidy = (text) => (text || "").replace(/\s+/g, " ").trim();
const isLaidOut = (box) => box.getClientRects().length > 0;
const statedName = (box) =>
  tidy(box.getAttribute("aria-label") || document.getElementById(box.getAttribute("aria-labelledby"))?.textContent);

function firstText(box) {
  const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (texts.currentNode.data.trim() && isLaidOut(texts.currentNode.parentElement)) return tidy(texts.currentNode.data);
  }
  return "";
}

const titleOf = (box) => statedName(box) || firstText(box);
const hasTitle = (box, title) => titleOf(box).toLowerCase() === tidy(title).toLowerCase();
const hasPeers = (box) =>
  [...box.parentElement.children].some((one) => one !== box && one.localName === box.localName && one.classList[0] === box.classList[0]);

function titlesAround(element) {
  const titles = [];
  for (let box = element; box && box !== document.body; box = box.parentElement) titles.push(titleOf(box));
  return titles.filter(Boolean);
}

function placeCalled(dragged, title) {
  const fits = (box) => !box.contains(dragged) && isLaidOut(box) && hasTitle(box, title);
  const titles = [...document.body.querySelectorAll("*")].filter((box) => fits(box) && (statedName(box) || ![...box.children].some(fits)));
  // A badge or a link may have the same words as a heading.
  const headings = titles.filter((box) => statedName(box) || box.closest("h1, h2, h3, h4, h5, h6, [role=heading]"));
  // The box that a title begins, but not the board that begins with its first column.
  const boxOf = (box) => (!statedName(box) && !hasPeers(box) && fits(box.parentElement) ? boxOf(box.parentElement) : box);
  const boxes = [...new Set((headings.length ? headings : titles).map(boxOf))];
  const places = boxes.filter((box) => !boxes.some((other) => other !== box && other.contains(box)));
  if (places.length !== 1) throw new Error(`${places.length} places to drop on are called "${title}"`);
  return places[0];
}

// In a column, it is often only the list that takes a drop.
function surfaceCalled(dragged, title) {
  const place = placeCalled(dragged, title);
  const list = place.querySelector("ul, ol, [role=list], [role=listbox]");
  return list?.offsetHeight ? list : place;
}

function idsOfPlace(dragged, title) {
  const own = [placeCalled(dragged, title), surfaceCalled(dragged, title)].flatMap((box) => [box.id, ...Object.values(box.dataset)]);
  return [...own, ...own.flatMap((text) => text.match(/\d+$/) || [])].filter(Boolean);
}
