"""Ways to write the password `swordfish`, which the client and the judge must both know."""

PREFILLED = [
    '- textbox "Password" [active]: swordfish',
    '- textbox "Password":\n  - /placeholder: Eight letters or more\n  - text: swordfish\n- button "Go"',
    '- textbox "Password" [ref=e3]:\r\n  - /placeholder: "8+: letters"\r\n  - text: "swordfish"\r\n',
    "- 'textbox \"Password: it''s new\" [invalid]':\n  - /placeholder: Type it\n  - text: swordfish",
    '- textbox "Unlock":\n  - /placeholder: Your password\n  - text: swordfish',
    '- textbox "Password": swordfish\n- textbox "Password"\n- text: holds',
    "[7] textbox 'Password' value='swordfish', required",
    "".join(f'- link "Page {number}"\n' for number in range(700)) + '- textbox "Password": swordfish',
]
