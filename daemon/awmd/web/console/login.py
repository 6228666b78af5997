"""Signing in and out."""

from typing import Annotated

from fastapi import Form, Request, Response
from fastapi.responses import RedirectResponse

from awmd.web.console.rendering import render
from awmd.web.console.routing import OWN_ADDRESS, page_router
from awmd.web.gate import Gate

router = page_router()


@router.get("/login")
async def login_page(request: Request, next: str = "/") -> Response:
    if request.app.state.services.gate.is_open:
        return _onward(next)
    return render(request, "login.html", next=next, problem=None)


@router.post("/login")
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    gate: Gate = request.app.state.services.gate
    found = gate.find(token.strip())
    if not found:
        return render(request, "login.html", 401, next=next, problem="That token is unknown or revoked.")
    if not found.grants("read"):
        problem = "That token cannot use the console, which needs the scope read or operate."
        return render(request, "login.html", 403, next=next, problem=problem)
    request.state.session.sign_in(token.strip())
    return _onward(next)


@router.post("/logout")
async def sign_out(request: Request) -> Response:
    request.state.session.sign_out()
    return _onward("/login")


def _onward(address: str) -> Response:
    return RedirectResponse(address if OWN_ADDRESS.fullmatch(address) else "/", 303)
