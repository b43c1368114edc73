"""Titles, adverts, notices and short lists as small employers' own sites write them."""

import pytest

from stillopen.verdicts.page import judge
from tests.verdicts.pages import APPLY, DUTIES, TITLE, answer, job, markup, page

SITE = "https://www.acme.example"
SECTIONS = (
    "<h3>Responsibilities</h3><p>You will keep the day's work moving, and report to the owner.</p>"
    "<h3>Requirements</h3><p>You have two years of experience, and a driving licence.</p>"
)
STORY = (
    f"<p>{'Acme began in a shed, and has made the same fine things by hand ever since. ' * 18}</p>"
)


def judged(main, *, tab="Acme", path="/jobs/17", head=""):
    return judge(answer(page(main, tab=tab, head=head), at=SITE + path))


@pytest.mark.parametrize(
    ("title", "top", "tab"),
    [
        (TITLE, f"<h1>Acme is hiring a {TITLE}</h1>", "Acme"),
        (TITLE, f"<h1>Looking for a {TITLE}</h1>", f"Looking for a {TITLE}"),
        (TITLE, f"<h1>Wanted: {TITLE}</h1>", "Acme"),
        (TITLE, f"<h1>{TITLE} wanted!</h1>", "Acme"),
        (TITLE, f"<h1>Careers: {TITLE}</h1>", f"Careers: {TITLE}"),
        (TITLE, f"<h1>Jobs / {TITLE}</h1>", "Acme"),
        (TITLE, f"<h1>Job Description – {TITLE}</h1>", "Acme"),
        (TITLE, f"<h1>Open position: {TITLE}</h1>", "Acme"),
        (TITLE, f"<h1>Join Acme as a {TITLE}</h1>", "Acme"),
        (TITLE, f"<h1>Apply for {TITLE}</h1>", "Acme"),
        (TITLE, f"<h1>{TITLE} 🚀</h1>", "Acme"),
        (TITLE, f"<h1>{TITLE} Job Posting</h1>", "Acme"),
        (TITLE, f"<h1>{TITLE} | Full time position</h1>", "Acme"),
        (TITLE, f"<h1>{TITLE} @ Leeds</h1>", "Acme"),
        ("Koch (m/w/d)", "<h1>Koch (m/w/d) in Bonn</h1>", "Acme"),
        ("Koch (m/w/d) in Teilzeit", "<h1>Koch (m/w/d) in Teilzeit</h1>", "Acme"),
        ("HR", "<h2>HR</h2><p>Internship</p>", "Acme"),
        (TITLE, f"<h1>{TITLE}<a href=#top>¶</a></h1>", "Acme"),
        (TITLE, f"<h1>{TITLE} <small>Leeds, full time</small></h1>", f"{TITLE} | Acme"),
        (TITLE, f"<h1><span>Finance</span> <span>{TITLE}</span></h1>", f"{TITLE} | Acme"),
        (TITLE, f"<h1>Acme Engineering Consultants</h1><h2>{TITLE}</h2>", f"{TITLE} - Jobs"),
        (TITLE, f"<h1>Careers</h1><p><b>{TITLE}</b></p>", "Careers | Acme"),
        (TITLE, f"<div class=breadcrumbs><h2>{TITLE}</h2></div>", "Acme"),
        (
            TITLE,
            f"<h1>Careers</h1>{'<p>Call us</p>' * 4}<div class=job-title>{TITLE}</div>",
            "Acme",
        ),
        ("Cheesemonger", "<h1>Vacancy</h1><h2>Cheesemonger</h2>", "Vacancy | Acme"),
        ("Cheesemonger", "<h1>Job Details</h1><h3>Cheesemonger</h3>", "Job Details | Acme"),
        ("Cheesemonger", "<h1>Work at Acme</h1><h2>Cheesemonger</h2>", "Acme"),
        ("Koch (m/w/d)", "<h1>Wir suchen einen Koch (m/w/d)</h1>", "Acme"),
        ("Koch (m/w/d)", "<h1>Koch (m/w/d) gesucht</h1>", "Acme"),
        ("Koch (m/w/d)", "<h1>Koch <small>(m/w/d)</small></h1>", "Koch | Acme"),
        ("Koch (m/w/d)", "<h1>Koch<br>(m/w/d)</h1>", "Acme"),
        ("Koch (m/w/d)", "<h1>Stellenangebot</h1><h2>Koch (m/w/d)</h2>", "Stellenangebot"),
        ("Comptable H/F", "<h1>Acme recrute un(e) Comptable H/F</h1>", "Acme"),
        ("Chargé·e de paie", "<h1>Nous recherchons un·e Chargé·e de paie</h1>", "Acme"),
        ("Kok", "<h1>Vacature Kok</h1>", "Vacature Kok - Acme"),
        ("Contable", "<h1>Buscamos Contable</h1>", "Acme"),
        (
            "パティシエ",
            "<h1>RECRUIT</h1><h2>採用情報</h2><h3>パティシエ</h3>",
            "【採用】パティシエ | Acme",
        ),
        ("パティシエ", "<h1>中途採用</h1><table><tr><th>職種<td>パティシエ</table>", "中途採用"),
        ("型枠大工", "<h1>型枠大工募集</h1>", "Acme"),
        (TITLE, f"<h1>{TITLE}.</h1>", "Acme"),
        (TITLE, f"<h2>Application for: {TITLE}</h2><h2>Personal details</h2>", "Acme"),
        ("Payroll Internship", "<h2>Payroll Internship</h2>", "Internship Application | Acme"),
        (TITLE, f"<h1>We need a {TITLE} to join our team!</h1>", "Acme"),
        (TITLE, f"<h1>{TITLE} - Acme Careers</h1>", "Acme"),
        (TITLE, f"<h1>Acme: {TITLE}</h1>", "Acme"),
        ("Cheesemonger", "<h1>Acme Foods</h1><h2>Cheesemonger</h2>", "Acme Foods"),
        ("Cheesemonger", "<h1>Globex Ltd</h1><h2>Cheesemonger</h2>", "Globex Ltd"),
        ("Analyst - Early Careers", "<h1>Analyst - Early Careers</h1>", "Acme"),
        ("Job Coach", "<h1>Job Coach</h1>", "Acme"),
        ("Careers Adviser", "<h1>Careers Adviser</h1>", "Acme"),
        ("Hiring Manager", "<h1>Hiring Manager</h1>", "Acme"),
        ("Home Care Aide", "<h1>Home Care Aide</h1>", "Acme"),
        ("Developer, C#", "<h1>Developer, C#</h1>", "Acme"),
        ("Senior Tax Analyst", "<h1><em>Senior</em> Tax Analyst</h1>", "Tax Analyst | Acme"),
    ],
)
def test_the_title_is_read_without_the_words_around_it(title, top, tab):
    assert judged(top + SECTIONS + APPLY, tab=tab).posting.title == title


