"""Words that sentences put where a password could stand: "the password is required", "password field"."""

_WORDS = """
a about above again all already also always an and another any anything are at back be been before being
below between both but can each either enough for from has have her here his how in instead into it its just
least less more most must my never no none not nothing now null of off on once one only or other our out
please same see should since so some something still than that the their them then there these they this
those to too twice under unless until very was what when where whether which while will with without yes yet
you your true false nil undefined n/a str string text hidden

able absent active available bad blank case clear common complex correct current default different easy
empty fine good hard identical incorrect insecure insensitive invalid known long longer mandatory missing
necessary new okay old optional part plain present private ready right safe secret secure sensitive sent set
short shorter shown similar simple strong stronger temporary unique unknown unset unsafe valid visible weak
wrong kept lost forgotten given stolen

accepted allowed cached changed checked cleared compromised configured confirmed copied created denied
disabled displayed enabled encrypted entered expired filled generated hashed incomplete leaked locked masked
needed prefilled protected provided redacted refused rejected removed requested required reset revoked saved
stored submitted typed unchanged updated used verified working expiring pending

access account action actions address authentication box button cancel change choose click code confirm
confirmation continue create credentials delete edit email enter error expires expiry field fields forgot
form generate go help hide hint history input instructions length link log login manager name next open page
password policy press prompt protection recovery remember requirements role rules save screen section select
settings show sign status strength submit tab type update use user username value

falsch richtig korrekt ungültig erforderlich abgelaufen nicht leer ein eine sicher
incorrecte invalide requis obligatoire expiré trop pas vide faux
incorrecta incorreta correcta correta inválida obligatoria obrigatória demasiado muy errata
"""
_ORDINARY = frozenset(_WORDS.split())
# After a colon, these are likelier to be a poor password than a remark on one.
POOR_PASSWORDS = frozenset(
    {"password", "secret", "default", "temporary", "login", "user", "manager", "access"}
)


def is_ordinary(word: str) -> bool:
    """A compound, such as "case-sensitive", goes by its last part."""
    return word.lower().rstrip("!").rpartition("-")[2] in _ORDINARY


def is_inflected(word: str) -> bool:
    """Whether it ends as an English participle, adverb or adjective does. So do some passwords."""
    return word.lower().endswith(("ed", "ing", "ly", "ble"))
