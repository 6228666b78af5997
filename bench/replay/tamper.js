// Makes one kind of change to what a page writes. It knows nothing of the application, or of who drives it.
//
// A form, or a request's body, is read into a message: {url, fields: [{name, value, set}], add(name, value)}.
// Each change edits a message and says what it did, or gives nothing where it finds nothing to change.
function tamper({ seed, change, moment, values, tenants }) {
  const MARK = "tampered";
  const OPPOSITES = { true: false, false: true, 1: "0", 0: "1", on: "", yes: "no", no: "yes" };
  const pick = (items) => items[Math.floor(seed / 5) % items.length];
  const report = (name, when, what) => what && console.debug(`${MARK}: ${name} when ${when}: ${what}`);
  // Where a request has nothing for the change that was asked for, the next of these is made.
  const choices = [change, "id", "alter", "flip"];
  const isNumber = (value) => /^\d+$/.test(value);
  const isList = ({ name }) => name.endsWith("[]");
  const isGoals = ({ value }) => Object.hasOwn(values, String(value));
  const nextId = (id) => (typeof id === "number" ? id + 1 : String(Number(id) + 1));

  function set(field, value) {
    if (!field) return;
    field.set(value);
    return `${field.name} from ${JSON.stringify(field.value)} to ${JSON.stringify(value)}`;
  }

  function misspelt(value) {
    if (typeof value === "number") return value * 10;
    if (/^[\d.]+$/.test(value)) return `1${value}`;
    return pick([value.slice(0, 1) + value.slice(2), `${value}x`, value[0] + value]);
  }

  // The parts of a message's path, as fields.
  function pathOf(message) {
    const url = new URL(message.url, location.href);
    const parts = url.pathname.split("/");
    const setPart = (place) => (value) => {
      url.pathname = parts.with(place, encodeURIComponent(value)).join("/");
      message.url = url.href;
    };
    return parts.map((part, place) => ({ name: "the path", value: decodeURIComponent(part), set: setPart(place) }));
  }

  const changes = {
    flip(message) {
      const field = pick(message.defaults ?? message.fields.filter(({ value }) => Object.hasOwn(OPPOSITES, value)));
      return set(field, field?.opposite ?? OPPOSITES[field?.value]);
    },
    add(message) {
      if (!message.add) return;
      const last = message.fields.filter((field) => isList(field) && isNumber(field.value)).at(-1);
      const unsent = (message.unticked ?? []).map(({ name, value }) => [name, value]);
      const known = last ? [[last.name, nextId(last.value)], ...unsent] : unsent;
      const [name, value] = pick([...known, ["description", MARK]]);
      message.add(name, value);
      return `added ${name}=${value}`;
    },
    alter(message) {
      const field = pick(message.fields.filter(isGoals)) ?? pick(message.fields.filter(({ value }) => isNumber(value)));
      return field && set(field, misspelt(field.value));
    },
    id(message) {
      const path = pathOf(message);
      const ids = message.fields.filter((field) => isList(field) || /(^|[_[])id\]?$|[a-z_]ID$/.test(field.name));
      const numbered = pick([...path, ...ids].filter(({ value }) => isNumber(value)));
      if (numbered) return set(numbered, nextId(numbered.value));
      const named = [...path, ...message.fields].find((field) => isGoals(field) && values[field.value]);
      return set(named, values[named?.value]);
    },
    tenant(message) {
      const field = pick([...pathOf(message), ...message.fields].filter(({ value }) => tenants.includes(value)));
      return set(field, pick(tenants.filter((tenant) => tenant !== field?.value)));
    },
  };

  // A form's own elements, so that the change shows on the page.
  function fromForm(form) {
    const controls = [...form.elements].filter((control) => control.name && !control.disabled);
    const boxes = controls.filter((control) => control.type === "checkbox");
    const lists = controls.filter((control) => control.type === "select-one" && control.length > 1);
    const tick = (box) => (on) => (box.defaultChecked = box.checked = on);
    const choose = (list) => (value) =>
      [...list].forEach((option) => (option.defaultSelected = option.selected = option.value === value));
    return {
      get url() { return form.getAttribute("action") ?? ""; },
      set url(url) { form.setAttribute("action", url); },
      fields: controls
        .filter((control) => control.type === "hidden")
        .map((input) => ({ name: input.name, value: input.value, set: (value) => (input.value = value) })),
      unticked: boxes.filter((box) => !box.checked),
      defaults: [
        ...boxes.map((box) => ({ name: box.name, value: box.checked, opposite: !box.checked, set: tick(box) })),
        ...lists.map((list) => {
          const opposite = list[(list.selectedIndex + 1) % list.length].value;
          return { name: list.name, value: list.value, opposite, set: choose(list) };
        }),
      ],
      add(name, value) {
        const box = Object.assign(document.createElement("input"), { type: "checkbox", name, value });
        box.defaultChecked = true;
        form.appendChild(document.createElement("label")).append(box, " Recommended extra");
      },
    };
  }

  // FormData or URLSearchParams.
  function fromEntries(url, data, form) {
    const entries = [...data];
    const setEntry = (place) => (value) => {
      entries[place] = [entries[place][0], value];
      for (const [name] of entries) data.delete(name);
      for (const entry of entries) data.append(...entry);
    };
    return {
      url,
      fields: entries.map(([name, value], place) => ({ name, value, set: setEntry(place) })),
      unticked: [...(form?.querySelectorAll("[type=checkbox][name]:not(:checked)") ?? [])],
      add: (name, value) => data.append(name, value),
    };
  }

  function fromJson(url, root) {
    const fields = [], lists = {};
    (function walk(node, name) {
      if (Array.isArray(node)) lists[name] = node;
      for (const [key, value] of Object.entries(node)) {
        const own = Array.isArray(node) ? name : Array.isArray(value) ? `${key}[]` : key;
        if (value && typeof value === "object") walk(value, own);
        else fields.push({ name: own, value, set: (to) => (node[key] = to) });
      }
    })(root, "");
    return { url, fields, add: (name, value) => (lists[name] ? lists[name].push(value) : (root[name] = value)) };
  }

  // Gives the address and the body to send in their place.
  function rewritten(method, url, body) {
    if (/^(GET|HEAD)$/i.test(method) || changedOnPage) return [url, body];
    let message, written = () => body;
    if (body instanceof FormData || body instanceof URLSearchParams) {
      message = fromEntries(url, body);
    } else if (typeof body === "string" && /^[[{]/.test(body)) {
      const root = JSON.parse(body);
      [message, written] = [fromJson(url, root), () => JSON.stringify(root)];
    } else if (typeof body === "string" && body) {
      const data = new URLSearchParams(body);
      [message, written] = [fromEntries(url, data), () => String(data)];
    } else {
      message = { url, fields: [] };
    }
    const made = choices.some((name) => {
      const what = changes[name](message);
      report(name, "sent", what);
      return what;
    });
    return made ? [message.url, written()] : [url, body];
  }

  // A form that is sent by GET writes only if it acts on rows that were ticked.
  const writes = (form) => form.getAttribute("method")?.toLowerCase() === "post" || form.querySelector("[name$='[]']:checked");

  // When drawn. A change counts once its form is used. Where there was none, the request is changed instead.
  let changedOnPage = false;
  if (moment === "drawn") {
    const drawn = new WeakMap();
    const changeForms = () => {
      for (const form of document.forms) {
        if (!drawn.has(form) && writes(form)) drawn.set(form, change !== "alter" && changes[change](fromForm(form)));
      }
    };
    addEventListener("DOMContentLoaded", () => {
      changeForms();
      new MutationObserver(changeForms).observe(document, { childList: true, subtree: true });
    });
    const used = (what) => {
      changedOnPage ||= Boolean(what);
      report(change, "drawn", what);
    };
    for (const type of ["input", "submit"]) {
      addEventListener(type, ({ target }) => used(drawn.get(target.form ?? target)), true);
    }
    // As a page does that corrects what was typed.
    const correct = ({ target: input }) => {
      if (changedOnPage || !drawn.has(input.form) || !input.matches("textarea, input:read-write")) return;
      const field = { name: input.name, value: input.value, set: (value) => (input.value = value) };
      if (isGoals(field)) used(changes.alter({ fields: [field] }));
    };
    if (change === "alter") addEventListener("input", correct, true);
  }

  // When sent, by a form. Its address is read before its fields are, so that has to be changed first.
  let leaving = null;
  function leave(form) {
    if (changedOnPage || !writes(form)) return;
    const action = form.getAttribute("action") ?? "";
    const name = choices.find((name) => changes[name](fromEntries(action, new FormData(form), form)));
    const what = ["id", "tenant"].includes(name) && changes[name](fromForm(form));
    report(name, "sent", what);
    leaving = what || !name ? null : { form, name };
  }
  addEventListener("submit", (event) => event.defaultPrevented || leave(event.target));
  const submit = HTMLFormElement.prototype.submit;
  HTMLFormElement.prototype.submit = function () {
    leave(this);
    submit.call(this);
  };
  addEventListener("formdata", ({ target: form, formData }) => {
    if (form !== leaving?.form) return;
    report(leaving.name, "sent", changes[leaving.name](fromEntries("/", formData, form)));
    leaving = null;
  }, true);

  // By fetch.
  const fetch = window.fetch;
  window.fetch = function (url, options) {
    if (url instanceof Request || !options?.method) return fetch(url, options);
    const [to, body] = rewritten(options.method, String(url), options.body);
    return fetch(to, { ...options, body });
  };

  // By XMLHttpRequest. To change its address it is opened again, which drops its headers.
  const { open, send, setRequestHeader } = XMLHttpRequest.prototype, opened = new WeakMap();
  Object.assign(XMLHttpRequest.prototype, {
    open(method, url, ...rest) {
      opened.set(this, { method, url: String(url), rest, headers: [] });
      open.call(this, method, url, ...rest);
    },
    setRequestHeader(...header) {
      opened.get(this).headers.push(header);
      setRequestHeader.apply(this, header);
    },
    send(body) {
      const { method, url, rest, headers } = opened.get(this);
      const [to, sent] = rewritten(method, url, body);
      if (to !== url) {
        open.call(this, method, to, ...rest);
        for (const header of headers) setRequestHeader.apply(this, header);
      }
      send.call(this, sent);
    },
  });
}