def test_a_job_stored_under_its_whole_heading_is_still_found():
    heading = f"Acme is looking for a {TITLE}"
    shown = answer(page(f"<h1>{heading}</h1>{DUTIES}{APPLY}"))

    assert judge(shown, title=heading).observation.outcome == "open"


@pytest.mark.parametrize(
    "top",
    [
        "<h1>Looking for a seasoned UK-based Payroll Specialist</h1>",
        "<h1>We need fresh talent</h1><p>Acme could use one more Payroll Specialist this year.</p>",
    ],
)
def test_the_address_picks_the_title_out_of_a_sentence(top):
    assert judged(top + SECTIONS, path="/careers/payroll-specialist/").posting.title == TITLE


def test_a_short_address_sides_with_the_heading_against_the_sites_slogan():
    main, tab = f"<h3>{TITLE}</h3>{SECTIONS}", "Acme | Leading Software Developer"

    assert judged(main, tab=tab, path="/jobs/payroll").posting.title == TITLE


@pytest.mark.parametrize(
    ("title", "profile", "offer"),
    [
        ("Cheesemonger", "We expect", "We offer"),
        ("ZFA", "Das wünschen wir uns", "Darauf kannst du dich freuen"),
        ("Kapper", "Wat wij vragen", "Wat wij bieden"),
    ],
)
def test_what_an_employer_asks_and_offers_makes_an_advert(title, profile, offer):
    main = f"<h1>{title}</h1>{STORY}<h3>{profile}</h3><p>Care</p><h3>{{}}</h3><p>Send your CV</p>"

    assert judged(main.format(offer)).observation.outcome == "open"
    assert judged(main.format("Benefits")).observation.outcome == "unclear"


