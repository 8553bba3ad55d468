"""Why a trial stopped, from the sponsor's few words."""

import re
from functools import lru_cache

EARLY_POSITIVE = "Completed, Early positive outcome"
LACK_OF_EFFICACY = "Terminated, Lack of efficacy"
UNSAFE = "Terminated, Safety/adverse effects"
POOR_ENROLMENT = "Terminated, Poor enrollment"
OTHER = "Terminated, Other"
_UNSAID, _AFTER_A_LOOK = "efficacy, without a verdict", "a look at the data, without a cause"

_WORDS = r"(?:[\w/%'-]+,? )"
_EFFECT = (
    r"(?:efficac\w*|effectiveness|effects?\b|benefits?|activity|"
    r"responses?\b(?! (?:from|to (?:recr|advert)))|responders|"
    r"improvements?|differences?|advantage|superiority|signal\b|(?:statistical )?significance|"
    r"reductions?\b(?! (?:in|of) (?:fund|staff|cost))|significant (?:change|trend)|efficiency|success rate)"
)
_GOAL = (
    r"(?:end ?-?points?|(?:primary|efficacy) (?:\w+ )?(?:outcome|objective|goal|criteri)|efficacy|hypothes|"
    r"(?:criteri\w+|requirements?|threshold) (?:to|for) (?:\w+ ){0,2}(?:proceed|continu|stage|further|expan|advanc))"
)

# Words that look like a cause and are none. They are removed in this order.
_NO_CAUSE = [
    re.compile(pattern)
    for pattern in (
        r"(?:data (?:and |& )?)?safety (?:and |data )?(?:monitoring|review|oversight)? ?(?:committee|board)",
        rf"(?:death|passing) of {_WORDS}{{0,3}}(?:investigator|pi\b|chair|researcher|director)",
        # A cause that is denied, up to the true one.
        r"(?:(?:\bnot|n't|\bneither|\bnever) (?:\w+ ){0,3}?(?:due|because|related|based|linked|driven|prompted|"
        r"result of|for(?= (?:\w+ ){0,2}(?:safety|efficacy|lack|tox|reason))|associated|motivated|"
        r"attribut\w+|connected|reflect\w*)\b|\bunrelated\b|\bindependent of)"
        r"(?:(?!\bbut\b|\brather\b|\binstead\b|, (?:due|it|the)\b)[^.;()])*",
        rf"\b(?:no|not|non|neither|nor|without|absence of)[ -]{_WORDS}{{0,4}}(?:safety|"
        rf"toxicit\w+|adverse|s?aes?\b|tolerability|"
        r"side.effects?)(?:(?:,| and| or| nor|/| and/or) ?(?:lack of )?(?:efficacy|tolerability|safety))*"
        r"(?: (?:concern|issue|signal|event|reason)s?)?(?: n?or \w+(?: \w+)?)?",
        r"\bno efficacy (?:concern|issue|reason)",
        rf"(?:safety|tolerability){_WORDS}{{0,2}} ?{_WORDS}{{0,4}}(?:was|were|"
        rf"is|are|did) (?:not|no)\b(?! accept| toler)",
        r"safety profile (?:was|is) consistent|review of safety and",
        r"(?:well|good|acceptable|favou?rable)[ -](?:tolera\w+|safety)|safety (?:profile )?(?:remain|is unchanged)",
        r"(?:evaluat|assess|determin|analy[sz]|test|measur)\w* (?:the |"
        r"of )?(?:\w+ )?(?:safety(?: and efficacy)?|efficacy)",
        # Recruitment that is halted is how a trial stops, not why.
        r"(?:enrol\w*|recruit\w*|accrual) (?:\w+ ){0,3}(?:halted|stopped|closed|suspended|terminated|discontinued|"
        r"paused|ended|on hold)|(?:halt\w*|stop\w*|clos\w+|suspend\w*|discontinu\w+|terminat\w+) (?:to |of |further )*"
        r"(?:enrol|recruit|accru)\w*",
    )
]

