from contextlib import contextmanager
from xml.sax.saxutils import escape

import pytest
from botocore.exceptions import ClientError

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
DAY = 86_400
TERMS = {
    "Title": "Rate a call",
    "Description": "Read a call to a bus line and answer five questions.",
    "Reward": "0.50",
    "AssignmentDurationInSeconds": 600,
}


def question(url="http://127.0.0.1:1/task?batch=7&x=y"):
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{escape(url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
    )


@contextmanager
def refused(code, message=""):
    with pytest.raises(ClientError) as caught:
        yield
    reply = caught.value.response
    assert reply["ResponseMetadata"]["HTTPStatusCode"] == 400
    if "TurkErrorCode" in reply:
        assert reply["Error"]["Code"] == "RequestError"
        assert reply["TurkErrorCode"] == f"AWS.MechanicalTurk.{code}"
    else:
        assert reply["Error"]["Code"] == code
    assert message in reply["Error"]["Message"]
