"""How much an English word says about which approach a text means. Other languages get no such help."""

import re
from functools import lru_cache

from memgraph.storage.text import STOP_WORDS, is_unspaced

# Any proposal or report may use these, whatever it is about.
EMPTY = STOP_WORDS | frozenset(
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

# Most software has these, so sharing one says little.
_BROAD = """
    access account admin api app application automatic backend big branch break broken browser bug build call case
    change check class client code column command config content copy cost count create current customer cut data
    database day default delete deploy design development directly disk document drop edit enable entry environment
    error event fast feature field file find first fix folder format frontend full function handle high hold hour id
    image improve increase input issue item job key large last late level library limit line list load local log long
    look lose low machine main manual measure memory message minute model module month move name network node number
    object old open option order output package page part path performance problem process product production project
    query rate read real record reduce release remove replace report request response return review row run save
    second send server service setting share short show side single site size slow small source speed start state
    status step stop store support system table task team text time tool total track traffic type update user valid
    value version view wait web week worker write wrong year
"""

# Each line is one idea in the words that people swap for it.
_ALIKE = """
    increase raise enlarge bigger larger higher grow boost
    reduce lower shrink decrease smaller
    upgrade bump
    retry resend reattempt resubmit
    parallel concurrent simultaneous parallelise multithreaded
    cache memoise
    shard partition
    memory ram
    database db
    postgres postgresql pg
    kubernetes k8s
    javascript js
    email mail smtp
    image picture photo thumbnail
    remove delete purge
    store save persist
    auth authentication login signin
    signup registration
    config configuration
    repository repo
    directory folder
    regex regexp
    uuid guid
    nightly overnight
    revoke revocation
    denylist blacklist blocklist
    allowlist whitelist
    immediate instantly
    async asynchronous
    sync synchronous
    throttle ratelimit
    money amount currency
    compress zip
    disable deactivate
    serverless lambda
    timeout deadline
    merge combine consolidate
    split divide
    rewrite reimplement
    freeze frozen
"""
_SUFFIX = re.compile(r"(?:ations?|ions?|ments?|ings?|ed|ly|ers?|(?<!s)s)$")


def _root(word: str) -> str:
    if not (word.isascii() and word.isalpha()) or len(word) < 4:
        return word
    root = _SUFFIX.sub("", re.sub(r"ie[sd]$", "y", word))
    root = (root if len(root) >= 3 else word).replace("iz", "is")
    while len(root) > 3 and (root[-1] == "e" or root[-1] == root[-2]):
        root = root[:-1]
    return root[:6]


_SYNONYMS = {_root(word): _root(line.split()[0]) for line in _ALIKE.strip().split("\n") for word in line.split()}


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    root = _root(word)
    return _SYNONYMS.get(root, root)


_BROAD_STEMS = frozenset(map(stem, _BROAD.split()))


def particularity(word_stem: str) -> float:
    """From 0 to 1. A pair of characters in an unspaced script is about half a word."""
    return 0.45 if word_stem in _BROAD_STEMS or word_stem.isdigit() or is_unspaced(word_stem) else 1.0