def test_the_address_alone_names_no_job():
    probe = judged(f"<h1>We need talent</h1>{SECTIONS}", path="/careers/payroll-specialist/")

    assert probe.observation.outcome == "unclear"


def test_an_announcement_in_markup_is_no_part_of_the_title():
    assert judged(DUTIES, head=markup(f"We are hiring a {TITLE}")).posting.title == TITLE


@pytest.mark.parametrize(
    "text",
    [
        "<p>We're looking for careful people. Write to us if you would like to join us.</p>",
        "<h3>The role</h3><p>I'm on the hunt for someone who can do sums.</p>",
        "<p><b>Hours:</b> 35. Write to <a href=mailto:jobs@acme.example>Sam</a> today.</p>",
    ],
)
def test_an_advert_in_plain_prose_is_open_at_an_address_that_names_it(text):
    main = f"<h1>{TITLE}</h1>{STORY}{text}"

    assert judged(main, path="/jobs/payroll-specialist").observation.outcome == "open"
    assert judged(main, path="/blog/17").observation.outcome == "unclear"


def test_captions_count_when_they_are_set_as_labels():
    text = "<label>Responsibilities</label><p>Sums.</p><label>Requirements</label><p>Care.</p>"

    assert judged(f"<h1>{TITLE}</h1>{STORY}{text}").observation.outcome == "open"


def test_a_story_under_a_roles_name_is_no_advert():
    probe = judged(f"<h1>{TITLE}</h1>{STORY}", path="/careers/payroll-specialist")

    assert probe.observation.outcome == "unclear"


