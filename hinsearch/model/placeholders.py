"""What programs and people write where they have no value, such as NA."""

import re

# Python and Arrow both read this pattern.
PLACEHOLDER = (
    r"^(NA|#?[Nn]/[Aa]|n\.a\.|N\.A\.|NaN|nan|NaT|<NA>|NULL|[Nn]ull|NONE|[Nn]one|\\N|-{1,3}|[–—?]|\?\?+"
    r"|(?i:unknown|undefined|not (available|specified|given|applicable)|\[?anonymous\]?|[\[(]no .*[\])]))$"
)

is_placeholder = re.compile(PLACEHOLDER).match
