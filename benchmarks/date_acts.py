"""Logged acts as DATE speech acts, from the data sets' own definitions of their acts.

The first speech act is the one that a prompt must have; the others may come with it.
"""

DSTC2 = {
    "welcomemsg": ("opening_closing", "instruction", "request_info"),
    "bye": ("opening_closing",),
    "request": ("request_info",),
    "select": ("request_info",),
    "reqmore": ("offer",),
    "expl-conf": ("explicit_confirm",),
    "confirm-domain": ("explicit_confirm",),
    "impl-conf": ("implicit_confirm",),
    "offer": ("present_info",),  # It names a venue, and offers no action.
    "inform": ("present_info",),
    "canthelp": ("apology", "present_info"),
    "canthelp.exception": ("apology", "present_info"),
    "canthelp.missing_slot_value": ("apology", "present_info"),
    "repeat": ("apology", "instruction"),
}

SGD = {
    "REQUEST": "request_info",
    "CONFIRM": "explicit_confirm",
    "INFORM": "present_info",
    "INFORM_COUNT": "present_info",
    "OFFER": "present_info",
    "OFFER_INTENT": "offer",
    "REQ_MORE": "offer",
    "NOTIFY_SUCCESS": "acknowledgment",
    "NOTIFY_FAILURE": "apology",
    "GOODBYE": "opening_closing",
}
