import pytest

from stillopen.enrich.words import Phrases, word_lists
from tests.enrich.postings import described


@pytest.mark.parametrize(
    ("title", "seniority"),
    [
        ("Sr. Backend Engineer", "Senior"),
        ("Senior Product Manager", "Senior"),
        ("Senior Engineering Manager", "Manager"),
        ("Senior Director, Sales", "Director"),
        ("Staff Software Engineer", "Lead"),
        ("Teamleiter:in Logistik (m/w/d)", "Lead"),
        ("VP of Finance", "Executive"),
        ("Chief Financial Officer", "Executive"),
        ("Junior Sales Manager", "Entry"),
        ("Ausbildung zum Mechatroniker", "Entry"),
        ("Analyst II", "Mid"),
        ("Développeur confirmé H/F", "Mid"),
        ("Stage - Assistant marketing", "Intern"),
        ("Pflichtpraktikum Einkauf", "Intern"),
        ("Software Engineer", None),
        ("Staff Accountant", None),
        ("Internal Auditor", None),
        ("Product Manager", None),
        ("Lead Generation Specialist", None),
        ("Cook, Senior Living", None),
        ("Account Executive, Mid-Market", None),
        ("Executive Assistant to the CEO", None),
        ("(Senior) Data Scientist", None),
        ("Junior/Senior Developer", None),
        ("Technician I/II", None),
        ("Credit Analyst - Vice President", None),
    ],
)
def test_seniority_is_only_what_the_title_states(title, seniority):
    assert described(title).seniority == seniority


@pytest.mark.parametrize(
    ("title", "category"),
    [
        ("Software Engineer, Marketing Tools", "Engineering"),
        ("Softwareentwicklerin (m/w/d)", "Engineering"),
        ("Director, Marketing", "Marketing"),
        ("Product Marketing Manager", "Marketing"),
        ("Sales Engineer", "Sales"),
        ("Ingénieur commercial H/F", "Sales"),
        ("Marketing Data Analyst", "Data & Analytics"),
        ("Product Designer", "Design"),
        ("Nurse Recruiter", "HR & Recruiting"),
        ("Recruiter for Engineers", "HR & Recruiting"),
        ("Altenpfleger/-in", "Healthcare"),
        ("Wijkverpleegkundige", "Healthcare"),
        ("LKW-Fahrer", "Logistics & Transport"),
        ("Technicien de production", "Skilled Technician"),
        ("Data Center Technician", "Skilled Technician"),
        ("Camarero/a", "Hospitality"),
        ("Sous Chef", "Hospitality"),
        ("Chef de projet", None),
        ("Project Manager", None),
        ("Open Application", None),
    ],
)
def test_the_category_follows_the_job_and_not_its_setting(title, category):
    assert described(title).category == category


def test_the_department_decides_only_when_the_title_does_not():
    assert described("Team Lead", department="Customer Support").category == "Customer Support"
    assert described("Accountant", department="Engineering").category == "Finance"
    assert described("Team Lead", department="Sales & Marketing").category is None


def test_the_lists_name_exactly_the_contracts_values():
    assert len(set(word_lists("categories")) - {"neutral"}) == 24
    ranks = {"Intern", "Entry", "Mid", "Senior", "Lead", "Manager", "Director", "Executive"}
    assert set(word_lists("titles")["seniority"]) - {"none"} == ranks


@pytest.mark.parametrize("lists", [[("a", "cook"), ("b", "Cook")], [("a", "*er")]])
def test_a_contradictory_or_too_loose_word_list_is_refused(lists):
    with pytest.raises(ValueError, match=r"two meanings|usable stem"):
        Phrases(lists)
