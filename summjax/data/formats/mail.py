"""What the sender of an e-mail wrote or forwarded, without headers, signature and quoted history."""

import re
from typing import Any

from summjax.data.files import PathLike, decoded
from summjax.data.formats.html import paragraphs, parse_html

# Patterns, which `re` compiles when the first mail is read.
_ATTRIBUTION = (
    r"(?:On|Am|Le|El|Em|Il|Op|Den) (?=.{,40}\d)(?:.{,200}\n)??.{,200}"
    r"\b(?:wrote|a écrit|escribió|escreveu|ha scritto|(?:schrieb|schreef|skrev) .{,99}) ?:$"
)
_QUOTED = rf"(?m)^(?:(?:{_ATTRIBUTION}|(?=.*(?:@|wrote:$)).*[:：])\n++)?>(?![=\d]).*(?:\n>.*)*+"
_FROM = r"(?:From|Von|De|Da|Van|Från|От|发件人)"
_SUBJECT = r"(?:Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Ämne|Тема|主题)"
_HEADER = rf"(?:{_SUBJECT}|Sent|Dat[eau]m?|To|Cc|Reply-To|Gesendet|An|Envoyé|À|Enviado.{{,3}}|Fecha|Para)"
_EARLIER_MESSAGE = (
    rf"(?m)^(?P<mark>(?:-{{3,}} ?(?i:original|forwarded) [\w ]{{,20}}-{{3,}}|Begin forwarded message:)\n++)?"
    rf"(?:(?:[-_]{{5}}.*\n++)?\*?{_FROM} ?[:：](?=.*@|(?:.*\n++){{1,6}}\*?{_SUBJECT} ?[:：]).*\n"
    rf"(?:\n?\*?{_HEADER} ?[:：].*\n|.*(?:@|[:：]).*\n)++|{_ATTRIBUTION}|(?(mark)|(?!)))"
)
_FORWARD_SUBJECT = r"(?:\[[^]]*\] *)?(?i:fwd?|wg|tr|rv|enc|转发) ?[:：]"
_GREETING = (
    r"(?i)\A(?:Hi|Hello|Hey|Dear|Good (?:morning|afternoon|evening)|Hallo|Liebe|Sehr geehrte|Bonjour|Hola)"
    r"r?(?: [\w.'’-]+){0,4}[,:!]? *\n"
)
_FOOTER = (
    r"(?im)(?<=\n)(?:-- $|--\n(?=.)|_{20,}\n.* mailing list$|Sent from (?:my|Mail for|Outlook) .{,40}$"
    r"|Get Outlook for |confidentiality notice|disclaimer:"
    r"|this (?:e-?mail|message) (?:and any|(?:is|may) \D{,20}confidential))"
)
_SIGN_OFF = (
    r"(?im)(?<=\n)(?:--|(?:(?:thanks (?:and|&)|with) )?(?:best |kind |warm |many )?(?:regards|wishes|thanks)"
    r"(?: again)?|thank you|best|cheers|all the best|(?:yours )?(?:sincerely|faithfully|truly)"
    r"|(?:\w+ ){,2}grü(?:ß|ss)en?|cordialement|saludos)(?:[,.!]|, (?-i:[A-Z])\w+)?$"
)
_NAME = r"\n+(?:[A-ZÀ-Þ][\w.'’-]*+ ?){1,4}(?<![a-z]{3}\.)(?:[,|].*)?(?!.)"
_CONTACT = r"@|www\.|://| \| |\d[\d ()-]{7}\d"
_SENTENCE = r"(?:\b[a-z]+ ){2}\w+[.?!](?:\s|$)"


def read_mail(data: bytes, path: PathLike, encoding: str | None) -> str:
    """`encoding` holds for the parts that declare none."""
    import email.policy

    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    attached = [part.get_content() for part in message.walk() if part.get_content_type() == "message/rfc822"]
    texts = (
        _unsigned(text, str(each["from"]))
        for each in [message, *attached]
        for text in _messages(_body(each, path, encoding), str(each["subject"]))
    )
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(filter(None, texts)))


def _body(message: Any, path: PathLike, encoding: str | None) -> str:
    from w3lib.encoding import resolve_encoding

    for kind in ("plain", "html"):
        if (part := message.get_body([kind])) is None:
            continue
        declared = part.get_content_charset("us-ascii")
        charset = encoding if declared == "us-ascii" else resolve_encoding(declared) or encoding
        text = decoded(part.get_payload(decode=True), path, charset)
        if kind == "html":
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
    own, mark, forwarded = text.partition("Begin forwarded message:\n")  # Apple Mail quotes what it forwards.
    text = re.sub(_QUOTED, "\n", own + mark + re.sub(r"(?m)^> ?", "", forwarded)) + "\n"
    texts, start, forwards = [], 0, re.match(_FORWARD_SUBJECT, subject)
    for headers in re.finditer(_EARLIER_MESSAGE, text):
        texts.append(text[start : headers.start()])
        # Outlook sets off a quoted message just as it does a forwarded one.
        if not forwards and "forwarded" not in (headers["mark"] or "").lower():
            return texts
        start, forwards = headers.end(), re.search(rf"{_SUBJECT} ?[:：]\*? ?{_FORWARD_SUBJECT}", headers[0])
    return [*texts, text[start:]]


def _unsigned(text: str, sender: str) -> str:
    text, *postscript = re.split(r"\n(?=P\.?S\b)", re.split(_FOOTER, text, maxsplit=1)[0].strip(), maxsplit=1)
    last_sentence = max((found.end() for found in re.finditer(_SENTENCE, text)), default=0)
    # A "Thanks!" ends the message if a name follows it, or at least no sentence.
    for sign_off in re.finditer(_SIGN_OFF, text):
        if sign_off.start() >= last_sentence or re.compile(_NAME).match(text, sign_off.end()):
            text = text[: sign_off.start()]
            break
    body, _, end = text.strip().rpartition("\n\n")
    name = re.match(rf"(?:\n.{{,20}},(?=\n))?({_NAME})", f"\n{end}")
    is_card = name and (re.search(_CONTACT, end) or name[1].split()[0] in re.findall(r"\w+", sender))
    if is_card and len(body) + 2 >= last_sentence > 0 and not body.endswith(":"):
        text = body
    return "\n\n".join([re.sub(_GREETING, "", text).strip(), *postscript])
