"""How much an English word says about what a text means. Of other languages, only small words are known."""

import re
from functools import lru_cache

from memgraph.text.tokens import STOP_WORDS, is_unspaced

# With those of German, Spanish, French, Portuguese, Italian, Dutch and Russian, except what is also a word in English.
SMALL_WORDS = STOP_WORDS | frozenset(
    """
    aber als auch auf aus bei bitte das dass dem der diese ein eine einem einen einer für haben ich ist kann mit nach
    nicht noch oder sich sind und uns vom von warum wenn werden wie wir wird wurde zu zum zur über al cómo como cuando
    de el en es esta este esto está hacer las lo los más nos para pero por porque que qué se sin sobre su sus un una
    uno au aux avec ce ces cette dans des du elle est et il je la le les ne nous ont ou pas peut pourquoi qui sont sur
    une vous été être ao com da em foi na nas não pelo são uma che del della di gli nel non perché più sono aan dat
    een het niet ook te voor wij wordt zijn без был бы во все да для до же за из или как мы на не но он от по почему
    при так то что это
    """.split()
)

# Any proposal or report may use these, whatever it is about.
EMPTY = SMALL_WORDS | frozenset(
    """
    above across actually add added adding adopt again against almost already always another approach around attempt
    attempted back because become behind below best better between beyond both cannot cause caused causes chose choose
    dead decide decided didn doesn don down during each either end enough entirely even ever every fail failed failing
    fails failure far few get gets give gives gave go goes good got help helps here however idea inside instead just
    keep keeps kept know less let lets like made make makes making many may maybe method might more most much must
    need needed needs never new no not nothing now off often once one only onto other out over own per plan promising
    propose proposal put rather really result same see seem seems set simple simply since something still such switch
    take test tested thing things through too tried tries try trying turn two under until up use used uses using very
    via want way well whole within without won work worked works yet
    """.split()
)

# Most talk about software has these, so sharing one says little. A small store cannot tell that by counting.
_BROAD = """
    access account add admin afternoon anybody api app application automatic backend bad best big biggest branch break
    broken browser bug build call carry case change check class clean client code column command comment commit common
    config content copy cost count create current customer cut daily data database day default delete deploy design
    detail development difference different directly disk docs document drop edit eight enable end entry environment
    error evening event everybody everyone example fail fast feature field file find first five fix folder format four
    friday frontend full function half handle high hold hour hundred id image implement import improve increase input
    issue item job key language large largest last late left level library limit line list load local log long look
    lose low machine main manual measure memory merge message method minute mode model module monday month monthly
    morning move name network new next night nine nobody node noon note number object old ones open option order
    output package page part pass path people percent performance person place plan point problem process product
    production program project push put python quarter query question rate read real record reduce release remove
    rename replace report request response result return review row rule run saturday save script second send server
    service set setting seven share short show side simple single site six size slow small smallest somebody source
    speed start state status step stop store string suggest sunday support switch system table task team ten test text
    third thousand three thursday time today tomorrow tool total track traffic tuesday turn twenty twice two type unit
    update user valid value variable version view wait web wednesday week weekly word work worker write wrong year
    yesterday
"""

