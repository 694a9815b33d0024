"""Refusals, named as the requester API names them."""


class ApiError(Exception):
    """A refused call. boto3 shows `kind` as the error's code."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class ParameterError(ApiError):
    def __init__(self, parameter: str, problem: str) -> None:
        message = f"{problem}. The value is not valid for the parameter {parameter}."
        super().__init__("ParameterValidationError", message)


class RequestError(ApiError):
    """A well-formed call that the state of the marketplace does not allow."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__("RequestError", message)
        self.code = f"AWS.MechanicalTurk.{code}"