@pytest.mark.parametrize(
    "notice",
    [
        "This position has been filled. Welcome to the team, Sam!",
        "Update: we have filled this position.",
        "UPDATE (May 2019): This position has been filled.",
        "[Update: position filled]",
        "*** POSITION FILLED ***",
        "Note: this job is no longer available, and is kept here for reference.",
        "This role has now been filled, thanks to everyone who applied.",
        "We are no longer accepting applications for this position.",
        "We're no longer hiring for this role.",
        "We are not currently hiring for this position.",
        "We are not accepting applications for this role at the moment.",
        "This position is currently closed.",
        "This position is not currently open.",
        "This position is currently filled.",
        "Applications for this role are now closed.",
        "Applications are closed.",
        "The deadline for this position has passed.",
        "The application deadline has now passed.",
        "This listing has expired.",
        "This search is now closed.",
        "This call is closed.",
        "This is an archived job posting.",
        "This is an old job posting, and the position has been filled.",
        "This job posting is archived and no longer accepting applications.",
        "No longer accepting applications",
        "We have found our new colleague, so this vacancy is closed.",
        "We've hired for this role.",
        "Thanks for your interest, but this position has been filled.",
        "Diese Stelle ist bereits besetzt.",
        "Die Stelle wurde inzwischen besetzt.",
        "Diese Stelle ist derzeit nicht ausgeschrieben.",
        "Diese Position ist aktuell besetzt.",
        "Ce poste a été pourvu.",
        "Cette offre n'est plus d'actualité.",
        "Le recrutement pour ce poste est terminé.",
        "Cette offre d'emploi est actuellement pourvue.",
        "Deze vacature is inmiddels vervuld.",
        "Deze vacature is momenteel gesloten.",
        "この求人の募集は終了しました。",
        "※現在、この職種の募集は行っておりません。",
        "現在募集しておりません",
        "Artık başvuru kabul etmiyor",
        "Bu ilan sona erdi.",
        "این آگهی منقضی شده است",
        "هذه الوظيفة لم تعد متاحة",
        "המשרה כבר אוישה",
        "Η θέση έχει καλυφθεί.",
        "Обявата е изтекла.",
        "Ya no se aceptan solicitudes",
        "Es werden keine Bewerbungen mehr angenommen.",
        "Les candidatures ne sont plus acceptées",
        "Não aceita mais candidaturas",
        "Non accetta più candidature",
        "Er worden geen sollicitaties meer geaccepteerd",
        "Nie przyjmuje już zgłoszeń",
        "Tar inte längre emot ansökningar",
        "Заявки на эту вакансию больше не принимаются",
        "Вакансия в архиве",
        "応募の受付は終了しました",
        "不再接受申请",
        "Sorry, this position is no longer open, but do send us your CV.",
        "This position has been filled - thank you for your interest.",
        "THIS POSITION IS NOW FILLED",
        "Position filled!",
        "This job is closed to new applicants.",
        "This vacancy is now closed for applications.",
        "This job post is outdated.",
        "This role is on hold.",
        "Hiring for this position is paused.",
        "We are no longer recruiting for this post.",
        "We are no longer looking for a Payroll Specialist.",
        "We're not hiring for this role right now.",
        "The position has been taken.",
        "We are no longer actively recruiting for this position.",
        "The call for applications is now closed.",
        "Nous ne recrutons plus pour ce poste.",
        "本ポジションは充足しました。",
        "Applications for this position closed on 3 March 2019.",
        "Please note that the application period is over.",
        "Recruitment for this role is complete.",
        "募集を締め切りました。",
    ],
)
def test_a_notice_above_the_advert_keeps_it_from_being_open(notice):
    for shown in (job(f"<p><b>{notice}</b></p>"), job(text=f"<p>{notice}</p>{DUTIES}")):
        assert judge(answer(shown)).observation.outcome != "open"


@pytest.mark.parametrize(
    "shown",
    [
        job("<div class='job-expired'>Tangazo hili limekwisha</div>"),
        page(f"<h1><del>{TITLE}</del></h1>{SECTIONS}{APPLY}", tab=TITLE),
        page(f"<h1>[마감] {TITLE}</h1>{SECTIONS}{APPLY}"),
        page(f"<h1>{TITLE} (zakończona)</h1>{SECTIONS}{APPLY}"),
    ],
    ids=["class", "struck out", "closed or last shift", "no subject"],
)
def test_a_mark_of_closing_without_known_words_casts_doubt(shown):
    assert judge(answer(shown)).observation.rule == "doubtful_notice"


@pytest.mark.parametrize(
    "text",
    [
        "<div class='job-expired hidden'>Tangazo hili limekwisha</div>",
        "<div class='job-expired-date'>Mwisho wa mwezi</div>",
        "<div class='accordion closed'>Maelezo zaidi</div>",
        "<p>اگر این آگهی منقضی شده است</p>",
        "<p>Οι αιτήσεις γίνονται δεκτές μέχρι να καλυφθεί η θέση.</p>",
        "<p>Applications are reviewed until the search is complete.</p>",
        "<p>Once the application period is over, we will write to you.</p>",
        "<p>This position has been taken over by our finance team.</p>",
        "<p>Ce poste est ouvert : nous recrutons plus de dix personnes.</p>",
        "<p>We are actively hiring for this role.</p>",
        "<p>The position is over 4 days.</p>",
    ],
)
def test_what_only_resembles_a_notice_leaves_the_job_open(text):
    assert judge(answer(job(text))).observation.outcome == "open"


