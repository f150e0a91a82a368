"""What an English sentence is for, as far as its plain words tell. Of other languages, each answer is no."""

import re

# Verbs that take something away or change how it behaves are left out: for those, why it is so matters most.
_ORDER = re.compile(
    r"(?i)\W*(?:(?:please|now|next|then|also|ok(?:ay)?|(?:can|could|would) you|let.s)\W+)*"
    r"(?:add|build|bump|clean|commit|convert|count|create|document|draft|draw|explain|export|extract|fix|format|"
    r"generate|give|group|implement|improve|list|make|move|polish|print|refactor|rename|reword|run|shorten|show|sort|"
    r"split|summari[sz]e|tidy|translate|update|write|"
    r"help me understand|review|walk|turn .* into|(?:delete|remove) (?:all |the )*(?:unused|commented))\b"
)
_TROUBLE = re.compile(
    r"(?i)n['’]t\b|\b(?:why|when\w*|after|because|since|but|not|no|never|instead|again|still|stop|skip|bugs?|"
    r"br[eo]a?k\w*|crash\w*|deadlock\w*|errors?|fail\w*|flaky|hang\w*|leak\w*|race|slow\w*|time[ds]? ?outs?|wrong)\b"
)
_RULE = re.compile(
    r"(?i)\b(?:never|always|must(?:n.t)?|should(?:n.t)?|don.t|do not|avoid|prefer\w*|decided|agreed|rule|policy|"
    r"convention|remember|from now on|going forward|on purpose|deliberate\w*|intentional\w*|ha(?:s|ve) to|"
    r"make sure|forbid\w*|banned|we|our)\b"
)
_PREFERENCE = re.compile(
    r"(?i)\W*(?:personally,? )?(?:"
    r"(?:I(?:['’]d)?|(?:the )?user) "
    r"(?:(?:would|really|much|strongly|generally|usually|personally|also|still|always|never|do|does|not|"
    r"don['’]t|doesn['’]t) ){0,3}(?:prefer(?:s|red)?|rather|(?:dis)?likes?|loves?|hates?|favou?rs?)(?![\w-])"
    r"|(?:I|(?:the )?user) (?:always|never) wants?\b"
    r"|(?:my|(?:the )?user(?:['’]s)?|personal) (?:own |personal )?preferences?(?: is| are|:)"
    r"|my (?:preferred|favou?rite) |prefers |preferences:)"
)
_LONGEST_ORDER = 120


def only_orders_work(prompt: str) -> bool:
    """One short sentence such as "Add a dark mode", which names no trouble and asks for no reason."""
    prompt = prompt.strip()
    if len(prompt) > _LONGEST_ORDER or re.search(r"[.!?;]\s|\n", prompt):
        return False
    return bool(_ORDER.match(prompt)) and not _TROUBLE.search(prompt)


def states_a_rule(text: str) -> bool:
    """Such as "never mock the database" or "we deploy on Tuesdays"."""
    return bool(_RULE.search(text))


def states_a_preference(text: str) -> bool:
    """One person's, such as "I prefer tabs" or "the user dislikes emoji". What "we prefer" is the team's."""
    return bool(_PREFERENCE.match(text))
