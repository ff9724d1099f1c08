"""Which rows a query may return."""

from memreel.events.query import Query
from memreel.projections.index import Index, Mask, Standing
from memreel.projections.tags import tags_asked

WORKING_SET = Standing.ACTIVE | Standing.SUPERSEDED | Standing.WAITING
DEEP = WORKING_SET | Standing.FADED | Standing.SUMMARISED


def in_scope(index: Index, query: Query) -> Mask:
    traits, filters = index.traits, query.filters
    wanted = index.having(DEEP if query.deep else WORKING_SET)
    for tag in tags_asked(filters):
        wanted &= index.among(index.tags.holding(tag))
    if filters.since:
        wanted &= traits.at >= filters.since.timestamp()
    if filters.until:
        # A merged memory was said from `valid_from` to `at`.
        wanted &= traits.valid_from < filters.until.timestamp()
    if filters.valid_at:
        moment = filters.valid_at.timestamp()
        wanted &= (traits.valid_from <= moment) & (moment < traits.valid_until)
    return wanted