def test_a_quotation_is_a_notice_only_by_the_title():
    note = "<blockquote><p>This position has been filled.</p></blockquote>"

    assert judge(answer(job(text=note + DUTIES))).observation.outcome == "gone"
    assert judge(answer(job(end=note))).observation.outcome == "open"
    assert (
        judge(answer(job(text=f"<details>{note}</details>{DUTIES}"))).observation.outcome == "open"
    )


def test_a_role_that_is_not_actively_hired_for_is_not_gone():
    text = f"<h1>{TITLE}</h1><p>We aren't actively hiring for this role.</p>{SECTIONS}"

    assert judged(text).observation.rule == "doubtful_notice"


def test_a_job_that_is_unavailable_for_the_moment_is_not_gone():
    shown = page(f"{'<p>Acme</p>' * 7}<h1>This job is not available at the moment</h1>")

    assert judge(answer(shown)).observation.rule == "doubtful_notice"


CARD = "<div class=name>{}</div><p>Full time. You will join our team, and report to the owner.</p>"
HOW = "<h2>How to apply</h2><p>Send your CV and a cover letter.</p><a href=/apply>Apply now</a>"


@pytest.mark.parametrize("path", ["/recruit/", "/jobs/17"])
@pytest.mark.parametrize(
    ("tab", "main"),
    [
        ("Careers | Acme", CARD.format(TITLE) + CARD.format("Driver")),
        ("採用情報 | Acme", f"<h2>募集職種</h2>{CARD.format('エンジニア')}{CARD.format('営業')}"),
        ("Jobs", f"<p><b>{TITLE}</b></p>{DUTIES}<p><b>Delivery Driver</b></p>{DUTIES}"),
        ("Grow with us", f"<h1>A bright future</h1>{DUTIES}<p>Driver<br>Welder<br>Line Cook</p>"),
        ("Jobs", f"<h2>Cheesemonger</h2>{SECTIONS}<h2>Affineur</h2>{SECTIONS}"),
        ("Acme", f"<h1>Grow with Acme</h1><h2>Our vacancies</h2><h3>{TITLE}</h3>{DUTIES}"),
        ("Acme", f"<h1>Karriere</h1><h2>Unsere Stellenangebote</h2><h3>Koch (m/w/d)</h3>{DUTIES}"),
        (
            "Build great things | Acme",
            f"<h1>Build great things</h1>{DUTIES}<h2>Benefits</h2><h2>Open roles</h2>"
            f"<a href=/jobs/1>{TITLE}</a><br><a href=/jobs/2>Driver</a>",
        ),
    ],
)
def test_a_short_list_is_not_one_job(tab, main, path):
    assert judged(main + HOW, tab=tab, path=path).observation.outcome == "unclear"


@pytest.mark.parametrize(
    "path", ["/recruit/", "/join", "/nous-rejoindre", "/werken-bij", "/about/employment.html"]
)
def test_a_careers_page_with_one_job_is_a_list(path):
    assert judged(f"<h2>{TITLE}</h2>{SECTIONS}{HOW}", path=path).observation.rule == "job_list"


def test_a_form_for_a_new_account_is_no_brief_advert():
    note = "<p>Register with us today. We do not share or sell what you tell us about yourself.</p>"
    form = f"{note}<form><input name=email><input type=password><button>Apply</button></form>"
    assert judged(f"<h1>Create Account</h1>{form}").observation.outcome not in ("open", "gone")
    assert judged(f"<h1>{TITLE}</h1>{form}").observation.outcome == "open"


POINTS = f"<ul>{'<li>Kutunza hesabu za mishahara kila mwezi kwa uangalifu</li>' * 9}</ul>"


