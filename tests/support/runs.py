"""Runs on an invented shop, as dictionaries in the contract's form."""

import json

HOME = "https://shop.example"


def step(action, role, name, path, value=None):
    return {"action": action, "target": {"role": role, "name": name}, "url": HOME + path, "value": value}


def run(id, goal, steps, success=True, **fields):
    outcome = {} if success is None else {"outcome": {"success": success}}
    return {"id": id, "site": "shop", "goal": goal, "steps": steps, **outcome, **fields}


def cancel_order(number, **fields):
    steps = [
        step("click", "link", "Orders", "/"),
        step("fill", "searchbox", "Find an order", "/orders", str(number)),
        step("click", "button", "Search", "/orders"),
        step("click", "button", "Cancel order", f"/orders/{number}"),
    ]
    return run(fields.pop("id", f"cancel-{number}"), f"Cancel order {number}", steps, **fields)


def add_product(name, **fields):
    steps = [
        step("click", "link", "Catalogue", "/"),
        step("click", "button", "New product", "/catalogue"),
        step("fill", "textbox", "Product name", "/catalogue/new", name),
        step("click", "button", "Save product", "/catalogue/new"),
    ]
    return run(fields.pop("id", f"add-{name}"), f'Add a product called "{name}"', steps, **fields)


def create_coupon(code, **fields):
    steps = [
        step("click", "link", "Promotions", "/"),
        step("fill", "textbox", "Coupon code", "/promotions", code),
        step("click", "button", "Issue coupon", "/promotions"),
    ]
    return run(fields.pop("id", f"coupon-{code}"), f"Create the coupon {code}", steps, **fields)


def write_lines(path, runs):
    path.write_text("".join(json.dumps(one) + "\n" for one in runs))
    return path


def confirmed(run, notice="Your change was kept"):
    """With pages, the last of which gains a notice."""
    paged = with_pages(run)
    return paged | {"final": {"page": f"{paged['final']['page']}\n- status: {notice}"}}


def with_pages(run, title="Shop", without=()):
    """Gives each step a page with all the run's controls but those named, and a menu."""
    targets = [one["target"] for one in run["steps"] if one.get("target")]
    controls = [
        f'- {target["role"]} "{target["name"]}"' for target in targets if target["name"] not in without
    ]
    menu = [f'- link "Section {letter}"' for letter in "ABCDEFGHIJ"]
    page = "\n".join([f'- heading "{title}" [level=1]', *menu, *dict.fromkeys(controls)])
    return run | {"steps": [one | {"page": page} for one in run["steps"]], "final": {"page": page}}
