"""Where an error comes from, as far as its text tells. The trials must meet every origin."""

import re

from twins import Outcome

ORIGINS = {
    "division in the source": "^22012 ",
    "cast in the source": '^22P02 .*integer: "uncastable',
    "assignment cast": "^22001 ",
    "domain": "^23514 value for domain",
    "COPY's parser": "^(22P04|22021) ",
    "NOT NULL": "^23502 ",
    "CHECK": "^23514 new row .* check constraint",
    "generated column": "^22003 value out of range: overflow",
    "routing": "^23514 no partition",
    "exhausted sequence": "^2200H ",
    "id beyond its column": "^22003 (smallint|integer) out of range",
    "oversize row": "^54000 row is too big",
    "oversize entry": "^54000 index row",
    "index expression": "^2201F ",
    "view's check option": "^44000 ",
    "row security": "^42501 new row violates",
    "trigger WHEN": "^2201E ",
    "RETURNING": '^22P02 .*integer: "unreturnable',
    "a row changed twice": "^21000 ",
    "duplicate": "^23505 ",
    "exclusion": "^23P01 ",
    "foreign key": "^23503 ",
}


def origins_of(outcome: Outcome) -> list[str]:
    text = f"{outcome.sqlstate} {outcome.message[0]}" if outcome.sqlstate else ""
    return [name for name, pattern in ORIGINS.items() if re.search(pattern, text)]