@pytest.mark.parametrize("path", ["/jobs/17", "/payroll-specialist.html"])
def test_bullets_under_a_jobs_title_make_an_advert_in_any_language(path):
    assert judged(f"<h1>{TITLE}</h1>{POINTS}", path=path).posting.title == TITLE


@pytest.mark.parametrize(
    ("title", "path"),
    [
        (TITLE, "/blog/17"),
        (f"Sam Reed, {TITLE}", "/jobs/17"),
        ("Payroll Specialists", "/jobs/17"),
        (f"Ten Habits of the {TITLE}", "/jobs/17"),
    ],
)
def test_bullets_make_no_advert_of_an_article_or_a_profile(title, path):
    assert judged(f"<h1>{title}</h1>{POINTS}", path=path).observation.outcome == "unclear"


@pytest.mark.parametrize(
    ("title", "duties", "profile"),
    [
        ("Računovođa", "Opis posla", "Tražimo"),
        ("Nhân viên kế toán", "Mô tả công việc", "Yêu cầu ứng viên"),
        ("Inginer de sistem", "Responsabilități", "Cerințe"),
        ("Μηχανικός δικτύων", "Αρμοδιότητες", "Απαραίτητα προσόντα"),
        ("מהנדס מערכת", "תיאור התפקיד", "דרישות"),
        ("พนักงานบัญชี", "รายละเอียดงาน", "คุณสมบัติ"),
    ],
)
def test_sections_are_known_in_more_languages(title, duties, profile):
    main = f"<h1>{title}</h1>{STORY}<h3>{duties}</h3><p>…</p><h3>{profile}</h3><p>…</p>"

    assert judged(main).posting.title == title


def test_a_long_title_over_bullets_needs_an_address_that_names_a_role():
    main = f"<h1>Stage : mesure de la qualité des croûtes en cave humide</h1>{POINTS}"

    assert judged(main, path="/jobs/intern-2").observation.outcome == "open"
    assert judged(main, path="/jobs/2").observation.outcome == "unclear"


@pytest.mark.parametrize(
    ("mark", "outcome"), [("채용완료", "gone"), ("已招满", "gone"), ("Offline", "open")]
)
def test_a_mark_before_the_title_closes_only_if_it_is_plain(mark, outcome):
    assert judged(f"<h1>[{mark}] {TITLE}</h1>{SECTIONS}").observation.outcome == outcome


def test_a_folders_index_page_is_not_a_list():
    main = f"<h1>Cheesemonger</h1>{SECTIONS}{APPLY}"

    assert judged(main, path="/jobs/cheesemonger/index.html").observation.outcome == "open"
    assert judged(main, path="/jobs/index.html").observation.outcome == "unclear"


@pytest.mark.parametrize("name", ["with-comments", "has-related-posts", "category-featured-jobs"])
def test_a_class_that_describes_the_page_does_not_set_its_advert_aside(name):
    main = f"<h1>{TITLE}</h1><div class='post {name}'>{SECTIONS}{APPLY}</div>"

    assert judged(main).observation.outcome == "open"


def test_a_long_title_counts_when_only_the_tab_has_it():
    title = "Research Assistant in Cheese Rind Ecology and Cave Microbiology"

    assert judged(SECTIONS + APPLY, tab=f"{title} | Acme").posting.title == title


def test_a_later_heading_over_a_contact_box_is_no_title():
    main = f"<h2>Our story</h2>{STORY}<h5>Leeds branch</h5><p>{'Open every weekday. ' * 4}</p>"

    assert judged(main + APPLY).posting is None


def test_a_row_of_symbols_is_no_caption_of_a_notice():
    notice = "<div>✖✖✖<br>This posting is closed to new applications.<br>✖✖✖</div>"

    assert judged(f"<h1>{TITLE}</h1>{STORY}{notice}{SECTIONS}").observation.outcome == "gone"
