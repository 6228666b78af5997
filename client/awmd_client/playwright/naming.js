// Roles and accessible names, as Playwright's ARIA snapshot gives them for controls.

const INPUT_ROLES = {
  button: "button", submit: "button", reset: "button", image: "button", file: "button",
  checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton",
};
const FIELD_ROLES = new Set(["textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider"]);
const CONTROL_ROLES = new Set([
  ...FIELD_ROLES, "button", "link", "checkbox", "radio", "switch", "tab", "option", "treeitem",
  "menuitem", "menuitemcheckbox", "menuitemradio",
]);
// Within another element's name, these give their label or title, and none of their content.
const OPAQUE = "article, aside, dialog, figure, form[aria-label], main, nav, blockquote, details, fieldset, " +
  ["alert", "dialog", "group", "img", "menu", "navigation", "status", "tablist", "toolbar", "tree"]
    .map((role) => `[role=${role}]`).join(", ");
// Playwright leaves a longer name out of its snapshot.
const LONGEST_NAME = 900;

const tidy = (text) => (text || "").replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();
const parentOf = (node) => node.assignedSlot || node.parentElement || node.getRootNode().host || null;
const childrenOf = (element) => {
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  return assigned.length ? assigned : (element.shadowRoot || element).childNodes;
};
const isShown = (element) =>
  element.getAttribute("aria-hidden") !== "true" &&
  (element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === "contents");

function roleOf(element) {
  const stated = element.getAttribute("role")?.trim().toLowerCase().split(" ")[0];
  if (stated && stated !== "none" && stated !== "presentation") return stated;
  switch (element.localName) {
    case "a": case "area": return element.hasAttribute("href") ? "link" : "";
    case "button": case "dialog": case "option": return element.localName;
    case "textarea": return "textbox";
    case "select": return element.multiple || element.size > 1 ? "listbox" : "combobox";
    case "input":
      if (element.list && /^(text|search|email|tel|url)$/.test(element.type)) return "combobox";
      return element.type === "search" ? "searchbox" : INPUT_ROLES[element.type] || "textbox";
    default: return "";
  }
}

function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (content === "none" || style.display === "none" || style.visibility === "hidden") return "";
  let tokens = content.match(/"(?:[^"\\]|\\.)*"|attr\([\w-]+\)|\S/g) || [];
  // What follows a slash is the text for those who cannot see what precedes it.
  tokens = tokens.slice(tokens.indexOf("/") + 1);
  if (tokens.some((token) => token.length === 1)) return "";
  const unescape = (_, code, character) => character ?? String.fromCodePoint(parseInt(code, 16));
  const text = tokens.map((token) => token[0] === '"'
    ? token.slice(1, -1).replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/gi, unescape)
    : element.getAttribute(token.slice(5, -1)) || "").join("");
  return style.display === "inline" ? text : ` ${text} `;
}

// `walk` holds the elements already read, whether a label is being read, and whether that label is hidden.
function contentText(element, walk) {
  let text = generatedText(element, "::before");
  for (const child of childrenOf(element)) {
    if (child.nodeType === Node.TEXT_NODE) text += child.data;
    if (child.nodeType !== Node.ELEMENT_NODE) continue;
    const gap = getComputedStyle(child).display === "inline" && child.localName !== "br" ? "" : " ";
    text += gap + embeddedText(child, walk) + gap;
  }
  return text + generatedText(element, "::after");
}

// A field within a name stands for its value.
function embeddedValue(element, role) {
  if (element.localName === "select") return [...element.selectedOptions].map((option) => option.label).join(" ");
  if (role === "slider" || role === "spinbutton") {
    return ["aria-valuetext", "aria-valuenow", "value"].map((name) => element.getAttribute(name)).find(Boolean) || "";
  }
  if (element.matches("input, textarea")) return element.value;
  return role.endsWith("textbox") ? element.textContent : element.querySelector("[aria-selected=true]")?.textContent || "";
}

function embeddedText(element, walk) {
  if (walk.read.has(element) || element.matches("style, script, noscript, template")) return "";
  if (!walk.hidden && !isShown(element)) return "";
  const referred = !walk.referred && referredText(element, walk.read);
  if (referred) return referred;
  walk.read.add(element);
  const role = roleOf(element);
  if (FIELD_ROLES.has(role)) return embeddedValue(element, role);
  const stated = tidy(element.getAttribute("aria-label")) || nativeText(element, walk.read);
  if (stated) return stated;
  const content = walk.labelling || !element.matches(OPAQUE) ? contentText(element, walk) : "";
  return content || element.getAttribute("title") || "";
}

function labelText(label, read, referred) {
  return embeddedText(label, { read, referred, labelling: true, hidden: !isShown(label) });
}

function referredText(element, read) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) || [];
  const labels = ids.map((id) => id && element.getRootNode().getElementById(id)).filter(Boolean);
  return labels.map((label) => labelText(label, read, true)).join(" ");
}

// The name that HTML itself gives. Null where it gives none, and the content may.
function nativeText(element, read) {
  const attribute = (name) => tidy(element.getAttribute(name));
  const type = element.localName === "input" ? element.type : "";
  if (/^(button|submit|reset)$/.test(type)) {
    return tidy(element.value) || { submit: "Submit", reset: "Reset" }[type] || attribute("title");
  }
  if (element.labels?.length) return [...element.labels].map((label) => labelText(label, read, false)).join(" ");
  if (type === "file") return "Choose File";
  if (type === "image") return attribute("alt") || attribute("title") || "Submit";
  if (element.matches("input, textarea, select")) return attribute("title") || attribute("placeholder");
  if (element.matches("img, area")) return attribute("alt") || attribute("title");
  if (element.localName === "option") return element.label;
  return element instanceof SVGElement ? element.querySelector(":scope > title")?.textContent ?? null : null;
}

function statedName(element) {
  return tidy(referredText(element, new Set())) || tidy(element.getAttribute("aria-label"));
}

function nameOf(element, role) {
  const read = new Set([element]);
  const content = () => (FIELD_ROLES.has(role) ? "" : tidy(contentText(element, { read })));
  const name = statedName(element) || (nativeText(element, read) ?? (content() || element.getAttribute("title")));
  return tidy(name).slice(0, LONGEST_NAME);
}
