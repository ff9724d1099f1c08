"""The English words that fill any chat, and so tell one conversation from no other."""

from memreel.text.terms import terms

PLEASANTRIES = frozenset(
    terms(
        """
        hi hello hey hiya bye goodbye thanks thank thx welcome please sorry congrats congratulations
        cheers ok okay yes yeah yep yup nope nah sure oh ah aw aww wow woah whoa ugh hmm um haha lol
        omg yay well right alright anyway totally definitely absolutely exactly indeed agree true
        good great nice cool awesome amazing wonderful fantastic lovely incredible excellent perfect
        fine glad appreciate luck really super much lot lots sound look hear see talk chat got
        worries problem soon later again
        """
    )
)
"""Greetings, thanks and applause. A sentence of nothing else is filler."""

VAGUE = PLEASANTRIES | frozenset(
    terms(
        """
        beautiful best better bad terrible awful fun funny interesting exciting happy proud grateful
        thankful lucky special important tough hard easy inspiring helpful hope wish
        quite pretty many more most all always still even ever never now back only other another
        same every everything something anything nothing someone everyone thing stuff way kind sort
        bit one time moment life people world day today tonight morning
        get go going gone gonna wanna make made take took keep let come seem feel felt know think
        mean say tell give need want try help like wait together through around down
        don didn doesn isn aren wasn haven couldn wouldn
        weather rain rainy sunny cloudy cold hot outside traffic late tired sleepy bored hungry busy
        """
    )
)
"""Also moods, light verbs and the stuff of small talk. They make a statement, but a thin one."""
