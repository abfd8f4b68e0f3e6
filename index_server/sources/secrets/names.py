"""Whether a name, of a column, a setting or a URL's parameter, stands for a secret, given its values."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import lru_cache

from index_server.sources.words import singular, split_words, word_set

# Words are singular here, and have no digits at their end: `md5` is "md", and `cookie` "cooky".
_FORMS = (
    "hash|hashed|digest|salt|encrypted|enc|crypt|crypted|ciphertext|md|sha|bcrypt|argon|plain|plaintext|clear"
    "|cleartext|text|value|string|raw|hex|base|old|new|confirm|confirmation|key|v|prod|production|live|dev"
)
_SECRET = re.compile(
    rf"""(
        pass(word|wd|wort|phrase|code) | pwd | pswd | passw | kennwort | motdepasse | contrase[nñ]a | senha
        | (api|secret|private|priv|access|auth|signing|encryption|session|activation|recovery)key
        | (access|refresh|auth|api|bearer|session|reset|password|remember|csrf|login)token
        | (confirmation|verification|activation|unlock|invitation)token
        | (client|api|app|otp|mfa|fa|factor|webhook|shared|consumer|token|jwt|signing|session)secret
        | (otp|mfa|2fa|twofa|factor|wallet)seed | (otp|mfa|2fa)key | (seed|recovery|mnemonic|secret)phrase
        | (pw|pass|pin|token|secret)(hash|digest|salt) | (user|login|db|hashed|smtp|ftp|admin)(pass|pw)
        | (recovery|backup|otp|reset)code | (security|secret)answer | authenticationstring | cvv
    ) ({_FORMS})* $""",
    re.VERBOSE,
)
_DOUBTFUL = re.compile(rf"\b(token|secret|salt|pass|pw|credential|cred|jwt|t?otp)( ({_FORMS}))*$")
_SERVICES = (
    "licen[sc]e|stripe|aw|azure|openai|sendgrid|mailgun|twilio|app|application|client|consumer|master|admin"
    "|webhook|hmac|ae|ssh|ssl|deploy|stream|reset|invite|write|crypto|cipher|shared|token|api"
)
_FAINT = re.compile(
    r"\b(token|secret|salt|pass|pw|credential|cred|jwt|t?otp|seed|cooky|bearer|auth|authorization|sid)\b"
    rf"|sess(ion)? ?(id|uuid|hash|data)\b|\bsession$|\b({_SERVICES})\b.*\bkey\b|\bkey ({_SERVICES})\b"
)
_OTHER_ID = word_set("id uuid by address contract fingerprint")
_ABOUT = _OTHER_ID | word_set(
    "at on date time timestamp day hour minute second age count attempt length len size limit rate policy "
    "rule strength score type kind format algorithm algo method version scheme name label title symbol "
    "description prefix status state flag enabled disabled required set expired expiry expire expiration ttl "
    "timeout lifetime change changed updated created used usage protected url uri path file scope owner "
    "user provider question"
)
"""After a secret's name, these suggest a fact about the secret."""
_NOT_THE_SECRET = re.compile(r"(has|is|use|require|need|must|show|change|num|n|total|max|min|public) ")

HINTS = (
    r"pass|pw|pswd|secret|token|key|seed|phrase|salt|cred|jwt|otp|auth(?:\b|[^o]|oriz)|sess|(?:\b|_)sid|cookie"
    "|cvv|bearer|recovery|backup|reset|security|pin.?(?:hash|digest)|kennwort|contrase|senha"
)
"""Every name that is under suspicion holds one of these."""

_TRUTH = re.compile(r"(?i)true|false|yes|no|on|off|[01tfyn]|null|none|\*+|")
_SHORT_NUMBER_OR_DATE = re.compile(r"-?\d{1,3}(\.\d+)?|\d{4}-\d\d-\d\d.*")
_MIXED = re.compile(r"(?=.*[A-Za-z])(?=.*[\d$+/=_!@#%]|.*[a-z][A-Z]|.{20})\S{6,}")
_UUID = re.compile(r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_RUN = re.compile(r"[A-Za-z\d]{12,}")
_UNSPEAKABLE = re.compile(r"\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|([a-z][A-Z]+[a-z]{0,2}){3}|^[A-Z2-7]{16,}$")
_LEAST_DIFFERENT_CHARACTERS = 7


class Suspicion(Enum):
    NONE = auto()
    FAINT = auto()
    """A `seed` or a `session_id` is a secret only if it is long and random."""
    DOUBTFUL = auto()
    """A word list has a `token` and a recipe has `salt`, but those are words and numbers."""
    LIKELY = auto()
    """`password_gmail` is a secret unless its values are like those of `password_manager`."""
    CERTAIN = auto()


@lru_cache(4096)
def suspicion_of(name: str) -> Suspicion:
    words = name_words(name)
    spelt = " ".join(words)
    if _NOT_THE_SECRET.match(spelt):
        return Suspicion.NONE
    for end in range(len(words), 0, -1):
        if _SECRET.search("".join(words[:end])):
            if end == len(words):
                return Suspicion.CERTAIN
            if _ABOUT.isdisjoint(words[end:]):
                return Suspicion.LIKELY
            return Suspicion.FAINT if _OTHER_ID.isdisjoint(words[end:]) else Suspicion.NONE
    if _DOUBTFUL.search(spelt):
        return Suspicion.DOUBTFUL
    is_faint = any(_ABOUT.isdisjoint(spelt[found.end() :].split()) for found in _FAINT.finditer(spelt))
    return Suspicion.FAINT if is_faint else Suspicion.NONE


def bears_out(suspicion: Suspicion, values: Sequence[str]) -> bool:
    """Whether these values are secrets, under a name that raises this suspicion."""
    match suspicion:
        case Suspicion.CERTAIN:
            return not mostly(_TRUTH.fullmatch, values)
        case Suspicion.LIKELY:
            is_plain = mostly(_TRUTH.fullmatch, values) or mostly(_SHORT_NUMBER_OR_DATE.fullmatch, values)
            return not is_plain and (2 * len(set(values)) > len(values) or mostly(_MIXED.fullmatch, values))
        case Suspicion.DOUBTFUL:
            return mostly(_MIXED.fullmatch, values)
        case _:
            return suspicion is Suspicion.FAINT and mostly(is_random, values)


def is_random(value: str) -> bool:
    """Whether a program drew it to be unguessable. A word, a date or a code that counts up is not."""
    runs = (run for run in _RUN.findall(value) if len(set(run)) >= _LEAST_DIFFERENT_CHARACTERS)
    is_drawn = _UUID.search(value) or any(map(_UNSPEAKABLE.search, runs))
    return bool(is_drawn) and len(value) >= 16 and " " not in value and "://" not in value


def mostly(test: Callable[[str], object], values: Sequence[str]) -> bool:
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def name_words(name: str) -> list[str]:
    return [singular(stem) for word in split_words(name) if (stem := word.rstrip("0123456789"))]
