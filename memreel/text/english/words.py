"""English words by what they tell about a sentence. Each set holds stems, as `terms` gives them."""

from memreel.text.english.terms import terms

_COURTESIES = """
    hi hello hey hiya bye goodbye thanks thank thx welcome please sorry congrats congratulations
    cheers ok okay yes yeah yep yup nope nah sure oh ah aw aww wow woah whoa ugh hmm um haha lol
    omg yay right alright anyway totally definitely absolutely exactly indeed agree true
    good great nice cool awesome amazing wonderful fantastic lovely incredible excellent perfect
    fine glad appreciate luck sound worries problem
"""
_PADDING = "well really super much lot look hear see talk chat got soon later again"
_MOODS = """
    beautiful best better bad terrible awful fun funny interesting exciting happy proud grateful
    thankful lucky special important tough hard easy inspiring helpful hope wish feel felt
    weather rain rainy sunny cloudy cold hot outside traffic late tired sleepy bored hungry busy
    today tonight
"""
_LIGHT = """
    quite pretty many more most all always still even ever never now back only other another
    same every everything something anything nothing someone everyone thing stuff way kind sort
    bit one time moment life people world day morning night idea sense
    get go going gone gonna wanna make made take took keep let come seem know think
    mean say tell give need want try help like wait together through around down
    don didn doesn isn aren wasn haven couldn wouldn
"""

PLEASANTRIES = frozenset(terms(_COURTESIES + _PADDING))
"""Greetings, thanks and applause. A sentence of nothing else is filler."""

SMALL_TALK = frozenset(terms(_COURTESIES + _MOODS))
"""A sentence with one of these is likely to be about the moment."""

VAGUE = PLEASANTRIES | SMALL_TALK | frozenset(terms(_LIGHT))
"""The words that fill any chat, and so tell one conversation from no other."""

OF_A_DAY = frozenset(
    terms(
        """
        january february march april may june july august september october november december
        monday tuesday wednesday thursday friday saturday sunday yesterday today last ago
        day week weekend month year happen discuss mention say said tell told ask anything
        """
    )
)
"""A question in only these words asks what was said at some time, on any subject."""

MILESTONES = frozenset(
    terms(
        """
        allergy allergic intolerant intolerance diagnosed diagnosis medication prescribed surgery
        asthma diabetes diabetic epilepsy disabled pregnant sober vegan vegetarian halal kosher
        born birthday anniversary married divorced widowed died retired fired hired graduated
        """
    )
)
"""Health, diet and the turns of a life. They matter in whatever tone they are said."""

SPARE_WORDS = frozenset(
    """
    a an the this that some such i i'm i’m i've i’ve me it it's it’s that's that’s there's here's
    am is are be being have has and of to so just really very pretty quite super totally
    definitely actually basically honestly absolutely also too even oh wow yeah hey anyway
    """.split()  # noqa: SIM905
)
"""A line can do without these, and still say who did what, when, and whether."""