# The first that fits holds: what was learnt about the drug outweighs the practical reasons given beside it.
_REASONS = {
    LACK_OF_EFFICACY: (
        r"futil|ineffect|ineffica|(?:non|not)[ -](?:\w+ )?(?:effective|efficacious|beneficial|superior|significa)"
        rf"|\b(?:lack\w*|absence|insufficient|inadequate|limited|poor|low|lower|minimal|modest|little|no|loss|weak|"
        rf"missing|marginal|lackluster|"
        rf"unsatisfactory|suboptimal|inferior|disappointing) (?!of (?:fund|"
        rf"enrol|recruit|accru|patients)){_WORDS}{{0,4}}?"
        rf"(?<!side )(?<!adverse ){_EFFECT}"
        rf"|(?:\bnot|n't|neither|fail\w*|unable|inability) {_WORDS}{{0,3}}(?:meet|"
        rf"met|reach|achiev|show|demonstrat|provid|"
        rf"observ|suggest|indicat|prov|support|confirm|detect|reveal|find|warrant|"
        rf"justify)\w* {_WORDS}{{0,5}}?(?:{_GOAL}|{_EFFECT})"
        rf"|(?:{_GOAL}|{_EFFECT}) {_WORDS}{{0,5}}(?:not (?:\w+ )?(?:met|reached|achieved|shown|demonstrated|observed|"
        r"seen|detected|encouraging|sufficient|meet)|insufficient|too low|lower than|inferior)"
        rf"|(?:unlikely|not likely|(?:low|little|no) (?:\w+ )?(?:probability|likelihood|chance)) {_WORDS}{{0,8}}?"
        rf"(?:{_GOAL}|{_EFFECT}|succe|positive)"
        r"|(?:negative|disappointing|unfavou?rable|discouraging) (?:\w+ ){0,2}(?:result|"
        r"outcome|data|finding|study|trial)"
        r"|results? (?:\w+ ){0,3}negative|treatment failure|(?:not|fail\w* to) (?:improve|work\b|reduce|prolong)"
        r"|(?:results?|data|findings) (?:\w+ ){0,2}(?:disappointing|discouraging|"
        r"not (?:\w+ )?(?:favou?rable|encouraging|promising))"
        r"|(?:results?|data|findings|analysis) (?:\w+ ){0,4}(?:(?:do|does|did) ?(?:not|n't)|no longer) "
        r"(?:support|show|allow|offer|meet)"
        r"|inefficien\w+ of|negative effect|failed (?:\w+ )?(?:primary|end ?point)|virologic\w* failure"
        r"|conditional power|no (?:\w+ )?(?:significant|positive) (?:result|finding)|not (?:support|warrant|justify) "
        r"(?:the )?(?:continu|further)|worse outcome"
        r"|\binferior(?:ity)? (?:to|of)|missed (?:\w+ ){0,2}end ?point|disease progress|progressive disease"
    ),
    EARLY_POSITIVE: (
        rf"\b(?:met|meeting|achieved|reached) {_WORDS}{{0,2}}(?:primary|efficacy) (?!completion|accrual|enrol)"
        rf"|{_GOAL} {_WORDS}{{0,3}}(?:met|achieved|reached)\b"
        r"|(?:overwhelming|clear|proven|demonstrated|superior|significant|compelling) (?:\w+ ){0,2}"
        r"(?:efficacy|benefit|advantage|superiority)|(?:stop|terminat|halt|clos|end)\w* (?:early )?for "
        r"(?:efficacy|benefit|success|superiority)\b(?! reason| concern)|efficacy (?:stopping )?boundary"
        r"|(?:efficacy|benefit|advantage|superiority) (?:was |has been )?(?:demonstrated|shown|established|proven)"
        r"|early effectiveness|positive results? (?:at|in|from|of) (?:\w+ ){0,2}interim|crosse[sd] the efficacy"
        r"|positive (?:interim|efficacy)|in favou?r of (?!placebo|"
        r"(?:the )?control)\w+.* (?:arm|group|treatment)|early success"
    ),
    UNSAFE: (
        r"safety|toxic|\badverse|side.effect|tolera|\bdeaths?\b|mortality|morbidity|\b(?:s?aes?|dlts?|susar)\b|\bharm"
        r"|(?:increased|higher|excess\w*|unacceptable) (?:risk|incidence)"
        r"|liver (?:enzyme|injury|function)|transaminase|complications|(?:site|"
        r"infusion|allergic) reactions|patients? died"
    ),
    # Named without a verdict, it was found wanting. So was the benefit, if no harm is named beside it.
    _UNSAID: r"efficacy|stopping (?:rule|criteri)|risks?.{0,6}benefit|benefit.{0,6}risk|outweigh",
    POOR_ENROLMENT: (
        r"acc?ru[ae]|enr?oll?|recr[ui]|\binclusions?\b(?! criteri)|to include|(?:number|"
        r"lack) of (?:eligible )?(?:patients|subjects)"
        rf"|(?:few|no|lack of|enough|insufficient|low|find\w*|identify\w*|shortage of) {_WORDS}{{0,3}}"
        r"(?:patients?|subjects?|participa\w+|volunteers|cases|candidates)\b"
    ),
    "Terminated, Lack of funding": r"fund|financ|budget|bankrupt|\bgrant\b|insolven|money|(?:lack of|"
    r"insufficient|loss of) (?:\w+ )?(?:support|resources)",
    # Such a look seldom stops a trial for anything but futility, unless the sponsor says so.
    _AFTER_A_LOOK: (
        r"^(?!.*(?:signif|positive|in favou?r|sufficient (?:data|information)|enough data|business|strateg|priorit))"
        r".*\b(?:inter[ie]?m|intermediate|preliminary) (?:\w+ )?(?:analys[ie]s|results?|data|evaluation|findings)"
    ),
    "Terminated, Business decision - Pipeline reprioritization": (
        r"priorit|portfolio|pipeline"
        rf"|(?:development|program)\w* {_WORDS}{{0,5}}(?:discontinu|terminat|stop|halt|cancel|ceas|suspen|abandon)"
        rf"|(?:discontinu|terminat|stop|halt|ceas|abandon|not to (?:pursue|continue)|no longer)\w* {_WORDS}{{0,4}}"
        r"(?:develop|program)"
    ),
    "Terminated, Business decision - Drug strategy shift": r"strateg|development plan|landscape",
    "Terminated, Business decision - Other": (
        r"business|commercial|corporate|administrative|merger|acquisition|marketing|"
        r"contract|manufacturer.{0,20}decision|\bcompany\b"
        rf"|sponsor\S* {_WORDS}{{0,3}}(?:deci|request|withdr|terminat|clos|stop|cancel|discontinu|discretion)"
        r"|(?:by|of|per) (?:the )?(?:study )?sponsor"
    ),
}
_PATTERNS = [
    (LACK_OF_EFFICACY if reason in (_UNSAID, _AFTER_A_LOOK) else reason, re.compile(text))
    for reason, text in _REASONS.items()
]
_GOAL_IN_DOUBT = re.compile(r"\b(?:not|never|neither|lack|before|unlikely|if|would|cannot)\b|n't")
# Too few patients came for the trial to tell anything, whatever words of failure are used.
_TOO_FEW_TO_TELL = re.compile(
    r"(?:slow|poor|low|insufficient|lack of|difficult\w*) (?:\w+ ){0,2}(?:accru|enrol|recruit)"
    r".*\b(?:unable|not|unlikely|inability)\b.*\b(?:meet|reach|achieve)"
    r"|(?:enrol\w*|recruit\w*|accrual|operational) futility|futil\w+ (?:of|"
    r"in|due to) (?:\w+ ){0,3}(?:enrol|recruit|accru)"
    r"|(?:ineffective|futile) (?:enrol|recruit|accru)|(?:enrol|recruit|accru)\w* (?:\w+ ){0,2}(?:futile|not effective)"
)


@lru_cache(maxsize=1 << 16)
def stop_reason(why_stopped: str) -> str:
    """
    >>> stop_reason("Business decision, not due to any safety concerns")
    'Terminated, Business decision - Other'
    """
    text = " ".join(why_stopped.casefold().replace("’", "'").replace("~", " ").split())
    if not text:
        return "Terminated, Unknown"
    if _TOO_FEW_TO_TELL.search(text):
        return POOR_ENROLMENT
    for pattern in _NO_CAUSE:
        text = pattern.sub(";", text)
    for reason, pattern in _PATTERNS:
        if pattern.search(text) and not (reason == EARLY_POSITIVE and _GOAL_IN_DOUBT.search(text)):
            return reason
    return OTHER
