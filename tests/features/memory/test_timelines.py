from datetime import UTC, datetime

import pytest
from support import link, store_resource

from memgraph import InvalidInput, Memory, Refused
from memgraph.limits import Limits
from memgraph.sparql import schedule
from memgraph.storage.project import Project


@pytest.fixture
def ada(harbour):
    store_resource(harbour, "Company", "Southgale")
    return harbour


def interval(memory, relation, target, start=None, end=None):
    return link(memory, "Ada", relation, target, metadata={"valid_from": start, "linkValidUntil": end})


def unlink(memory, relation, target, **more):
    return memory.call("memory_unlink", {"source_name": "Ada", "relation": relation, "target_name": target, **more})


def held(memory, relation, *dates):
    return [[e.name for e in memory.recall("Ada", as_of=date).links if e.relation == relation] for date in dates]


def test_a_link_holds_until_an_end_that_lies_ahead(ada):
    interval(ada, "owns", "Redis", "2020", "2999")
    assert held(ada, "owns", None, "now", "3000") == [["Redis"], ["Redis"], []]
    unlink(ada, "owns", "Redis")
    assert held(ada, "owns", None) == [[]]


def test_backfilled_history_leaves_the_present_alone(ada):
    for company, year in (("Southgale", "2020"), ("Northwind", "2024"), ("Northwind", "2015")):
        interval(ada, "employedBy", company, year)
    assert held(ada, "employedBy", "2016", "2021", None) == [["Northwind"], ["Southgale"], ["Northwind"]]
    assert interval(ada, "employedBy", "Southgale", "2020").commit is None
    interval(ada, "worksOn", "Harbour", "2018", "2018")
    assert held(ada, "worksOn", "2018-06", "2019", None) == [["Harbour"], [], ["Harbour"]]


def test_a_link_is_restored_after_its_successor_proves_a_mistake(ada):
    interval(ada, "employedBy", "Northwind", "2020")
    interval(ada, "employedBy", "Southgale", "2024")
    unlink(ada, "employedBy", "Southgale", mode="correction")
    interval(ada, "employedBy", "Northwind", "2020")
    assert held(ada, "employedBy", "2021", None) == [["Northwind"], ["Northwind"]]
    assert ada.query("ASK { ?p mem:employedBy ?c }")


def test_a_correction_withdraws_one_interval(ada):
    for year in ("2018", "2021"):
        interval(ada, "owns", "Redis", year, year)
    with pytest.raises(InvalidInput, match="which interval"):
        unlink(ada, "owns", "Redis", mode="correction")
    unlink(ada, "owns", "Redis", mode="correction", until="2018-05")
    assert held(ada, "owns", "2018-06", "2021-06") == [[], ["Redis"]]


def test_a_revert_does_not_double_a_link(ada):
    ended = unlink(ada, "worksOn", "Harbour").commit["id"]
    interval(ada, "worksOn", "Harbour")
    with pytest.raises(Refused, match="beside a later link"):
        ada.call("graph_revert", {"commit": ended})


def test_the_believed_clock_finds_an_earlier_namesake(ada):
    then, first = ada.call("graph_history").commits[0]["time"], ada.recall("Ada").id
    ada.call("memory_forget", {"name": "Ada", "reason": "Left"})
    store_resource(ada, "Person", "Ada")
    assert ada.recall("Ada", as_of=then, clock="believed").id == first


def test_sparql_sees_the_links_that_hold_today(ada, store):
    interval(ada, "employedBy", "Northwind", "2020")
    interval(ada, "employedBy", "Southgale", "2999")
    assert "as of 2999-01-01" in str(unlink(ada, "employedBy", "Northwind", until="3005"))
    interval(ada, "owns", "Redis", "2020", "2999")
    query = "SELECT ?n { ?p mem:employedBy|mem:owns ?x . ?x mem:name ?n } ORDER BY ?n"
    assert [row.n for row in ada.query(query)] == ["Northwind", "Redis"]
    assert [row.n for row in ada.call("memory_query", {"sparql": query, "projects": "*"}).rows] == [
        "Northwind",
        "Redis",
    ]
    ada.call("edge_update", {"from": "Ada", "to": "Redis", "type": "uses"})
    assert "uses Redis" in str(ada.recall("Ada")) and held(ada, "uses", "3000") == [[]]
    ada.call("graph_disconnect", {"from": "Ada", "to": "Redis"})
    assert not ada.query("ASK { ?p mem:owns|mem:uses ?x }")

    project = Project(store / "default", Limits())
    project.read(lambda index: index.triples.generations.publish(index.catalog))
    later = project.read(lambda index: schedule.corrections(index, datetime(3000, 1, 1, tzinfo=UTC)))
    project.close()
    assert later == ([], [])
    with Memory(store) as fresh:  # starts from the published index, which is read-only
        assert [row.n for row in fresh.query(query)] == ["Northwind"]


