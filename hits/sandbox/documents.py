"""MTurk's two XML documents: the ExternalQuestion that comes in, the answers that go out."""

import ipaddress
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml.ElementTree import fromstring

from dialjury.site import site_url
from hits.sandbox.errors import ParameterError

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
QUESTION = "{" + SCHEMAS + "2006-07-14/ExternalQuestion.xsd}"
ANSWERS = SCHEMAS + "2005-10-01/QuestionFormAnswers.xsd"
MAX_QUESTION_BYTES = 65_535
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Question(NamedTuple):
    url: str
    frame_height: int


def read_question(xml: str) -> Question:
    try:
        root = fromstring(xml)
    except (ParseError, ValueError) as error:
        raise _refusal(f"The XML cannot be read: {error}") from error
    if root.tag != QUESTION + "ExternalQuestion":
        raise _refusal(f"The sandbox shows only an ExternalQuestion, in the namespace {QUESTION}")
    if [child.tag for child in root] != [QUESTION + "ExternalURL", QUESTION + "FrameHeight"]:
        raise _refusal("An ExternalQuestion holds an ExternalURL and then a FrameHeight")
    url, height = ((child.text or "").strip() for child in root)
    if not re.fullmatch("[0-9]{1,6}", height):
        raise _refusal("FrameHeight must be a number of pixels, or 0 to fit the window")
    return Question(url, int(height))


def check_question(xml: str) -> None:
    if len(xml.encode()) > MAX_QUESTION_BYTES:
        raise _refusal(f"A question holds at most {MAX_QUESTION_BYTES:,} bytes")
    if max(xml, default="") > "\uffff":
        raise _refusal("Four-byte characters, such as emoji, are refused")
    if not _may_be_framed(read_question(xml).url):
        raise _refusal("ExternalURL must be https://, or http:// on loopback or on this site")


def write_answers(fields: Iterable[tuple[str, str]]) -> str:
    root = Element("QuestionFormAnswers", xmlns=ANSWERS)
    for name, value in fields:
        answer = SubElement(root, "Answer")
        SubElement(answer, "QuestionIdentifier").text = NOT_IN_XML.sub("\ufffd", name)
        SubElement(answer, "FreeText").text = NOT_IN_XML.sub("\ufffd", value)
    # A parser would turn a bare carriage return into a line feed.
    body = tostring(root, encoding="us-ascii").decode().replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="ASCII"?>{body}'


def _may_be_framed(url: str) -> bool:
    try:
        parts = urlsplit(url)
        # Browsers and Python disagree on the host of an address with a backslash in it.
        if not parts.hostname or "\\" in url or parts.scheme not in ("http", "https"):
            return False
        return (
            parts.scheme == "https"
            or parts.hostname in ("localhost", urlsplit(site_url()).hostname)
            or ipaddress.ip_address(parts.hostname).is_loopback
        )
    except ValueError:
        return False


def _refusal(problem: str) -> ParameterError:
    return ParameterError("QuestionXML", problem)
