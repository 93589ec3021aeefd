"""The kinds of value that settings take, each with the words in which a mistake is explained."""

from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)


def must_be(description: str) -> WrapValidator:
    def explained(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(f"must be {description}, not '{value}'") from None

    return WrapValidator(explained)


Whole = Annotated[int, Field(strict=True, ge=0, lt=2**31), must_be("a whole number from 0")]
Count = Annotated[int, Field(strict=True, ge=1, lt=2**31), must_be("a whole number from 1")]
Several = Annotated[int, Field(strict=True, ge=2, lt=2**31), must_be("a whole number from 2")]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), must_be("0 or more")]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), must_be("a number above 0")]
Name = Annotated[str, BeforeValidator(str)]
"""Text that may look like a number, as an account's name often does."""
Cell = Annotated[StrictInt | StrictFloat | StrictStr | None, must_be("a number or text")]