def test_saying_a_link_again_keeps_its_planned_end(ada):
    interval(ada, "owns", "Redis", "2020", "2999")
    assert interval(ada, "owns", "Redis").commit is None
    assert held(ada, "owns", None, "3000") == [["Redis"], []]


def test_until_a_year_meets_since_that_year(ada):
    interval(ada, "employedBy", "Southgale", "June 2022")
    interval(ada, "employedBy", "Northwind", None, "2022")
    assert held(ada, "employedBy", "2022-03", "2022-09") == [["Northwind"], ["Southgale"]]


def test_a_revert_does_not_make_two_past_intervals_overlap(ada):
    interval(ada, "employedBy", "Northwind", "2010", "2020")
    shortened = interval(ada, "employedBy", "Northwind", "2010", "2012").commit["id"]
    interval(ada, "employedBy", "Southgale", "2015", "2016")
    with pytest.raises(Refused, match="beside a later link"):
        ada.call("graph_revert", {"commit": shortened})


CANCELLATIONS = {
    "correction": lambda memory: unlink(memory, "employedBy", "Southgale", mode="correction"),
    "removal": lambda memory: unlink(memory, "employedBy", "Southgale", mode="remove"),
    "ending": lambda memory: unlink(memory, "employedBy", "Southgale"),
    "disconnecting": lambda memory: memory.call("graph_disconnect", {"from": "Ada", "to": "Southgale"}),
    "another relation": lambda memory: memory.call("edge_update", {"from": "Ada", "to": "Southgale", "type": "owns"}),
}


@pytest.mark.parametrize("how", CANCELLATIONS)
@pytest.mark.parametrize("own_end", [None, "2950"])
@pytest.mark.parametrize("order", [1, -1])
def test_cancelling_a_future_link_gives_its_predecessor_its_own_end_back(ada, how, own_end, order):
    for link_and_dates in [("Northwind", "2020", own_end), ("Southgale", "2900")][::order]:
        interval(ada, "employedBy", *link_and_dates)
    assert held(ada, "employedBy", "2920") == [["Southgale"]]
    assert "Ada employedBy Northwind no" in str(CANCELLATIONS[how](ada))
    assert held(ada, "employedBy", "2920", "2960") == [["Northwind"], [] if own_end else ["Northwind"]]


def test_putting_off_a_future_link_leaves_no_gap(ada):
    interval(ada, "employedBy", "Northwind", "2020")
    for year in ("2900", "2950"):
        interval(ada, "employedBy", "Southgale", year)
    assert held(ada, "employedBy", "2920", "2960") == [["Northwind"], ["Southgale"]]


def test_a_predecessor_holds_on_only_until_the_next_plan(ada):
    store_resource(ada, "Company", "Eastgust")
    for company, year in (("Northwind", "2020"), ("Eastgust", "2950"), ("Southgale", "2900")):
        interval(ada, "employedBy", company, year)
    unlink(ada, "employedBy", "Southgale")
    assert held(ada, "employedBy", "2920", "2960") == [["Northwind"], ["Eastgust"]]
    unlink(ada, "employedBy", "Eastgust")
    assert held(ada, "employedBy", "2960") == [["Northwind"]]


def test_an_end_that_was_stated_outlasts_a_cancelled_successor(ada):
    interval(ada, "employedBy", "Northwind", "2020", "2900-01-01T09:00")
    interval(ada, "employedBy", "Southgale", "2900-01-01T09:00")
    unlink(ada, "employedBy", "Southgale")
    assert held(ada, "employedBy", "2899", "2920") == [["Northwind"], []]


def test_a_cancelled_link_ends_no_later_one(ada):
    interval(ada, "employedBy", "Southgale", "2900")
    unlink(ada, "employedBy", "Southgale")
    interval(ada, "employedBy", "Northwind", "2020")
    assert held(ada, "employedBy", "2920") == [["Northwind"]]
