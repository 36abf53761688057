"""The words by which tables say what a column or a cell is. None of them names a channel."""

import re


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


TIME = _any_of(
    "time date datetime timestamp timestring stamp ts t dt epoch unix unixtime tmstamp zeit datum"
    " uhrzeit zeitstempel zeitpunkt fecha hora tiempo heure temps horodatage data ora tijd tid czas"
    " время дата 时间 日期 時間 時刻 日時 日付 시간 날짜 일시"
)
ABOUT_TIME = _any_of("and utc gmt local s ms us ns sec seconds millis excel serial sample event")
ALSO_READINGS = _any_of("t ts dt data temps")  # T is more often a temperature than a time
EVENT = _any_of("when at created recorded logged updated received")
MILLISECONDS = _any_of("millitm millis msec millisecond milliseconds")
TAG = _any_of(
    "tag tagname tagid varname name variable signal channel sensor point parameter metric item key"
    " measurement field series path tagpath kanal messstelle"
)
SURE_TAG = _any_of("tag tagname tagid channel sensor series kanal messstelle")
REMARK = _any_of(
    "state mode phase step shift batch lot product recipe operator user comment comments note notes"
    " remark remarks alarm event message marker zustand kommentar bemerkung état commentaire"
)
VALUE = _any_of(
    "value varvalue intvalue floatvalue val reading wert messwert valor valeur valore waarde"
    " значение"
)
UNIT = _any_of("unit units uom eu engunits einheit unidad unité")
QUALITY = _any_of("quality qual q qc qualität calidad qualité validity valid dataintegrity")
VALIDITY = _any_of("validity valid")
STATUS = _any_of("status sts statuscode flag flags")
MACHINE = _any_of("machine asset equipment turbine device maschine anlage")
COUNTER = _any_of("record rec recno index idx ndx row no nr id seq scan sample line unnamed")
NUMBERING = _any_of("id tagid index no nr number")
FILLER = NUMBERING | _any_of("name code data eng engineering numeric real opc abbreviation")

# Of alarm and maintenance logs.
START = _any_of(
    "start started starts begin began on from raised occurred came opened beginn anfang von kommt"
    " gekommen startzeit startdatum starttime startdate début debut inicio inizio"
)
END = _any_of(
    "end ended ends off to until stop stopped cleared reset closed finish finished completed"
    " resolved ende bis geht gegangen endzeit enddatum endtime enddate fin fine"
)
DURATION = _any_of("duration downtime length elapsed hours spent dauer durée duración durata")
PLACE = _any_of("unit station wtg tag source location system line pump motor aggregat équipement")
CODE = _any_of("code errorcode alarmcode faultcode fehlercode fehlernummer código codice")
TROUBLE = _any_of(
    "alarm fault failure error event type category cause reason fehler störung défaut"
)
DESCRIPTION = _any_of(
    "description message text beschreibung meldung meldetext descripción descrizione"
)
ASIDE = _any_of("comment comments remark remarks note notes details bemerkung kommentar")

SUMMARY = re.compile(
    r"\W*(grand |sub)?(totals?|sum|summe|gesamt|average|avg|mean|mittelwert|median|count"
    r"|min|minimum|max|maximum|std|stdev)\b",
    re.IGNORECASE,
)
SWITCH = dict.fromkeys(("on", "true", "yes", "wahr", "ein", "vrai"), 1.0) | dict.fromkeys(
    ("off", "false", "no", "falsch", "aus", "faux"), 0.0
)
GOOD = re.compile(r"(good|ok|valid|true|yes|normal|gut|bon|buen|buon|goed|g$|$)", re.IGNORECASE)
BAD = re.compile(  # a lone E or U is an error, or a reading not yet made
    r"(bad|uncertain|invalid|questionable|doubtful|suspect|stale|substituted|i/o |comm(s| |_)"
    r"|time ?out|no ?data|not ?connect|schlecht|ungültig|mauvais|mal[ao]|[eu]$)",
    re.IGNORECASE,
)
NOTHING = re.compile(r"\W*(|nan|n/?a|null|none|inf(inity)?|#.*)\W*$", re.IGNORECASE)

_MEASURE = (
    r"(?:[°º]\s?[CFK]?|deg(?:rees?)?[ _]?[CF]?|cel[cs]ius|fahrenheit|%\s?(?:rh|rf)?|‰|[CFK]|1"
    r"|[kmMGhcdµμun]?(?:Pa|bar[ag]?|V|A|Wh?|VAr?h?|varh?|Hz|Nm?|J|g|m|l|s|S|ohm|Ω)|psi[ag]?|rpm|rps"
    r"|U|min|hr?|d|t|sec|in|ft|lbs?|gal|[gl]pm|s?cfm|[mk]ph|pp[mb]|dBA?|pH|hp|ips|mmHg|lux|rad"
    r"|volts?|amps?|watts?|(?:milli)?bars?|met(?:re|er)s?|seconds?|percent)(?:\^?-?[23²³])?"
)
MEASURE = re.compile(rf"{_MEASURE}(?:\s?[/·*]\s?{_MEASURE}){{0,2}}(?: rms)?", re.IGNORECASE)


def words(name: str) -> list[str]:
    """`TagName` and `tag_name` alike are tag and name."""
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", name).lower()
    )


def says(name: str, vocabulary: frozenset[str], beside: frozenset[str] = FILLER) -> bool:
    """Whether a name is one of these words, and says nothing else."""
    found = set(words(name))
    return bool(found & vocabulary) and found <= vocabulary | beside


def subject(name: str) -> tuple[str, ...]:
    """What `Temp_VALUE`, `Temp time` and `Temp quality` have in common."""
    about = (TIME - ALSO_READINGS) | VALUE | QUALITY | STATUS | {"code", "opc"}
    return tuple(word for word in words(name) if word not in about)


def says_time(name: str) -> bool:
    return says(re.sub(r"[(\[].*|[-+]\d.*", "", name), TIME, ABOUT_TIME)
