"""The indices. Each takes a block of people and the sample that they are judged against, and returns named columns."""

from heedful.screening.indices.consistency import antonyms, even_odd, synonyms
from heedful.screening.indices.effort import failed_checks, time_per_item
from heedful.screening.indices.sameness import irv, irv_parts, long_string, long_string_by_scale, same_option_share
from heedful.screening.indices.typicality import mahalanobis, person_total
from heedful.screening.sample import Measure

MEASURES: tuple[Measure, ...] = (
    time_per_item,
    long_string,
    long_string_by_scale,
    same_option_share,
    mahalanobis,
    irv,
    irv_parts,
    even_odd,
    synonyms,
    antonyms,
    person_total,
    failed_checks,
)

# These depend on who else is in the sample, so a hurdle measures them again among those who reach it.
RELATIVE: dict[str, Measure] = {one.__name__: one for one in (mahalanobis, synonyms, antonyms, person_total)}
