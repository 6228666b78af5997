"""Calls to the real MCP servers. A script plays the model, in each API's form of messages."""

import json

from tests.integrations.mcp_servers import connected, devtools_mcp, playwright_mcp

GOAL, ANSWER = "Cancel order 1042 as Damaged", "Order 1042 is cancelled."
PAPERS = "Attach receipt.pdf with the note Paid"


def cancelling(site, control):
    """Each call's thought, tool and arguments. `control` names a control on the latest page."""
    yield "Open the site.", "browser_navigate", {"url": f"{site}/index.html"}
    yield "", "browser_snapshot", {}
    clerk = {"name": "Clerk", "type": "textbox", "value": "ada"} | control('textbox "Clerk"', None)
    yield "Sign in.", "browser_fill_form", {"fields": [clerk]}
    yield "", "browser_type", control('textbox "Door key"', "Key field") | {"text": "tulip", "submit": True}
    yield "", "browser_snapshot", {}
    yield "Try a stale control.", "browser_hover", control(None, "Help menu")
    yield "Open its row.", "browser_click", control('link "Open"', "Link of order 1042")
    yield "", "browser_snapshot", {}
    yield (
        "Give the reason.",
        "browser_select_option",
        control("combobox", "Reasons") | {"values": ["Damaged"]},
    )
    refund = {"name": "Refund", "type": "checkbox", "value": "true"} | control("checkbox", None)
    yield "", "browser_fill_form", {"fields": [refund]}
    yield "Cancel it.", "browser_click", control('button "Cancel order"', "Cancel button")
    yield "", "browser_snapshot", {}


def attaching(site, control):
    yield "", "browser_navigate", {"url": f"{site}/attach.html"}
    yield "", "browser_snapshot", {}
    yield "", "browser_click", control('button "Receipt"', "File input")
    yield "", "browser_file_upload", {"paths": ["receipt.pdf"]}
    yield "", "browser_click", control('button "Attach"', "Attach")
    yield "", "browser_handle_dialog", {"accept": True}
    yield "", "browser_snapshot", {}
    yield "", "browser_click", control(r"button \[", "Note button")
    yield "", "browser_handle_dialog", {"accept": True, "promptText": "Paid"}
    yield "", "browser_evaluate", {"function": "() => document.title"}
    yield "", "browser_network_requests", {"static": False}
    yield "", "browser_click", control("link .Bob", "Bob's order")
    yield "", "browser_wait_for", {"time": 2}
    yield "", "browser_tabs", {"action": "list"}
    yield "", "browser_tabs", {"action": "select", "index": 1}
    yield "", "browser_tabs", {"action": "new", "url": f"{site}/orders.html"}
    yield "", "browser_tabs", {"action": "close"}


def in_devtools(site, folder, uid):
    yield "Open the site.", "navigate_page", {"url": f"{site}/index.html"}
    yield "", "take_snapshot", {}
    fields = [uid('textbox "Clerk"') | {"value": "ada"}, uid('textbox "Door key"') | {"value": "tulip"}]
    yield "Sign in.", "fill_form", {"elements": fields}
    yield "", "press_key", {"key": "Enter", "includeSnapshot": True}
    yield "Try a stale control.", "hover", {"uid": "9_9"}
    yield "Open its row.", "click", uid('link "Open"') | {"includeSnapshot": True}
    yield "", "fill", uid("combobox") | {"value": "Damaged"}
    yield "", "fill", uid("checkbox") | {"value": "true", "includeSnapshot": True}
    yield "", "click", uid('button "Cancel order"') | {"includeSnapshot": True}
    yield "", "list_console_messages", {}
    yield "", "navigate_page", {"url": f"{site}/attach.html"}
    yield "", "take_snapshot", {}
    yield "", "upload_file", uid('button "Receipt"') | {"filePaths": [str(folder / "receipt.pdf")]}
    yield "", "click", uid('button "Attach"')
    yield "", "handle_dialog", {"action": "accept"}
    yield "", "take_snapshot", {}


async def played(hands, script, **each):
    """Each call as (thought, tool, arguments, text, failed)."""
    thoughts = []
    for thought, tool, given in script:
        thoughts.append(thought)
        await hands(tool, **given, **each)
    return [(thought, *call) for thought, call in zip(thoughts, hands.calls, strict=True)]


async def call_playwright_mcp(script, site, folder, *, of_2025=False):
    """A release of 2025 answers each action with the page itself, and calls a `target` a `ref`."""
    old = ("@playwright/mcp@0.0.41", "mcp-server-playwright")
    async with connected(playwright_mcp(folder, *old if of_2025 else ()), folder) as hands:

        def control(label, description):
            named = {"ref" if of_2025 else "target": hands.ref(label) if label else "e99"}
            return named | ({"element": description} if description else {})

        return await played(hands, script(site, control))


async def call_devtools_mcp(site, folder):
    async with connected(devtools_mcp(folder), folder) as hands:
        return await played(hands, in_devtools(site, folder, lambda line: {"uid": hands.ref(line)}), pageId=1)


def as_openai(calls, goal=GOAL):
    messages = [{"role": "system", "content": "You work in a browser."}, {"role": "user", "content": goal}]
    for number, (thought, tool, given, result, _) in enumerate(calls):
        function = {"name": tool, "arguments": json.dumps(given)}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": thought or None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return [*messages, {"role": "assistant", "content": ANSWER}]


def as_anthropic(calls, goal=GOAL, server="playwright"):
    messages = [{"role": "user", "content": goal}]
    for number, (thought, tool, given, result, failed) in enumerate(calls):
        call = {
            "type": "tool_use",
            "id": f"toolu_{number}",
            "name": f"mcp__{server}__{tool}",
            "input": given,
        }
        answer = {"type": "tool_result", "tool_use_id": call["id"], "is_error": failed}
        said = [{"type": "text", "text": thought}] if thought else []
        messages.append({"role": "assistant", "content": [*said, call]})
        messages.append(
            {"role": "user", "content": [answer | {"content": [{"type": "text", "text": result}]}]}
        )
    return {"messages": [*messages, {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]}]}
