import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.lanes import LaneSetting
from stillopen.model.times import parse_duration
from stillopen.settings import OPTIONS, Settings, load_settings


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "stillopen.toml"


def test_a_flag_beats_a_variable_which_beats_the_file(file, monkeypatch):
    file.write_text('\ufeffrate = 3\ntarget = "3h"\nconfirm-after = "3m"')
    monkeypatch.setenv("STILLOPEN_RATE", "2")
    monkeypatch.setenv("STILLOPEN_TARGET", "2h")
    settings = load_settings({"rate": "0.5"})
    assert (settings.rate, settings.target, settings.confirm_after) == (0.5, 7200, 180)
    assert settings.min_interval == 3600


def test_a_switch_that_is_off_still_beats_one_further_down(file, monkeypatch):
    file.write_text('sign_up = true\npublic_jobs = true\ncors_origins = ["https://A.example/"]')
    monkeypatch.setenv("STILLOPEN_PUBLIC_JOBS", "0")
    assert load_settings({}).sign_up
    settings = load_settings({"sign_up": False})
    assert not settings.sign_up and not settings.public_jobs
    assert settings.cors_origins == ("https://a.example",)


def test_lane_names_may_hold_dots_with_or_without_quotes(file):
    file.write_text(
        '[lanes.acme.co.uk]\nrate = 2\n[lanes."b.com"]\nin-flight = 1\nhosts = ["*.B.org"]'
    )
    assert load_settings({}).lanes == {
        "acme.co.uk": LaneSetting(rate=2),
        "b.com": LaneSetting(in_flight=1, hosts=("b.org",)),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rates = 2", "did you mean rate"),
        ("rate = 0", "rate in stillopen.toml"),
        ("rate = nan", "above 0"),
        ("rate = ", "not valid"),
        ("target = 18", "like 0.5s"),
        ('contact = "a@b.c\\r\\nX: y"', "e-mail address"),
        ("[lanes.a]\nspeed = 1", "lane a has no setting 'speed'"),
        ('sign_up = "perhaps"', "neither true nor false"),
        ('cors_origins = ["https://a.example/app"]', "nor an origin"),
        ("lanes = 3", "tables"),
    ],
)
def test_a_bad_file_is_explained(file, text, cause):
    file.write_text(text)
    with pytest.raises(BadInputError, match=cause):
        load_settings({})


def test_durations():
    written = ["0.5s", "30m", "18H", "7d", "1h 30m", "250ms", "0"]
    assert [parse_duration(each) for each in written] == [0.5, 1800, 64800, 604800, 5400, 0.25, 0]


@pytest.mark.parametrize(
    "name", [name for name in OPTIONS if getattr(Settings(), name) not in (None, (), {})]
)
def test_the_default_that_help_states_parses_to_the_real_default(name):
    option, default = OPTIONS[name], getattr(Settings(), name)
    assert option.parse(option.help_with(default).rpartition("Default: ")[2]) == default


def test_eightfold_gets_half_a_request_a_second_unless_its_lane_says_otherwise():
    assert [Settings(rate=rate).rate_of("eightfold") for rate in (0.1, 1, 5)] == [0.1, 0.5, 0.5]
    assert Settings(lanes={"eightfold": LaneSetting(rate=2)}).rate_of("eightfold") == 2
    assert Settings(rate=5).rate_of("lever") == 5
