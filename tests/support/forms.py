"""Read a form from a page as a browser submits it."""

import re
from html.parser import HTMLParser


class FormParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms = []
        self.select_name = self.textarea_name = None

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, input_type = attributes.get("name"), attributes.get("type")
        if tag == "form":
            self.forms.append({})
        elif tag == "input" and name and input_type != "submit" and self.forms:
            values = self.forms[-1].setdefault(name, [])
            if input_type != "checkbox":
                values.append(attributes.get("value", ""))
            elif "checked" in attributes:
                values.append(attributes.get("value", "on"))
        elif tag == "select":
            self.select_name, self.is_multiple = name, "multiple" in attributes
            self.forms[-1][name] = []
        elif tag == "option":
            values = self.forms[-1][self.select_name]
            if not self.is_multiple and (not values or "selected" in attributes):
                values[:] = [attributes["value"]]
            elif "selected" in attributes:
                values.append(attributes["value"])
        elif tag == "textarea":
            self.textarea_name = name

    def handle_data(self, data):
        if self.textarea_name:
            self.forms[-1][self.textarea_name] = [re.sub(r"\r\n?|\n", "\r\n", data.removeprefix("\n"))]
            self.textarea_name = None


def parse_form(response, field_name):
    """Return {name: [values]} for the form in `response` that has a control named `field_name`."""
    parser = FormParser()
    parser.feed(response.text)
    return next(form for form in parser.forms if field_name in form)
