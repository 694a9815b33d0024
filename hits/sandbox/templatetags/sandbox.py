from decimal import Decimal

from django import template

register = template.Library()


@register.filter
def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}"


@register.filter
def duration(seconds: int) -> str:
    """Rounded down, so that a worker never has less time than it says."""
    for unit, size in (("days", 86_400), ("hours", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return f"{seconds} s"
