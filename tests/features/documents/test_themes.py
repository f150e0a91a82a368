import pytest

from memgraph.errors import InvalidInput, Refused


@pytest.fixture
def theme(run):
    def create(name, scope="scene", **more):
        zone = {"startId": "One", "peakId": "Finale"}
        idea = "Waiting is also work"
        return run("theme_create", name=name, scope=scope, idea=idea, purpose="Depth", activationZone=zone, **more).id

    return create


def test_a_theme_from_creation_to_its_end(run, guide, theme, harbour):
    made = theme("Patience")
    assert not run("theme_get_active").themes and not harbour.search("patience")
    with pytest.raises(InvalidInput, match="theme_activate"):
        run("theme_landing", themeId=made)
    assert "should start here" in str(run("theme_check_alignment", prose="x", sceneId="One"))
    run("theme_activate", themeId="patience")
    run("doc_create", title="Finale", content="", parentId="Guide")
    aligned = run("theme_check_alignment", prose="Waiting, she kept to her work.", sceneId="Finale")
    assert aligned.themes[0].keywords == ["waiting", "work"] and "should peak here" in str(aligned)
    assert run("theme_check_alignment", prose="Rain fell.").themes[0].score == 0
    run("theme_landing", themeId=made, landingQuality=0.8)
    assert "landed 0.8" in str(run("theme_get_active", scope="scene"))
    run("theme_deactivate", themeId=made, reason="transformed")
    assert run("theme_get_active", includeInactive=True).themes[0].state == "transformed"


def test_density_conflicts_and_setup(run, theme):
    theme("Hope", conflictsWith=["Despair"])
    theme("Despair", "arc")
    theme("Home", requiredSetup=["Hope"])
    theme("Loss")
    run("theme_activate", themeId="Hope")
    with pytest.raises(Refused, match="conflicts with Hope"):
        run("theme_activate", themeId="Despair")
    assert "set up: Hope" in str(run("theme_activate", themeId="Home"))
    with pytest.raises(Refused, match="density limit for scene themes is 2"):
        run("theme_activate", themeId="Loss")
    run("theme_deactivate", themeId="Hope")
    assert "set up" not in str(run("theme_activate", themeId="Home"))
    run("theme_activate", themeId="Loss")
    assert run("theme_get_active").density["scene"] == 2
    with pytest.raises(InvalidInput, match="exists"):
        theme("hope")
