from hypothesis import given
from hypothesis import strategies as st

from memgraph.text.budget import Item, Section, cut_to_tokens, estimate_tokens, fit, section_lines

TEXT = st.text("abcd 19.\n語", max_size=80)


@given(TEXT, st.integers(1, 40))
def test_a_cut_text_fits_and_is_a_beginning(text, tokens):
    cut = cut_to_tokens(text, tokens)
    assert estimate_tokens(cut) <= tokens
    assert cut == text if estimate_tokens(text) <= tokens else cut.endswith("…") and text.startswith(cut[:-1])


@given(st.lists(st.lists(st.tuples(TEXT, TEXT), max_size=6), min_size=1, max_size=4), st.integers(20, 300))
def test_sections_keep_their_budget(texts, budget):
    sections = {}
    for number, entries in enumerate(texts):
        items = [Item({}, brief, f"{brief}: {detail}") for brief, detail in entries]
        sections[str(number)] = Section("Heading", items, len(items), "elsewhere", leads=number == 0)
    assert estimate_tokens("\n".join(section_lines(sections, fit(sections, budget)))) <= budget


def test_a_section_takes_its_share_of_the_turns():
    items = [Item({}, "item", "item")] * 20
    lines = fit({"often": Section("A", items, per_turn=2), "seldom": Section("B", items)}, 34)
    assert (len(lines["often"]), len(lines["seldom"])) == (9, 4)
