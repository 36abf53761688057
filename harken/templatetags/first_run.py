from django import template

from plant import first_admin

register = template.Library()
register.simple_tag(first_admin.is_awaited, name="awaits_first_admin")
