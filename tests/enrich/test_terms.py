import pytest

from stillopen.model.jobs import EmploymentType, Remote
from tests.enrich.postings import described


@pytest.mark.parametrize(
    ("title", "location", "model"),
    [
        ("Nurse", "Remote - US", "remote"),
        ("Nurse", "Anywhere", "remote"),
        ("Remote Nurse", "Austin, TX", "remote"),
        ("Analyst (Hybrid)", None, "hybrid"),
        ("Analista", "Madrid (Híbrido)", "hybrid"),
        ("Analyst", "Hybrid Remote in Austin, TX", "hybrid"),
        ("Analyst - On-Site", None, "on_site"),
        ("Analyst", "Austin, TX", None),
        ("Analyst", "Hybrid or Remote", None),
        ("Analyst (Remote)", "Hybrid - Leeds", None),
        ("Remote Sensing Scientist", None, None),
        ("Hybrid Cloud Architect", None, None),
        ("Onsite Support Technician", None, None),
    ],
)
def test_the_work_model_comes_from_title_and_location_when_they_agree(title, location, model):
    assert described(title, location=location).remote == model


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("This position is fully remote.", "remote"),
        ("Join us. #LI-Remote", "remote"),
        ("<p>We offer</p><ul><li>100% remote, with flexible hours</li></ul>", "remote"),
        ("This is a full-time, hybrid role.", "hybrid"),
        ("We work three days a week in the office.", "hybrid"),
        ("Work model: On-site", "on_site"),
        ("This is not a remote position.", None),
        ("If this role is remote, we ship a laptop.", None),
        ("This role is remote or hybrid.", None),
        ("This is a hybrid role combining sales and support.", None),
        ("You will lead remote teams and visit customers on site.", None),
        ("This role is remote. #LI-Hybrid", None),
    ],
)
def test_a_description_gives_the_work_model_only_by_stating_it(text, model):
    assert described(description_html=text).remote == model


@pytest.mark.parametrize(
    ("title", "text", "kind"),
    [
        ("Cashier - Part Time", None, "Part-time"),
        ("Werkstudent Marketing", None, "Part-time"),
        ("Full-Time Summer Intern", None, "Internship"),
        ("Comptable CDD H/F", None, "Temporary"),
        ("Designer (Contract)", None, "Contract"),
        ("Designer (12 month fixed term contract)", None, "Temporary"),
        ("Contract Manager", None, None),
        ("Stage Manager", None, None),
        ("Koch unbefristet", None, None),
        ("Pflegekraft in Voll- oder Teilzeit", None, None),
        ("Cook", "Job type: Full-time", "Full-time"),
        ("Cook", "This is a 6-month contract position.", "Contract"),
        ("Koch", "Wir suchen dich in Vollzeit.", "Full-time"),
        ("Koch", "Wir suchen dich in Vollzeit oder in Teilzeit.", None),
        ("Cook", "Full-time employees get dental cover.", None),
    ],
)
def test_the_employment_type_is_only_what_is_stated(title, text, kind):
    assert described(title, description_html=text).employment_type == kind


def test_the_employers_own_fields_outrank_any_inference():
    content = described(
        "Remote Intern", remote=Remote.HYBRID, employment_type=EmploymentType.PART_TIME
    )
    assert (content.remote, content.employment_type) == ("hybrid", "Part-time")
    assert content.field_sources["remote"] == "published"
    assert content.field_sources["employment_type"] == "published"