# Plain words with several uses. Two texts often share one by chance, and seldom two.
_PLAIN = """
    ability accept accident accuracy act action active activity adapt address adjust adult advance advice affect age
    agent agree air alert allow alone amount analysis animal annoy answer appear apply approve archive area argue
    argument arm array arrive art article ask assign assume attach attack attention audio author available average
    avoid baby background bag balance ball band bank bar base bash basic batch battery battle beach beat bed begin
    behaviour believe bell benefit bike bill binary bind bird birth birthday bit black block blog blood blue board
    boat body book boolean boot border borrow boss bottle bottom bounce box boy brain brand bread breakfast bridge
    brief bright bring brother brown budget buffer bullet burn bus business busy button buy byte cake calculate
    calendar camera camp cancel capital car card care career carry cat catch category cell center centre chain chair
    challenge chance channel chapter character charge chart chat cheap cheese chicken child choice circle city claim
    clear click climb clock clone close cloud club coffee cold collect college color colour combine come community
    company compare compile complain complete complex component compute computer concept condition confirm conflict
    confuse connect consider console constant constraint construct consume contact contain context contract control
    conversation convert cook cookie core corner correct country couple course cover crash credit cross crowd css csv
    culture cup cursor curve custom cycle damage dance dark date deal debug decline decorate deep define degree
    deliver demand depend describe desk desktop detect develop device dictionary die diet differ difficult dinner
    direct direction directory discuss display distance divide doctor dog door double download draft draw dream dress
    drink drive dry due duplicate early earn earth easy eat economy edge editor effect effort egg electric element
    email employee empty encode energy engine engineer english enjoy enter equal equation escape essay estimate exact
    exception exchange execute exercise exist exit expect expense experience experiment export expose express extend
    extension external extra extract eye face fact factor fair fake fall false family famous farm father favourite fee
    feed feel fetch fight figure fill film filter final finish fire fish fit flag flat flight float floor flow flower
    fly focus follow font food foot football force foreign forest forget fork form forward frame framework free freeze
    fresh friend front fruit fun future gain game gap garden gas general generate gift girl git glass global goal gold
    grade graph green grid ground group grow guard guest guide habit hair hand hang happy hard hash head header health
    hear heart heat heavy height hide hint hire history hit holiday home hook host hot hotel house html http huge
    human hurt ice icon identify ignore impact important include income index industry information initial insert
    install instance integer interest interface internal internet interview introduce invent invite island java join
    joke journey json jump kid kill king kitchen label lake land laptop launch law layer layout lead leak learn leave
    left leg legal length lesson letter life lift light link linux listen live location lock logic loop loss lost loud
    love lunch mail maintain major manage map mark market master match material math matter meal meaning media medical
    medicine meet member mention menu metal middle milk mind miss mistake mix mobile modern modify moment money
    monitor moon mother mount mountain mouse movie multiple music narrow native natural near negative nest news noise
    normal north notice novel null occur ocean offer office oil online operate opinion orange organise origin outside
    overflow owner pack pain paint pair panel paper paragraph parameter parent park parse partner party password past
    paste patient pattern pause pay pdf peak period permission personal phase phone photo physical pick picture piece
    pin pipe pixel plain plane planet plant platform play player plot poem pointer policy pool poor pop popular port
    position positive possible post power practice predict prefer prepare present press prevent previous price primary
    prime print priority private produce professional profile progress promise prompt proof proper property protect
    prove provide public publish pull purpose quality queue quick quiet quote race radio rain raise random range rank
    rare raw reach react ready reason receive recent recipe recommend recover red refactor refer reference refresh
    refuse region register regular reject relate relative remain remote rent repeat reply repository represent require
    research reserve reset resolve resource respond rest restart restaurant restore reverse rewrite rich ride ring
    rise risk river road rock role roll room root rotate rough round route safe salad sale salt sample scale scan
    scene schedule school science scope score screen scroll sea search season seat secret section secure seed select
    sell sense sentence separate sequence series serve session setup shape sheet shell shift ship shoe shop shot shut
    sign signal silence similar sing sister sit skill skin skip sky sleep slice slide slot smart smooth snow social
    soft software solid solution solve song soon sort sound soup south space speak special specific spell spend split
    sport spot spread spring sql square stable stack staff stage stand standard star statement static station stay
    steal stick stock stone story straight strategy stream street stress strict strip strong structure student study
    style subject submit success sudden sugar suggest suit sum summarise summary summer sun supply surface swap swim
    symbol syntax tab tag tail talk target taste tax tea teach technical technology temperature template term terminal
    theme theory thread throw ticket tidy tiny tip title tomato top topic touch tour town trace trade train transfer
    transform translate travel treat tree trend trial trick trigger trip trouble true trust tune tutorial typo ui undo
    unique university unused upgrade upload upper url usual utility vacation validate vector verify video virtual
    visit voice volume vote wake walk wall war warm warn wash waste watch water wave weak wear weather wedding weekend
    weight west wheel white wide width wife wild win wind window wine winter wire wish woman wood world worry wrap xml
    yaml yellow young zero zone
"""

