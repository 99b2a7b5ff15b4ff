"""The forms that only the dashboard has. The others are in the app that they change."""

from django import forms

from coral_board.text import printable
from core import limits
from core.text import validate_body


class TextField(forms.CharField):
    """Free text as it was typed. Browsers send each line break as CR LF."""

    def __init__(self, required: bool = True) -> None:
        super().__init__(required=required, strip=False, validators=[validate_body])

    def to_python(self, value: object) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class IdField(forms.IntegerField):
    def __init__(self) -> None:
        super().__init__(required=False, min_value=1, max_value=limits.LARGEST_ID)


class FeedQuery(forms.Form):
    upto = IdField()
    at = IdField()
    q = forms.CharField(required=False, max_length=limits.TITLE_CHARACTERS)


class PageQuery(forms.Form):
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


class PostForm(forms.Form):
    content = TextField(required=False)
    reply_to = IdField()
    ask = forms.BooleanField(required=False)
    quiet = forms.BooleanField(required=False)

    def clean_content(self) -> str:
        if not printable(self.cleaned_data["content"]).strip():
            raise forms.ValidationError("Write a message first.")
        return self.cleaned_data["content"]


class KeystrokesForm(forms.Form):
    screen_digest = forms.CharField(required=False)
    text = TextField(required=False)
    key = forms.CharField(required=False)
