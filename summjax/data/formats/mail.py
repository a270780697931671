"""What the sender of an e-mail wrote or forwarded, without headers, signature and quoted history."""

import re
from typing import Any

from summjax.data.files import PathLike, decoded
from summjax.data.formats.html import paragraphs, parse_html

_MOST_LAYERS = 10
_FORWARD_SUBJECT = re.compile(r"\s*(?:\[[^]]*\]\s*)?(?:fwd?|wg|tr|rv|enc|转发)\s*[:：]", re.IGNORECASE)
_FORWARD_MARK = re.compile(r"^(?:-+ ?|Begin )forwarded message", re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(r"^(?:(?=.*@).*[:：]\n{1,2})?(?:>.*\n?)+", re.MULTILINE)
_GREETING = re.compile(
    r"\A(?:Hi|Hello|Hey|Dear|Good \w+|Hallo|Liebe|Sehr|Bonjour|Hola)\b(?: [\w.'’-]+){0,4}[,:!]? *\n", re.I
)
_SIGNATURE = re.compile(
    r"^(?:-- |Sent from (?:my|Mail for|Outlook) .{,40}|Get Outlook for .*)$", re.MULTILINE
)
_SIGN_OFF = re.compile(
    r"^(?:--|(?:(?:thanks (?:and|&)|with) )?(?:best |kind |warm |many )?(?:regards|wishes|thanks)(?: again)?"
    r"|thank you|best|cheers|all the best|(?:yours )?(?:sincerely|faithfully|truly)"
    r"|(?:\w+ ){,2}grü(?:ß|ss)en?|cordialement|saludos)(?:[,.!]|, (?-i:[A-Z])\w+)? *$",
    re.IGNORECASE | re.MULTILINE,
)
_DISCLAIMER = re.compile(
    r"^(?:confidentiality notice|disclaimer:"
    r"|this (?:e-?mail|message) (?:and any|(?:is|may) \D{,20}confidential))",
    re.IGNORECASE | re.MULTILINE,
)
_NAME = re.compile(r"\n+(?:[A-ZÀ-Þ][\w.'’-]*+ ?){1,4}(?<![a-z]{3}\.)(?:[,|].*)?$", re.MULTILINE)
_CONTACT = re.compile(r"@|www\.|://| \| |\d[\d ()-]{7}\d")
_SENTENCE = re.compile(r"(?:\b[a-z]+ ){2}\w+[.?!](?:\s|$)")


def read_mail(data: bytes, path: PathLike, encoding: str | None) -> str:
    """`encoding` holds for the parts that declare none."""
    import email.policy

    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    enclosed = [part.get_content() for part in message.walk() if part.get_content_type() == "message/rfc822"]
    texts = []
    for each in [message, *enclosed]:
        body = _body(each, path, encoding)
        texts += _messages(body, str(each["subject"]))
    return "\n\n".join(filter(None, map(_unsigned, texts)))


def _body(message: Any, path: PathLike, encoding: str | None) -> str:
    from w3lib.encoding import resolve_encoding

    for part in filter(None, map(message.get_body, [["plain"], ["html"]])):
        declared = part.get_content_charset("us-ascii")
        charset = encoding if declared == "us-ascii" else resolve_encoding(declared) or encoding
        text = decoded(part.get_payload(decode=True), path, charset)
        if part.get_content_subtype() == "html":
            text = _as_plain_text(parse_html(text))
        elif str(part.get_param("format")).lower() == "flowed":
            space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?m)^(?!>|-- $)(.+) \n", rf"\1{space}", text)
        if text.strip():
            return "\n".join(line if line == "-- " else line.rstrip() for line in text.strip().splitlines())
    return ""


def _as_plain_text(tree: Any) -> str:
    """With the marks that the same mail would have as plain text."""
    for signature in tree.xpath("//*[contains(@class, 'signature') or contains(@id, 'ignature')]"):
        signature.clear(keep_tail=True)
    for quote in tree.xpath("//blockquote[@type='cite' or @class='gmail_quote'][not(ancestor::blockquote)]"):
        lines = paragraphs(quote).splitlines()
        quote.clear(keep_tail=True)
        quote.text = "\u2028".join(f"> {line}" for line in lines)
    return paragraphs(tree)


def _messages(text: str, subject: str) -> list[str]:
    """The newest message and, as long as each forwards another, that one too."""
    import quotequail

    texts = []
    for _ in range(_MOST_LAYERS):
        parts = quotequail.unwrap(text) or {}
        if parts.get("type") == "quote":
            text = _QUOTED.sub("\n", text)
            continue
        if parts.get("type") == "reply" and (_QUOTED.search(text) or re.search(r"\d", parts.get("date", ""))):
            text = f"{parts.get('text_top', '')}\n\n{parts.get('text_bottom', '')}"  # Answers between quotes.
            continue
        if parts.get("type") != "forward" or "from" not in parts:  # Lines such as "Date:" may be its own.
            break
        texts.append(parts.get("text_top", ""))
        # Outlook sets off a quoted message just as it does a forwarded one.
        if not _FORWARD_SUBJECT.match(subject) and not _FORWARD_MARK.search(text, 0, len(texts[-1]) + 100):
            return texts
        text, subject = parts.get("text", ""), parts.get("subject", "")
    return [*texts, text]


def _unsigned(text: str) -> str:
    text = _SIGNATURE.split(_QUOTED.sub("\n", text), maxsplit=1)[0].strip()
    if notice := _DISCLAIMER.search(text, 1):
        text = text[: notice.start()]
    # A "Thanks!" ends the message if a name follows it, or at least no sentence.
    last_sentence = max((found.end() for found in _SENTENCE.finditer(text)), default=0)
    for sign_off in _SIGN_OFF.finditer(text, 1):
        if sign_off.start() >= last_sentence or _NAME.match(text, sign_off.end()):
            text = text[: sign_off.start()]
            break
    body, _, end = text.strip().rpartition("\n\n")
    is_card = len(body) + 2 >= last_sentence > 0 and _NAME.match(f"\n{end}") and _CONTACT.search(end)
    return re.sub(r"\n{3,}", "\n\n", _GREETING.sub("", body if is_card else text).strip())