# Each line is one idea in the words that people swap for it.
_ALIKE = """
    increase raise enlarge bigger larger higher grow boost widen wider longer
    reduce lower shrink decrease smaller shorten shorter
    upgrade bump
    retry resend reattempt resubmit
    parallel concurrent concurrency simultaneous parallelise multithreaded
    cache memoise
    shard partition
    memory ram
    cpu processor
    database db
    postgres postgresql pg
    mongo mongodb
    kubernetes k8s
    javascript js
    typescript ts
    email mail smtp
    sms texted
    image picture photo thumbnail
    video clip
    remove delete purge erase
    store save persist storage
    retain retention
    auth authentication login signin logon
    authorisation permission
    sso saml
    signup registration register
    secret credential
    certificate cert
    tls ssl https
    config configuration
    environment env
    repository repo
    directory folder
    regex regexp
    uuid guid
    id identifier
    nightly overnight
    revoke revocation
    denylist blacklist blocklist
    allowlist whitelist
    immediate instantly
    async asynchronous
    sync synchronous synchronise
    throttle ratelimit
    money amount currency
    compress zip gzip
    disable deactivate
    serverless lambda
    timeout deadline
    merge combine consolidate
    split divide
    rewrite reimplement
    freeze frozen
    prefetch preload
    cron crontab
    documentation docs
    dependency deps
    deploy rollout
    rollback revert
    production prod
    backup snapshot
    alert alarm
    notify notification
    popup modal dialog
    frontend client
    mandatory forced compulsory
    verbose debug
    flaky intermittent
    duplicate deduplicate dedupe twice
    encrypt encryption cipher
    translate translation localisation i18n
    accessibility a11y
    colour color
    licence license
    catalogue catalog
    analyse analyze analysis
    vendor supplier
    buy purchase bought
    pay payment paid
    invoice bill
    cheap inexpensive
    llm gpt
    float floating
    integer int
    latency lag delay
    bug defect
    location gps geolocation
    preemptible spot
"""
# Forms of one word that no stemmer joins.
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
_ENDING = re.compile(r"(?:ions?|ments?|ings?|ed|ly|ers?|(?<![su])s)$")
BROAD, PLAIN, PARTICULAR = 0.4, 0.7, 1.0


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The same for most forms of a word."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    root = _ENDING.sub("", word[:-3] + "y" if word.endswith(("ies", "ied")) else word)
    root = (root if len(root) >= 3 else word).replace("iz", "is")
    root = root.removesuffix("e") if len(root) > 3 else root
    root = root.removesuffix("at") if len(root) > 5 else root
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


_GROUPS = {stem(word): group for group in map(str.split, _ALIKE.splitlines()) for word in group}
_FORMS = {stem(form): forms for entry in _IRREGULAR.split() for forms in [entry.split("/")] for form in forms}
_PARTICULARITY = dict.fromkeys(map(stem, _PLAIN.split()), PLAIN) | dict.fromkeys(map(stem, _BROAD.split()), BROAD)


def irregular_forms(word: str) -> list[str]:
    return [form for form in _FORMS.get(stem(word), ()) if stem(form) != stem(word)]


def synonyms(word: str) -> list[str]:
    return [other for other in _GROUPS.get(stem(word), ()) if other != word]


def idea(word: str) -> str:
    """The same for a word's forms and its synonyms."""
    root = stem(word)
    return stem(_GROUPS[root][0]) if root in _GROUPS else root


def particularity(word_stem: str) -> float:
    """From 0 to 1: how unlikely two texts are to share the word by chance."""
    if word_stem.isdigit() and len(word_stem) < 3:
        return BROAD
    if is_unspaced(word_stem):  # a word gives several overlapping pairs, and kana endings give some too
        return 0.15 if re.search("[\u3040-\u309f]", word_stem) else 0.6
    return _PARTICULARITY.get(word_stem, PARTICULAR)
