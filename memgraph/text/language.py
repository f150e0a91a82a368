"""The little that is known of any language: its function words, and the irregular and short forms of English."""

from collections.abc import Sequence

STOP_WORDS = frozenset(
    "a about after all also am an and any are as at be been before being but by can could did do does for from "
    "had has have he her hers him his how i if in into is it its me my of on or our ours s she should so some "
    "than that the their them then there these they this those to us was we were what when where which while "
    "who whom why will with would you your".split()
)
# Those of other languages, except what is also a word in English.
OTHER_STOP_WORDS = frozenset(
    """
    aber als auch auf aus bei bitte das dass dem der diese ein eine einem einen einer für haben ich ist kann mit nach
    nicht noch oder sich sind und uns vom von warum wenn werden wie wir wird wurde zu zum zur über al cómo como cuando
    de el en es esta este esto está hacer las lo los más nos para pero por porque que qué se sin sobre su sus un una
    uno au aux avec ce ces cette dans des du elle est et il je la le les ne nous ont ou pas peut pourquoi qui sont sur
    une vous été être ao da em foi na nas não pelo são uma che del della di gli nel perché più sono aan dat een het
    niet ook te voor wij wordt zijn без был бы во все да для до же за из или как мы на не но он от по почему при так
    то что это die den wer wo wann welche welcher welches um sie er gibt wurden quién cuál dónde fue quel quelle quels
    qual quando är och att det som på ikke og jest nie się bir bu için ile yang untuk dengan tidak ini itu și în că
    """.split()
)
_ONLY_ENGLISH = STOP_WORDS - frozenset(
    "a also am an as at by do for had he her i in is me of on s so to was we will".split()
)

NEGATIONS = frozenset(
    """
    no not never without non cannot t dont avoid stop disable nicht kein keine keinen nie niemals ohne pas jamais aucun
    nunca não senza niet geen nooit zonder inte aldrig ikke nem nu bez не нет ні без нельзя никогда δεν μην χωρίς değil
    yok không đừng tidak bukan jangan tanpa नहीं मत לא אין لا ليس لم لن بدون نیست 안 못
    """.split()
)
# In Chinese, Japanese, Korean and Thai, as they stand in pairs or triples of characters.
UNSPACED_NEGATIONS = "[不没沒勿别別无無禁않]|ない|ませ|ไม่"
# Opposites that no prefix makes, as it does in "unsafe" or "exclude".
_OPPOSITES = """
    on/off before/after true/false allow,permit,accept/forbid,deny,block,reject,ban,prohibit add,keep/remove,drop,delete
    more/less,fewer raise/lower higher/lower min,minimum/max,maximum first/last above/below show/hide start/stop
    public/private required,mandatory/optional faster/slower better/worse pass,succeed,work/fail always/never
"""
OPPOSITES = [[side.split(",") for side in entry.split("/")] for entry in _OPPOSITES.split()]
# Of the stop words, those that can be changed or left out without changing what a sentence claims.
EMPTY_WORDS = frozenset("a an the am is are be been being we our i my that this".split())
# All that a prompt may consist of which only keeps the conversation going.
ACKNOWLEDGEMENTS = frozenset(
    "again ahead carry continue cool done fine go going good great hello hey hi keep lgtm looks nice no nope now ok "
    "okay perfect please proceed right sounds sure thank thanks try yeah yep yes".split()
)

_IRREGULAR = """
    become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt
    fight/fought find/found fly/flew/flown forget/forgot/forgotten freeze/froze/frozen give/gave/given go/went/gone
    grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held keep/kept know/knew/known learn/learnt lose/lost
    make/made mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent
    shoot/shot shrink/shrank/shrunk sing/sang/sung sleep/slept speak/spoke/spoken spend/spent steal/stole/stolen
    stick/stuck swim/swam take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    understand/understood wake/woke/woken wear/wore/worn write/wrote/written rewrite/rewrote/rewritten child/children
    person/people index/indices analysis/analyses hypothesis/hypotheses
"""
BASE_FORMS = {form: forms[0] for forms in (entry.split("/") for entry in _IRREGULAR.split()) for form in forms[1:]}

_ABBREVIATIONS = """
    a11y/accessibility auth/authentication cert/certificate config/configuration db/database deps/dependencies
    dir/directory docs/documentation env/environment i18n/internationalization js/javascript k8s/kubernetes
    mongo/mongodb postgres/postgresql prod/production repo/repository ts/typescript
"""
# Each way round.
OTHER_SPELLING = dict(entry.split("/") for entry in _ABBREVIATIONS.split())
OTHER_SPELLING |= {full: short for short, full in OTHER_SPELLING.items()}


def is_english(words: Sequence[str]) -> bool | None:
    """None where nothing tells, as in a few keywords or a line of code."""
    if is_other_language(words):
        return False
    return None if _ONLY_ENGLISH.isdisjoint(words) else True


def is_other_language(words: Sequence[str]) -> bool:
    other = len([word for word in words if word in OTHER_STOP_WORDS])
    if not "".join(words).isascii():
        other += sum(not word.isascii() and word[0].isalpha() for word in words)
    return other * 10 >= len(words) and other > sum(map(_ONLY_ENGLISH.__contains__, words))
