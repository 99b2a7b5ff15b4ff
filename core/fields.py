"""Serializer fields that carry Coral's limits."""

from typing import Any

from rest_framework import serializers

from coral_board.text import printable
from core import limits
from core.text import validate_body, validate_name


class NameField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.validators.append(validate_name)


class BodyField(serializers.CharField):
    """Free text, kept exactly as it was sent."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, **kwargs)
        self.validators.append(validate_body)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if not self.allow_blank and not printable(text).strip():
            self.fail("blank")
        return text


class IdField(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=limits.LARGEST_ID, **kwargs)


class LimitField(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=limits.PAGE_SIZE, **kwargs)
